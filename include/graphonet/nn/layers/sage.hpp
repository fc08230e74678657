#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/steps.hpp>

namespace graphonet {

/// How a node gathers its neighbours' features. With no neighbours, each gives 0.
enum class Aggregation : std::uint8_t {
  mean,  ///< Their mean.
  sum,   ///< Their sum.
  max,   ///< The largest of each feature. Neighbours that tie share the gradient equally.
};

namespace detail {

/// Row i of y is the entrywise maximum of the rows of x that reach i.
template <Real T>
void gather_largest(const Csr<T>& edges, const ConstView<T>& x, View<T> y) {
  parallel_rows(edges, x.cols(), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      y.row(row).setZero();
      for (Index entry = edges.offsets[row]; entry < edges.offsets[row + 1]; ++entry) {
        const auto other = x.row(edges.columns[entry]);
        if (entry == edges.offsets[row]) {
          y.row(row) = other;
        }
        y.row(row) = y.row(row).cwiseMax(other);
      }
    }
  });
}

/// The gradient of x in `gather_largest`. It overwrites dy.
template <Real T>
void scatter_largest(DerivedGraph<T>& graph, const ConstView<T>& x, const ConstView<T>& y,
                     View<T> dy, View<T> dx) {
  const Index width = x.cols();
  const Csr<T>& edges = graph.edges();
  parallel_rows(edges, width, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      auto ties = dx.row(row).array();
      ties.setZero();
      for (Index entry = edges.offsets[row]; entry < edges.offsets[row + 1]; ++entry) {
        ties += (x.row(edges.columns[entry]).array() == y.row(row).array()).template cast<T>();
      }
      dy.row(row).array() /= ties.max(T{1});
    }
  });
  const Csr<T>& reverse = graph.reverse_edges();
  parallel_rows(reverse, width, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      dx.row(row).setZero();
      for (Index entry = reverse.offsets[row]; entry < reverse.offsets[row + 1]; ++entry) {
        const Index target = reverse.columns[entry];
        dx.row(row).array() += (x.row(row).array() == y.row(target).array()).template cast<T>() *
                               dy.row(target).array();
      }
    }
  });
}

}  // namespace detail

/// GraphSAGE (Hamilton, Ying and Leskovec, 2017) on all neighbours: y_i = agg_j(x_j)·W + x_i·R + b.
/// Edge weights are ignored, parallel edges count one by one, and no loops are added.
///
/// Parameters, each drawn from ±1/√inputs: `weight` (W, inputs × width), `root_weight` (R, alike),
/// `project_weight` (inputs × inputs), `project_bias` (1 × inputs) and `bias` (1 × width).
struct Sage {
  Index width = 0;                              ///< The number of output features; at least 1.
  Aggregation aggregation = Aggregation::mean;  ///< See `Aggregation`.
  bool root_weight = true;                      ///< Whether there is an R.
  bool project = false;    ///< Gather Relu(x_j·`project_weight` + `project_bias`) in place of x_j.
  bool normalize = false;  ///< Divide each y_i by the larger of ‖y_i‖ and 1e-12.
  bool bias = true;        ///< Whether there is a b.

  /// See `Layer`.
  LayerInfo describe(Index input_width) const {
    const double spread = 1 / std::sqrt(static_cast<double>(input_width));
    const bool averages = aggregation == Aggregation::mean;
    LayerInfo info{.type = "Sage",
                   .width = width,
                   .parameters = {{"weight", input_width, width, spread}},
                   .graph = Convention{.unweighted = true,
                                       .normalization = averages ? Normalization::random_walk
                                                                 : Normalization::none},
                   .backward_reads_output = normalize,
                   .needs_whole_graph = true};
    if (root_weight) {
      info.parameters.push_back({"root_weight", input_width, width, spread});
    }
    if (project) {
      info.parameters.push_back({"project_weight", input_width, input_width, spread});
      info.parameters.push_back({"project_bias", 1, input_width, spread});
    }
    if (bias) {
      info.parameters.push_back({"bias", 1, width, spread});
    }
    return info;
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    const T* const b = bias ? pass.parameter(bias_number()).data() : nullptr;
    View<T> y = pass.output();
    if (is_linear()) {
      detail::ShiftedMix(pass, 0).forward(b, y);
    } else {
      aggregate(pass);
      detail::multiply<T>({const_view(gathered(pass))}, pass.parameter(0).data(), y,
                          detail::kernel_scratch(pass), {.bias = b});
    }
    if (root_weight) {
      detail::mix_input<T>(pass, pass.parameter(1).data(), y, nullptr, true);
    }
    if (normalize) {
      T* const length = lengths(pass);
      detail::for_rows(y.rows(), width, [&](Index row) {
        length[row] = std::sqrt(detail::dot<T>(y.row(row).data(), y.row(row).data(), width));
        y.row(row) /= std::max(length[row], shortest<T>);
      });
    }
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const ConstView<T> dy = normalize ? before_normalizing(pass) : pass.output_gradient();
    if (is_linear()) {
      detail::ShiftedMix(pass, 0).backward(dy);
    } else {
      aggregate_backward(pass, dy);
    }
    if (root_weight) {
      detail::mix_input_gradient(pass, {dy}, pass.gradient(1).data());
      detail::unmix_input(pass, {dy}, pass.parameter(1).data(), true);
    }
    if (bias) {
      detail::sum_rows(dy, pass.gradient(bias_number()).data(), detail::kernel_scratch(pass));
    }
  }

 private:
  template <Real T>
  static constexpr T shortest = static_cast<T>(1e-12);

  bool is_linear() const { return aggregation != Aggregation::max && !project; }
  Index projection_number() const { return root_weight ? 2 : 1; }
  Index bias_number() const { return projection_number() + (project ? 2 : 0); }

  template <Real T>
  static View<T> gathered(const Pass<T>& pass) {
    return pass.saved(0, pass.rows(), pass.input_width());
  }
  template <Real T>
  static View<T> projected(const Pass<T>& pass) {
    return pass.saved(1, pass.rows(), pass.input_width());
  }
  template <Real T>
  static T* lengths(const Pass<T>& pass) {
    return pass.saved(2, pass.rows(), 1).data();
  }
  template <Real T>
  ConstView<T> messages(const Pass<T>& pass) const {
    return project ? const_view(projected(pass)) : pass.input();
  }

  template <Real T>
  void aggregate(const Pass<T>& pass) const {
    if (project) {
      detail::mix_input(pass, pass.parameter(projection_number()).data(), projected(pass),
                        pass.parameter(projection_number() + 1).data());
      detail::for_entries(1, [](auto x) { x = Relu::value(x); }, projected(pass));
    }
    if (aggregation == Aggregation::max) {
      detail::gather_largest(detail::graph_of(pass).edges(), detail::by_node(pass, messages(pass)),
                             detail::by_node(pass, gathered(pass)));
    } else {
      pass.shift(messages(pass), gathered(pass));
    }
  }

  template <Real T>
  void aggregate_backward(const Pass<T>& pass, const ConstView<T>& dy) const {
    detail::Buffer<T>& scratch = detail::kernel_scratch(pass);
    const ConstView<T> g = const_view(gathered(pass));
    detail::multiply_transposed<T>({g}, {dy}, pass.gradient(0).data(), scratch);
    if (!project && !pass.needs_input_gradient()) {
      return;
    }
    const View<T> dg = pass.scratch(0, g.rows(), g.cols());
    const View<T> dm = project ? pass.scratch(1, g.rows(), g.cols()) : pass.input_gradient();
    detail::multiply<T>({dy}, pass.parameter(0).data(), dg, scratch, {.transpose = true});
    if (aggregation == Aggregation::max) {
      detail::scatter_largest(detail::graph_of(pass), detail::by_node(pass, messages(pass)),
                              detail::by_node(pass, g), detail::by_node(pass, dg),
                              detail::by_node(pass, dm));
    } else {
      pass.shift_transposed(const_view(dg), dm);
    }
    if (project) {
      const Index which = projection_number();
      detail::for_entries(1, [](auto d, auto m) { d *= Relu::slope(m, m); }, dm, messages(pass));
      detail::mix_input_gradient(pass, {const_view(dm)}, pass.gradient(which).data());
      detail::sum_rows(const_view(dm), pass.gradient(which + 1).data(), scratch);
      detail::unmix_input(pass, {const_view(dm)}, pass.parameter(which).data());
    }
  }

  template <Real T>
  ConstView<T> before_normalizing(const Pass<T>& pass) const {
    const ConstView<T> y = const_view(pass.output());
    const ConstView<T> dy = pass.output_gradient();
    const T* const length = lengths(pass);
    View<T> result = pass.scratch(2, y.rows(), width);
    detail::for_rows(y.rows(), width, [&](Index row) {
      const T along = detail::dot(y.row(row).data(), dy.row(row).data(), width);
      result.row(row) = (dy.row(row) - (length[row] >= shortest<T> ? along : 0) * y.row(row)) /
                        std::max(length[row], shortest<T>);
    });
    return const_view(result);
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Sage)
