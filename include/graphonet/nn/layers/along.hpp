#pragma once

#include <graphonet/nn/builder.hpp>
#include <string>
#include <utility>

namespace graphonet {

/// A layer that sees the relation called `relation` in the place of the graph, as in
/// `Along("cites", Gcn{.width = 16})`. The relation joins the graph's own nodes, and is given with
/// the data: see `Batch::relations`. Parameters are numbered as by `Builder::apply`.
template <class L>
class Along {
 public:
  /// `layer` is of any kind.
  Along(std::string relation, L layer) : relation_(std::move(relation)), layer_(std::move(layer)) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    return builder.apply_along(Domain::relation(relation_), layer_, x);
  }

 private:
  std::string relation_;
  L layer_;
};

}  // namespace graphonet
