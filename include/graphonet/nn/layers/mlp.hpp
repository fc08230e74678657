#pragma once

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <initializer_list>
#include <utility>
#include <vector>

namespace graphonet {

/// A multilayer perceptron (Rumelhart, Hinton and Williams, "Learning Representations by
/// Back-Propagating Errors", 1986) on each row: `Linear` layers of the given widths, with another
/// layer between each two and none after the last. `Mlp{64, 64}` has `Relu` there, and
/// `Mlp({64, 64}, Sequence(BatchNorm{}, Silu{}))` has those two. Parameters are numbered as by
/// `Builder::apply`: "0.weight", "0.bias", "1.weight" and so on.
template <class Between = Relu>
class Mlp {
 public:
  /// At least one width, which does not count the input's.
  Mlp(std::initializer_list<Index> widths) : widths_(widths) {}
  /// The same, with any layer `between`.
  explicit Mlp(std::vector<Index> widths, Between between = {})
      : widths_(std::move(widths)), between_(std::move(between)) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, Value<T> x) const {
    detail::require(!widths_.empty(), "Mlp needs at least one width");
    for (std::size_t k = 0; k < widths_.size(); ++k) {
      x = builder.apply(Linear{.width = widths_[k]}, k == 0 ? x : builder.apply(between_, x));
    }
    return x;
  }

 private:
  std::vector<Index> widths_;
  Between between_{};
};

}  // namespace graphonet
