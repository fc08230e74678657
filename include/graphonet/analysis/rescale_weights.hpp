#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/oversmoothing/reporter.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// One forward pass that scales each product's parameters as it meets them.
template <Real T>
class Rescaler {
 public:
  Rescaler(const Model<T>& model, Vector<T> parameters);
  Vector<T> run(const Batch<T>& batch, std::optional<double> size) &&;

 private:
  Executor<T>& executor() { return runner_of(workspace_).executor; }

  std::vector<Index> take_factors(const Node<T>& node);
  double size_after_running(Index value);
  void rescale(Index value);

  Workspace<T> workspace_;
  const Program<T>& program_;
  Blocks<T> blocks_;
  Vector<T> parameters_;
  std::vector<double> shares_;  ///< Of `size_`, by place.
  double size_ = 1;
  std::vector<bool> is_taken_;
};

template <Real T>
[[gnu::cold]] Rescaler<T>::Rescaler(const Model<T>& model, Vector<T> parameters)
    : workspace_(model),
      program_(data_of(model).program),
      blocks_(program_),
      parameters_(std::move(parameters)),
      shares_(blocks_.path().size(), 1),
      is_taken_(program_.size()) {
  const std::vector<PathStep>& path = blocks_.path();
  const auto branches = static_cast<double>(std::ranges::count(path, true, &PathStep::is_identity));
  for (Index place = 0; place < std::ssize(path); ++place) {
    if (path[place].is_identity) {
      std::fill(shares_.begin() + path[place].joins + 1, shares_.begin() + place, 1 / branches);
    }
  }
}

template <Real T>
Vector<T> Rescaler<T>::run(const Batch<T>& batch, std::optional<double> size) && {
  require_one_signal(workspace_.model(), batch);
  const Index width = program_.nodes[blocks_.path()[blocks_.ends()[1]].value].width;
  const double own = spread_of(signal_of(batch.input)).norm /
                     std::sqrt(static_cast<double>(batch.input.rows() * width));
  size_ = size.value_or(own > 0 ? std::min(own, 1.0) : 1);
  require(is_finite(size_) && size_ > 0, "the size is ", size_, "; it must be positive and finite");
  executor().watch([this](Index value) { rescale(value); });
  workspace_.bind_batch(batch);
  workspace_.predict(parameters_, batch.input);
  return std::move(parameters_);
}

// The parameters that the output of `node` is proportional to, unless an earlier operation shares
// them. Those of attention scores are not.
template <Real T>
[[gnu::cold]] std::vector<Index> Rescaler<T>::take_factors(const Node<T>& node) {
  const auto* const kernel = node.template as<KernelOperation<T>>();
  if (kernel != nullptr ? kernel->info.elementwise : node.template as<LinearMap>() == nullptr) {
    return {};
  }
  std::vector<Index> factors;
  const Index first = kernel != nullptr ? kernel->first_parameter : 1;
  for (Index k = first; k < std::ssize(node.inputs); ++k) {
    const Index value = node.inputs[k].value;
    const std::string name = kernel != nullptr ? kernel->info.parameters[k - first].name : "weight";
    if (program_.nodes[value].offset == absent || program_.nodes[value].is_statistic ||
        is_taken_[value]) {
      return {};
    }
    if (name.ends_with("weight") || name.ends_with("bias") || name == "residual") {
      factors.push_back(value);
    }
  }
  for (const Index value : factors) {
    is_taken_[value] = true;
  }
  return factors;
}

template <Real T>
double Rescaler<T>::size_after_running(Index value) {
  executor().run(value);
  const Signal<T>& y = executor().state(value).signal;
  return spread_of(y).norm / std::sqrt(static_cast<double>(std::max<Index>(y.rows * y.cols, 1)));
}

// Attention changes with the weights, so the size follows them only roughly, and takes a few
// rounds.
template <Real T>
void Rescaler<T>::rescale(Index value) {
  const Index place = blocks_.place_of(value);
  const std::vector<Index> factors =
      place != absent ? take_factors(program_.nodes[value]) : std::vector<Index>();
  if (factors.empty()) {
    executor().run(value);
    return;
  }
  const auto segment = [&](Index factor) {
    const Index count = executor().state(factor).signal.stored();
    return parameters_.segment(program_.nodes[factor].offset, count);
  };
  const auto scale_by = [&](double scale) {
    for (const Index factor : factors) {
      segment(factor) *= static_cast<T>(scale);
    }
    return size_after_running(value);
  };
  constexpr int most_rounds = 5;
  double size = size_after_running(value);
  for (int round = 0; round < most_rounds && size > 0 && is_finite(size); ++round) {
    const double gap = std::log2(shares_[place] * size_ / size);
    if (std::abs(gap) < 0.01) {
      return;
    }
    // Halving can be undone exactly. It finds out a layer whose output hardly follows its weights.
    if (round == 0 && program_.nodes[value].template as<LinearMap>() == nullptr) {
      const bool follows = scale_by(0.5) < 0.65 * size;
      if (scale_by(2); !follows) {
        return;
      }
    }
    size = scale_by(std::exp2(gap));
  }
}

}  // namespace detail

/// `parameters`, with each weight matrix and its bias multiplied by a number so that the signal
/// holds its size on the graph and input of `batch` (after Mishkin and Matas, "All You Need Is a
/// Good Init", 2016). Layer by layer, the entries of each product get the root mean square `size`.
/// Within one of B residual branches they get `size`/B, so that all together add no more than that.
/// By default `size` is what gives the first block's output the norm of the input, but at most 1.
///
/// It is for fresh parameters, before training, and costs a few forward passes. Left as they are: a
/// classifier at the end, a weight that is frozen or was used before, a product that is 0 or
/// overflows, and a layer whose output hardly follows its weights, as that of `Gcn2` with a `theta`
/// does. Throws unless `size` is positive and finite, and as `report_oversmoothing` does.
template <Real T>
[[nodiscard]] Vector<T> rescale_weights(const Model<T>& model, const Vector<T>& parameters,
                                        const std::type_identity_t<Batch<T>>& batch,
                                        std::optional<double> size = {}) {
  return detail::Rescaler<T>(model, parameters).run(batch, size);
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::Rescaler)
