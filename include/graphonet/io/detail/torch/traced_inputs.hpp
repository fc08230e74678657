#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/data/detail/numpy/npz.hpp>
#include <graphonet/io/detail/json.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/shift/detail/rebuilt_graph.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

// The arguments of a traced `forward`, and what the model makes of each. The file lists them as
// [{"name": "x", "role": "features", "as": "input"}, ...].

namespace graphonet::detail {

enum class ArgumentRole : std::uint8_t {
  features,     ///< An input of the model.
  edges,        ///< 2 × edges: the graph.
  weights,      ///< Of those edges.
  batch,        ///< The graph of each node.
  graph_count,  ///< It may be left out, and then follows from the batch.
  pairs,        ///< 2 × pairs.
  picks,        ///< A list of nodes, as pairs of each with itself.
  unused,
};

template <Real T>
struct TracedInput {
  std::string name;
  ArgumentRole role = ArgumentRole::unused;
  std::string inner_name{};
  Index number = absent;  ///< Of the model's input, or of the domain of pairs.
  Index width = 1;        ///< How many numbers a row or an edge has.
  bool is_given = false;
  std::span<const T> reals{};
  std::span<const std::int64_t> integers{};
  std::vector<T> own_reals{};
  std::vector<std::int64_t> own_integers{};
  std::vector<Pair> pairs{};

  bool takes_reals() const {
    return role == ArgumentRole::features || role == ArgumentRole::weights;
  }
  Index rows() const { return (takes_reals() ? std::ssize(reals) : std::ssize(integers)) / width; }
};

/// What a user has given a traced model. It points into itself.
template <Real T>
class TracedInputs {
 public:
  TracedInputs(const Json& listed, const Model<T>& model);

  std::vector<std::string> names() const;
  void reserve(const Capacity& capacity);

  void set(std::string_view name, std::span<const T> reals);
  void set(std::string_view name, std::span<const std::int64_t> integers);
  void set(std::string_view name, const Matrix<T>& rows);
  /// Sets all from the arrays of their names.
  void read(const NpzArchive& file);

  /// Hands all to the workspace of the model, and returns the model's own input.
  ConstView<T> bind(Workspace<T>& workspace);
  /// A copy of all.
  Batch<T> batch();

 private:
  TracedInput<T>& begin_setting(std::string_view name, Index size);
  void read(const NpyArray& array, TracedInput<T>& input);
  /// Builds the graph and the lists of pairs.
  void build();

  static ConstView<T> matrix(const TracedInput<T>& input) {
    return {input.reals.data(), input.rows(), input.width};
  }

  Model<T> model_;
  std::vector<TracedInput<T>> inputs_;
  Index own_ = absent;  ///< Which is the model's own input.
  RebuiltGraph<T> graph_;
  std::optional<Capacity> capacity_;
};

template <Real T>
[[gnu::cold]] TracedInputs<T>::TracedInputs(const Json& listed, const Model<T>& model)
    : model_(model) {
  static const std::map<std::string, ArgumentRole> roles{{"features", ArgumentRole::features},
                                                         {"edges", ArgumentRole::edges},
                                                         {"weights", ArgumentRole::weights},
                                                         {"batch", ArgumentRole::batch},
                                                         {"graph_count", ArgumentRole::graph_count},
                                                         {"pairs", ArgumentRole::pairs},
                                                         {"picks", ArgumentRole::picks},
                                                         {"unused", ArgumentRole::unused}};
  require_json(listed.is_array() && std::ssize(listed) <= max_named_values, "arguments", listed,
               text("a list of at most ", max_named_values));
  const Network& program = data_of(model).program;
  for (const Json& object : listed) {
    JsonMembers members(object, "argument");
    const auto role = members.get<std::string>("role");
    require(roles.contains(role), "the role ", shown(role),
            " is not known to this version of graphonet");
    TracedInput<T> input{members.get<std::string>("name"), roles.at(role),
                         members.get<std::string>("as", "")};
    if (input.role == ArgumentRole::features) {
      input.number = find_name(program.inputs, input.inner_name);
      require(input.number != absent, "the model has no input called ", shown(input.inner_name));
      input.width = program[program.inputs[input.number].value].width;
      own_ = input.number == 0 ? std::ssize(inputs_) : own_;
    } else if (input.role == ArgumentRole::pairs || input.role == ArgumentRole::picks) {
      input.number = program.find_domain(DomainKind::pairs, input.inner_name);
      require(input.number != absent, "the model has no pairs called ", shown(input.inner_name));
    }
    input.width =
        input.role == ArgumentRole::edges || input.role == ArgumentRole::pairs ? 2 : input.width;
    inputs_.push_back(std::move(input));
  }
  require(own_ != absent, "no argument is the model's own input");
}

template <Real T>
[[gnu::cold]] std::vector<std::string> TracedInputs<T>::names() const {
  std::vector<std::string> needed;
  for (const TracedInput<T>& input : inputs_) {
    if (input.role != ArgumentRole::unused && input.role != ArgumentRole::graph_count) {
      needed.push_back(input.name);
    }
  }
  return needed;
}

template <Real T>
[[gnu::cold]] void TracedInputs<T>::reserve(const Capacity& capacity) {
  graph_.reserve(capacity);
  const Network& program = data_of(model_).program;
  for (TracedInput<T>& input : inputs_) {
    input.is_given = false;  // Its own numbers may move.
    if (input.role == ArgumentRole::features) {
      const Domain& rows = program.domain_of(program.inputs[input.number].value);
      input.own_reals.reserve(most_rows(rows, capacity) * input.width);
    } else if (input.role == ArgumentRole::weights) {
      input.own_reals.reserve(capacity.entries);
    } else if (input.number != absent) {
      input.pairs.reserve(capacity.pairs);
    }
  }
  capacity_ = capacity;
}

template <Real T>
TracedInput<T>& TracedInputs<T>::begin_setting(std::string_view name, Index size) {
  const auto input = std::ranges::find(inputs_, name, &TracedInput<T>::name);
  if (input == inputs_.end()) {
    std::string known;
    for (const std::string& other : names()) {
      known += (known.empty() ? "" : ", ") + shown(other);
    }
    fail("the model has no input called ", shown(name), "; it takes ", known);
  }
  require(size % input->width == 0, "the input '", name, "' has ", size,
          " numbers, which is no multiple of ", input->width);
  return *input;
}

template <Real T>
void TracedInputs<T>::set(std::string_view name, std::span<const T> reals) {
  TracedInput<T>& input = begin_setting(name, std::ssize(reals));
  require(input.takes_reals() || input.role == ArgumentRole::unused, "the input '", name,
          "' needs whole numbers, as std::int64_t");
  input.reals = reals;
  input.is_given = true;
}

template <Real T>
void TracedInputs<T>::set(std::string_view name, const Matrix<T>& rows) {
  const TracedInput<T>& input = begin_setting(name, 0);
  require(input.role != ArgumentRole::features || rows.cols() == input.width, "the input '", name,
          "' has ", rows.cols(), " columns, but the model takes ", input.width);
  set(name, std::span(rows.data(), rows.size()));
}

template <Real T>
void TracedInputs<T>::set(std::string_view name, std::span<const std::int64_t> integers) {
  TracedInput<T>& input = begin_setting(name, std::ssize(integers));
  input.integers = integers;
  if (input.takes_reals()) {
    input.own_reals.assign(integers.begin(), integers.end());
    input.reals = input.own_reals;
  }
  input.is_given = true;
}

template <Real T>
[[gnu::cold]] void TracedInputs<T>::read(const NpyArray& array, TracedInput<T>& input) {
  const std::vector<Index>& shape = array.shape();
  if (input.takes_reals()) {
    const Index rows = shape.empty() ? 1 : shape[0];
    require(array.size() == rows * input.width, "its shape is ", shape_text(shape),
            ", but the model takes ", input.width, " numbers in each row");
    const Vector<double> values = array.column();
    input.own_reals.assign(values.begin(), values.end());
    set(input.name, std::span<const T>(input.own_reals));
    return;
  }
  require(input.width == 1 ? shape.size() <= 1 : shape.size() == 2 && shape[0] == 2,
          "its shape is ", shape_text(shape), "; it must have ",
          input.width == 1 ? "one dimension" : "two rows, of sources and of targets");
  const std::vector<Index> values = array.integers();
  input.own_integers.assign(values.begin(), values.end());
  set(input.name, std::span<const std::int64_t>(input.own_integers));
}

template <Real T>
[[gnu::cold]] void TracedInputs<T>::read(const NpzArchive& file) {
  for (TracedInput<T>& input : inputs_) {
    input.is_given = false;
    if (input.role != ArgumentRole::unused &&
        (input.role != ArgumentRole::graph_count || file.has(input.name))) {
      file.with(input.name, [&](const NpyArray& array) { read(array, input); });
    }
  }
}

template <Real T>
void TracedInputs<T>::build() {
  typename RebuiltGraph<T>::Lists lists{.nodes = inputs_[own_].rows()};
  std::optional<Index> graphs;
  for (TracedInput<T>& input : inputs_) {
    require(input.is_given || input.role == ArgumentRole::unused ||
                input.role == ArgumentRole::graph_count,
            "the model needs the input '", input.name, "', which was not set");
    if (input.role == ArgumentRole::edges) {
      lists.ends = input.integers;
    } else if (input.role == ArgumentRole::weights) {
      lists.weights = input.reals;
    } else if (input.role == ArgumentRole::batch) {
      require(input.rows() == lists.nodes, "the input '", input.name, "' has ", input.rows(),
              " rows, but there are ", lists.nodes, " nodes");
      lists.graph_of = input.integers;
    } else if (input.role == ArgumentRole::graph_count && input.is_given) {
      require(input.rows() == 1, "the input '", input.name, "' must be one number");
      graphs = input.integers[0];
    } else if (input.role == ArgumentRole::pairs || input.role == ArgumentRole::picks) {
      require_capacity(input.rows(), capacity_ ? capacity_->pairs : unlimited, "pairs", "pairs");
      input.pairs.resize(input.rows());
      for (Index k = 0; k < input.rows(); ++k) {
        input.pairs[k] = {input.integers[k], input.integers[(input.width - 1) * input.rows() + k]};
      }
    }
  }
  for (const TracedInput<T>& input : inputs_) {  // The model has its own name for this one.
    require(input.inner_name != edge_input || input.rows() == std::ssize(lists.ends) / 2,
            "the input '", input.name, "' has ", input.rows(), " rows, but there are ",
            std::ssize(lists.ends) / 2, " edges");
  }
  const Index last = lists.graph_of.empty() ? 0 : *std::ranges::max_element(lists.graph_of);
  // Graphs without nodes take memory but no room in the input.
  const Index most_graphs = lists.nodes + 1'000'000;
  lists.graphs = graphs.value_or(std::min(last, most_graphs) + 1);
  require(lists.graphs >= 0 && lists.graphs <= most_graphs, "the batch has ", lists.graphs,
          " graphs or more; for ", lists.nodes, " nodes there may be 0 to ", most_graphs);
  if (capacity_) {
    require_capacity(lists.nodes, capacity_->nodes, "nodes", "nodes");
    require_capacity(std::ssize(lists.ends) / 2, capacity_->entries, "edges", "entries");
  }
  graph_.rebuild(lists);
}

template <Real T>
ConstView<T> TracedInputs<T>::bind(Workspace<T>& workspace) {
  build();
  workspace.bind(std::cref(graph_));
  Runner<T>& runner = runner_of(workspace);
  for (const TracedInput<T>& input : inputs_) {
    if (input.role == ArgumentRole::features && input.number > 0) {
      runner.require_shape(input.number, input.rows(), input.width);
      runner.set_input(input.number, matrix(input));
    } else if (input.role == ArgumentRole::pairs || input.role == ArgumentRole::picks) {
      runner.set_pairs(input.number, input.pairs);
    }
  }
  return matrix(inputs_[own_]);
}

template <Real T>
Batch<T> TracedInputs<T>::batch() {
  build();
  Batch<T> all{.graph = graph_.to_graph()};
  for (const TracedInput<T>& input : inputs_) {
    if (input.role == ArgumentRole::features) {
      Features<T>& place = input.number == 0                ? all.input
                           : input.inner_name == edge_input ? all.edge_features
                                                            : all.inputs[input.inner_name];
      place = Matrix<T>(matrix(input));
    } else if (input.number != absent) {
      all.pairs[input.inner_name] = input.pairs;
    }
  }
  return all;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::TracedInputs)
