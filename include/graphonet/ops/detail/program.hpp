#pragma once

#include <algorithm>
#include <graphonet/ops/detail/lists.hpp>
#include <graphonet/ops/detail/signature.hpp>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

// A program is a model as a fixed list of values. Each is an input, a parameter, or the result of
// an operation on earlier values. An operation is a plain struct of its settings, with
//
//     static constexpr auto name = "...";
//     Signature check(Shapes inputs) const;       // throws unless the inputs fit
//     void forward(const Step<T>& step) const;    // fills step.output()
//     void backward(const Step<T>& step) const;   // adds to the gradients of the inputs
//
// Only the operations that a program uses are compiled into it.
namespace graphonet::detail {

template <Real T>
class Step;
template <Real T>
class Topology;
template <Real T>
class RowMap;

template <Real T>
class AnyOperation {
 public:
  virtual ~AnyOperation() = default;
  virtual void forward(const Step<T>& step) const = 0;
  virtual void backward(const Step<T>& step) const = 0;
  virtual const void* held(const std::type_info& type) const = 0;
};

template <Real T, class Operation>
class HeldOperation final : public AnyOperation<T> {
 public:
  explicit HeldOperation(Operation operation) : operation_(std::move(operation)) {}

  void forward(const Step<T>& step) const override;
  void backward(const Step<T>& step) const override;
  const void* held(const std::type_info& type) const override {
    return type == typeid(Operation) ? &operation_ : nullptr;
  }

 private:
  Operation operation_;
};

template <Real T, class Operation>
void HeldOperation<T, Operation>::forward(const Step<T>& step) const {
  operation_.forward(step);
}

template <Real T, class Operation>
void HeldOperation<T, Operation>::backward(const Step<T>& step) const {
  operation_.backward(step);
}

/// An input of an operation: a value, or with a `map` the rows that it would gather from one.
struct Operand {
  Index value = absent;
  Index map = absent;
  Index first_row = 0;  ///< Of a weight, the first row that a product uses, or `absent` for none.
};

/// A `Link` between two of a program's domains.
struct MapKey {
  Relation relation = Relation::source;
  Index from = absent;
  Index to = absent;
  Index thinning = absent;

  friend bool operator==(const MapKey&, const MapKey&) = default;
};

/// Which key an operation draws from. The first to draw in a layer has the layer's own.
struct KeyStream {
  Index layer = 0;
  Index number = 0;
};

/// One `DropEdge`.
struct Thinning {
  double rate = 0;
  KeyStream stream;
};

/// One value.
template <Real T>
struct Node {
  std::shared_ptr<const AnyOperation<T>> operation{};  ///< Null for an input or a parameter.
  std::vector<Operand> inputs{};
  Index domain = 0;
  Index width = 0;
  Traits traits{};
  KeyStream stream{};
  Index map = absent;
  Index thinning = absent;  ///< The last before it.
  Index offset = absent;    ///< Of a parameter, in the flat vector.
  Index moments = absent;   ///< Of a batch norm, its number among the program's.
  bool is_statistic = false;

  /// The operation if it is an `Operation`, and otherwise null.
  template <class Operation>
  const Operation* as() const {
    return operation ? static_cast<const Operation*>(operation->held(typeid(Operation))) : nullptr;
  }
};

struct NamedValue {
  std::string name;
  Index value = absent;
  Index layer = 0;  ///< That named it.
};

/// Where a layer lies in a program.
struct LayerSpan {
  std::string type;
  Index first = 0;  ///< Its values are those from this one up to the next layer's first.
  Index output = 0;
  Index edge_features = absent;  ///< Those that the next layer will see.
  Index second_input = absent;   ///< The layer whose input it reads beside its own.
  Index draws = 0;               ///< How many of its operations do.
};

inline Index find_name(const std::vector<NamedValue>& values, std::string_view name) {
  for (Index k = 0; k < std::ssize(values); ++k) {
    if (values[k].name == name) {
      return k;
    }
  }
  return absent;
}

template <Real T>
class Program {
 public:
  [[gnu::cold]] Program() { known_domain(Domain::nodes()); }

  std::vector<Node<T>> nodes;
  std::vector<Domain> domains;  ///< The first is that of the graph's own nodes.
  std::vector<MapKey> maps;
  std::vector<Thinning> thinnings;
  std::vector<NamedValue> inputs;   ///< The first is the model's own.
  std::vector<NamedValue> outputs;  ///< Beside the last layer's.
  std::vector<LayerSpan> layers;
  Index batch_norms = 0;

  /// The first operation that relates two domains sets these, through its member `support`. So a
  /// program of node layers alone does not pay for compiling them.
  void (*derive_map)(Topology<T>& topology, const MapKey& key, RowMap<T>& map) = nullptr;
  Index (*list_edges)(Program& program, Index value) = nullptr;

  Index size() const { return std::ssize(nodes); }
  /// The number of the first domain of that kind and name, or `absent`.
  Index find_domain(DomainKind kind, std::string_view name = {}) const {
    for (Index k = 0; k < std::ssize(domains); ++k) {
      if (domains[k].kind == kind && domains[k].name == name) {
        return k;
      }
    }
    return absent;
  }
  bool uses(DomainKind kind) const { return find_domain(kind) != absent; }
  const Domain& domain_of(Index value) const { return domains[nodes[value].domain]; }
  Shape shape(Index value) const {
    return {domain_of(value), nodes[value].width, nodes[value].is_statistic};
  }
  /// The value that enters `layer`; for the number of layers, the one that leaves the last.
  Index input_of(Index layer) const { return layer == 0 ? 0 : layers[layer - 1].output; }
  Index end_of(Index layer) const {
    return layer + 1 < std::ssize(layers) ? layers[layer + 1].first : size();
  }
  std::string layer_name(Index layer) const {
    return text("layer ", layer, ", ", layers[layer].type);
  }

  /// Appends `operation` to the last layer. Throws, naming both, unless it takes those `operands`.
  template <class Operation>
  Index add(Operation operation, const std::vector<Index>& operands) {
    const auto check = [](const void* held, Shapes shapes) {
      return static_cast<const Operation*>(held)->check(shapes);
    };
    if constexpr (requires { Operation::support(*this); }) {
      Operation::support(*this);
    }
    const Signature signature = checked(Operation::name, &operation, check, operands);
    return append(std::make_shared<HeldOperation<T, Operation>>(std::move(operation)), signature,
                  operands);
  }

  /// Appends an input or a parameter.
  Index add_leaf(const Shape& shape, Index offset = absent);

  /// How long each list is at some moment.
  struct Extent {
    std::size_t nodes, domains, maps, thinnings, inputs, outputs, layers;
    Index batch_norms;
  };
  Extent extent() const {
    return {nodes.size(),  domains.size(), maps.size(),   thinnings.size(),
            inputs.size(), outputs.size(), layers.size(), batch_norms};
  }
  /// Takes back all that was added since then.
  void shrink_to(const Extent& earlier);

 private:
  Signature checked(const char* name, const void* operation,
                    Signature (*check)(const void*, Shapes),
                    const std::vector<Index>& operands) const;
  Index append(std::shared_ptr<const AnyOperation<T>> operation, const Signature& signature,
               const std::vector<Index>& operands);
  Index known_domain(const Domain& domain);

  static std::string key_of(const Domain& domain) {
    return text(static_cast<int>(domain.kind), static_cast<int>(domain.loops), domain.rows, ' ',
                domain.name);
  }

  Numbering domain_numbers_;
};

/// Throws, saying that it cannot run `where`, if a layer may combine rows in a way of its own.
template <Real T>
void require_known_reach(const Program<T>& program, const char* where) {
  for (const Node<T>& node : program.nodes) {
    if (node.traits.is_opaque) {
      fail(program.layer_name(node.stream.layer), ", cannot run ", where,
           ": it may need all nodes at once. If it combines rows only through Pass::shift, set "
           "LayerInfo::is_local");
    }
  }
}

/// The product of two widths must not overflow.
inline constexpr Index max_width = Index{1} << 30;

template <Real T>
[[gnu::cold]] Signature Program<T>::checked(const char* name, const void* operation,
                                            Signature (*check)(const void*, Shapes),
                                            const std::vector<Index>& operands) const {
  std::vector<Shape> shapes(operands.size());
  for (std::size_t k = 0; k < operands.size(); ++k) {
    shapes[k] = shape(operands[k]);
  }
  try {
    Signature signature = check(operation, shapes);
    require(signature.width >= 1 && signature.width <= max_width, "it would give ", signature.width,
            " features");
    return signature;
  } catch (const Error& error) {
    fail(layer_name(std::ssize(layers) - 1), ", in ", name, ": ", error.what());
  }
}

template <Real T>
[[gnu::cold]] Index Program<T>::known_domain(const Domain& domain) {
  if (!is_well_formed(domain)) {
    fail(layer_name(std::ssize(layers) - 1), ": a Domain of ", domain.text(),
         " has fields that belong to another kind");
  }
  for (const std::string* const end : {&domain.source, &domain.target}) {
    const std::string& set = *end;
    if (!set.empty() && !domain_numbers_.contains(key_of(Domain::nodes(set)))) {
      fail(layer_name(std::ssize(layers) - 1), ": the nodes '", set,
           "' need an input first, which gives their number");
    }
  }
  const auto [known, is_new] = domain_numbers_.emplace(key_of(domain), std::ssize(domains));
  if (is_new) {
    domains.push_back(domain);
  } else if (domains[known->second] != domain) {
    fail(layer_name(std::ssize(layers) - 1), ": the ", domain.text(),
         " already join other sets of nodes");
  }
  return known->second;
}

template <Real T>
[[gnu::cold]] void Program<T>::shrink_to(const Extent& earlier) {
  truncate(nodes, earlier.nodes);
  truncate(domains, earlier.domains);
  truncate(maps, earlier.maps);
  truncate(thinnings, earlier.thinnings);
  truncate(inputs, earlier.inputs);
  truncate(outputs, earlier.outputs);
  truncate(layers, earlier.layers);
  batch_norms = earlier.batch_norms;
  forget_from(domain_numbers_, std::ssize(domains));
}

template <Real T>
[[gnu::cold]] Index Program<T>::append(std::shared_ptr<const AnyOperation<T>> operation,
                                       const Signature& signature,
                                       const std::vector<Index>& operands) {
  Node<T> node{
      .operation = std::move(operation),
      .domain = known_domain(signature.domain),
      .width = signature.width,
      .traits = signature.traits,
      .stream = {std::ssize(layers) - 1, signature.traits.draws ? layers.back().draws++ : 0}};
  node.inputs = std::vector<Operand>(operands.size());
  for (std::size_t k = 0; k < operands.size(); ++k) {
    node.inputs[k].value = operands[k];
  }
  if (node.traits.edge_dropout) {
    thinnings.push_back({*node.traits.edge_dropout, node.stream});
  }
  if (node.traits.momentum) {
    node.moments = batch_norms++;
  }
  node.thinning = std::ssize(thinnings) - 1;
  if (const std::optional<Link>& link = signature.link) {
    node.map = intern(maps, MapKey{link->relation, known_domain(link->from), known_domain(link->to),
                                   link->skips_dropped ? node.thinning : absent});
  }
  nodes.push_back(std::move(node));
  return size() - 1;
}

template <Real T>
[[gnu::cold]] Index Program<T>::add_leaf(const Shape& shape, Index offset) {
  nodes.push_back({.domain = known_domain(shape.domain),
                   .width = shape.width,
                   .stream = {std::ssize(layers) - 1},
                   .offset = offset,
                   .is_statistic = shape.is_statistic});
  return size() - 1;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Program)
