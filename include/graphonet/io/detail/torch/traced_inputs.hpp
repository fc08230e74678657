#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <graphonet/io/detail/torch/traced_argument.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/shift/detail/rebuilt_graph.hpp>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <vector>

namespace graphonet::detail {

/// An argument, and the numbers that it has been given.
template <Real T>
struct TracedInput : TracedArgument {
  using TracedArgument::TracedArgument;

  Index size() const { return takes_reals() ? std::ssize(reals) : std::ssize(integers); }

  bool is_given = false;
  std::span<const T> reals;
  std::span<const std::int64_t> integers;
  std::vector<T> own_reals;
  std::vector<std::int64_t> own_integers;
  std::vector<Pair> pairs;
  Buffer<T> turned;  ///< Its rows, if the tensor has them on a later axis.
  Buffer<T> turned_gradient;
};

/// What a user has given a traced model. It points into itself.
template <Real T>
class TracedInputs {
 public:
  TracedInputs(const Json& listed, const Model<T>& model);

  std::span<const TracedInput<T>> all() const { return inputs_; }
  std::vector<std::string> names() const;
  /// Both forget what was given.
  void reserve(const Capacity& capacity, bool for_gradients);
  void clear();

  void set(std::string_view name, std::span<const T> reals);
  void set(std::string_view name, std::span<const std::int64_t> integers);
  void set(std::string_view name, const Matrix<T>& rows);
  template <class Number>
  void set_copy(std::string_view name, std::span<const Number> numbers);

  /// Hands all to the workspace of the model, and returns the model's own input.
  ConstView<T> bind(Workspace<T>& workspace);
  /// That of the last backward pass, in the order of the input's own numbers.
  ConstView<T> gradient(std::string_view name, const Workspace<T>& workspace);
  /// A copy of all.
  Batch<T> batch();

 private:
  TracedInput<T>& find(std::string_view name);
  TracedInput<T>& begin_setting(std::string_view name, Index size, bool is_whole);
  /// The number that the argument in that role was given.
  std::optional<Index> number_for(ArgumentRole role) const;
  /// Builds the graph and the lists of pairs.
  void build();

  AxisOrder order(const TracedInput<T>& input) const { return input.order(input.size(), signals_); }
  ConstView<T> matrix(TracedInput<T>& input) const {
    return order(input).to_rows(input.reals.data(), input.turned);
  }

  Model<T> model_;
  std::vector<TracedInput<T>> inputs_;
  Index own_ = absent;  ///< Which is the model's own input.
  Index signals_ = 1;
  RebuiltGraph<T> graph_;
  std::optional<Capacity> capacity_;
};

template <Real T>
[[gnu::cold]] TracedInputs<T>::TracedInputs(const Json& listed, const Model<T>& model)
    : model_(model) {
  require_json(listed.is_array() && std::ssize(listed) <= max_named_values, "arguments", listed,
               text("a list of at most ", max_named_values));
  for (const Json& object : listed) {
    TracedInput<T>& input = inputs_.emplace_back(object, data_of(model).program);
    own_ = input.is_input() && input.number == 0 ? std::ssize(inputs_) - 1 : own_;
    if (input.role == ArgumentRole::numbers) {
      require(input.value > 0 && input.value <= model.parameter_count(), "the model cannot hold ",
              input.value, " nodes");
      input.own_reals.resize(input.value);
      std::iota(input.own_reals.begin(), input.own_reals.end(), T{0});
      input.reals = input.own_reals;
    }
  }
  require(own_ != absent, "no argument is the model's own input");
}

template <Real T>
[[gnu::cold]] std::vector<std::string> TracedInputs<T>::names() const {
  std::vector<std::string> needed;
  for (const TracedInput<T>& input : inputs_) {
    if (input.is_needed()) {
      needed.push_back(input.name);
    }
  }
  return needed;
}

template <Real T>
void TracedInputs<T>::clear() {
  for (TracedInput<T>& input : inputs_) {
    input.is_given = false;
  }
}

template <Real T>
[[gnu::cold]] void TracedInputs<T>::reserve(const Capacity& capacity, bool for_gradients) {
  clear();  // Their own numbers may move.
  graph_.reserve(capacity);
  const Network& program = data_of(model_).program;
  for (TracedInput<T>& input : inputs_) {
    if (input.is_input()) {
      const Domain& rows = program.domain_of(program.inputs[input.number].value);
      const Index most = most_rows(rows, capacity) * input.width * capacity.batch;
      const bool is_turned = !input.order(0, capacity.batch).is_plain();
      input.own_reals.reserve(input.role == ArgumentRole::features ? most : 0);
      ensure_size(input.turned, is_turned ? most : 0);
      ensure_size(input.turned_gradient, is_turned && for_gradients ? most : 0);
    } else if (input.role == ArgumentRole::weights) {
      input.own_reals.reserve(capacity.entries);
    } else {
      input.pairs.reserve(input.is_pairs() ? capacity.pairs : 0);
      input.own_integers.reserve(input.is_pairs()                    ? input.width * capacity.pairs
                                 : input.role == ArgumentRole::edges ? 2 * capacity.entries
                                 : input.role == ArgumentRole::batch ? capacity.nodes
                                                                     : 1);
    }
  }
  capacity_ = capacity;
}

template <Real T>
TracedInput<T>& TracedInputs<T>::find(std::string_view name) {
  const auto input = std::ranges::find(inputs_, name, &TracedArgument::name);
  if (input == inputs_.end() || input->role == ArgumentRole::numbers) {
    std::string known;
    for (const std::string& other : names()) {
      known += (known.empty() ? "" : ", ") + shown(other);
    }
    fail("the model has no input called ", shown(name), "; it takes ", known);
  }
  return *input;
}

// If it throws, the input is no longer set, so that no pass runs on what it held before.
template <Real T>
TracedInput<T>& TracedInputs<T>::begin_setting(std::string_view name, Index size, bool is_whole) {
  TracedInput<T>& input = find(name);
  input.is_given = false;
  input.order(size, 1);
  require(size == 1 || !input.is_one_number(), "the input '", name, "' must be one number");
  require(is_whole || input.takes_reals() || input.role == ArgumentRole::unused, "the input '",
          name, "' needs whole numbers, as std::int64_t");
  return input;
}

template <Real T>
void TracedInputs<T>::set(std::string_view name, std::span<const T> reals) {
  TracedInput<T>& input = begin_setting(name, std::ssize(reals), false);
  input.reals = reals;
  input.is_given = true;
}

template <Real T>
void TracedInputs<T>::set(std::string_view name, const Matrix<T>& rows) {
  const TracedInput<T>& input = begin_setting(name, 0, false);
  require(!input.is_input() || rows.cols() == input.inner, "the input '", name, "' has ",
          rows.cols(), " columns, but the model takes ", input.inner);
  set(name, std::span(rows.data(), rows.size()));
}

template <Real T>
void TracedInputs<T>::set(std::string_view name, std::span<const std::int64_t> integers) {
  TracedInput<T>& input = begin_setting(name, std::ssize(integers), true);
  if (input.takes_reals()) {
    set_copy(name, integers);
    return;
  }
  input.integers = integers;
  input.is_given = true;
}

template <Real T>
template <class Number>
void TracedInputs<T>::set_copy(std::string_view name, std::span<const Number> numbers) {
  TracedInput<T>& input = begin_setting(name, std::ssize(numbers), std::integral<Number>);
  if (input.takes_reals()) {
    constexpr auto most = std::int64_t{1} << std::numeric_limits<T>::digits;
    if constexpr (std::integral<Number>) {
      for (const std::int64_t number : numbers) {
        require(number >= -most && number <= most, "the input '", name, "' holds ", number,
                ", which the model's scalar type would round",
                sizeof(T) < sizeof(double) ? "; export the model with such numbers in its example, "
                                             "or run it in doubles"
                                           : "");
      }
    }
    input.own_reals.assign(numbers.begin(), numbers.end());
    input.reals = input.own_reals;
  } else if (input.role != ArgumentRole::unused) {
    input.own_integers.assign(numbers.begin(), numbers.end());
    input.integers = input.own_integers;
  }
  input.is_given = true;
}

template <Real T>
std::optional<Index> TracedInputs<T>::number_for(ArgumentRole role) const {
  const auto input = std::ranges::find(inputs_, role, &TracedArgument::role);
  return input != inputs_.end() && input->is_given ? std::optional(input->integers[0])
                                                   : std::nullopt;
}

template <Real T>
void TracedInputs<T>::build() {
  for (const TracedInput<T>& input : inputs_) {
    require(input.is_given || !input.is_needed(), "the model needs the input '", input.name,
            "', which was not set");
    if (input.role == ArgumentRole::setting && input.is_given) {
      require(input.integers[0] == input.value, "the model was traced with ", input.name, " = ",
              input.value, ", and cannot take ", input.integers[0],
              "; export it with a tensor or a float for that argument");
    }
  }
  signals_ = number_for(ArgumentRole::signals).value_or(1);
  require(signals_ >= 1 && signals_ <= max_bytes, "the batch cannot have ", signals_, " signals");
  require_capacity(signals_, capacity_ ? capacity_->batch : unlimited, "signals", "batch");
  typename RebuiltGraph<T>::Lists lists{.nodes = order(inputs_[own_]).rows};
  for (TracedInput<T>& input : inputs_) {
    const Index rows = input.size() / input.width;
    if (input.role == ArgumentRole::edges) {
      lists.ends = input.integers;
    } else if (input.role == ArgumentRole::weights) {
      lists.weights = input.reals;
    } else if (input.role == ArgumentRole::batch) {
      require(rows == lists.nodes, "the input '", input.name, "' has ", rows,
              " rows, but there are ", lists.nodes, " nodes");
      lists.graph_of = input.integers;
    } else if (input.is_pairs()) {
      require_capacity(rows, capacity_ ? capacity_->pairs : unlimited, "pairs", "pairs");
      input.pairs.resize(rows);
      for (Index k = 0; k < rows; ++k) {
        input.pairs[k] = {input.integers[k], input.integers[(input.width - 1) * rows + k]};
      }
    }
  }
  for (const TracedInput<T>& input : inputs_) {
    if (input.inner_name == edge_input || input.role == ArgumentRole::weights) {
      require(order(input).rows == std::ssize(lists.ends) / 2, "the input '", input.name, "' has ",
              order(input).rows, " rows, but there are ", std::ssize(lists.ends) / 2, " edges");
    }
  }
  const Index last = lists.graph_of.empty() ? 0 : *std::ranges::max_element(lists.graph_of);
  // Graphs without nodes take memory but no room in the input.
  const Index most_graphs = lists.nodes + 1'000'000;
  lists.graphs = number_for(ArgumentRole::graph_count).value_or(std::min(last, most_graphs) + 1);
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
  workspace.bind(std::cref(graph_), signals_);
  Runner<T>& runner = runner_of(workspace);
  for (TracedInput<T>& input : inputs_) {
    if (input.is_input() && input.number > 0) {
      runner.require_shape(input.number, order(input).rows, order(input).columns());
      runner.set_input(input.number, matrix(input));
    } else if (input.is_pairs()) {
      runner.set_pairs(input.number, input.pairs);
    }
  }
  return matrix(inputs_[own_]);
}

template <Real T>
ConstView<T> TracedInputs<T>::gradient(std::string_view name, const Workspace<T>& workspace) {
  TracedInput<T>& input = find(name);
  require(input.is_input(), "the input '", name, "' has no gradient, which only features have");
  const ConstView<T> found = workspace.input_gradient(input.inner_name);
  AxisOrder turn = input.order(0, found.cols() / input.width);
  turn.rows = found.rows();
  return turn.to_tensor(found.data(), input.turned_gradient);
}

template <Real T>
Batch<T> TracedInputs<T>::batch() {
  build();
  Batch<T> all{.graph = graph_.to_graph(), .signals = signals_};
  for (TracedInput<T>& input : inputs_) {
    if (input.is_input()) {
      Features<T>& place = input.number == 0                ? all.input
                           : input.inner_name == edge_input ? all.edge_features
                                                            : all.inputs[input.inner_name];
      place = Matrix<T>(matrix(input));
    } else if (input.is_pairs()) {
      all.pairs[input.inner_name] = input.pairs;
    }
  }
  return all;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::TracedInputs)
