#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <graphonet/analysis/smoothness.hpp>
#include <graphonet/core/detail/product.hpp>
#include <graphonet/core/detail/reduce_rows.hpp>
#include <graphonet/cpu/detail/signal.hpp>
#include <limits>
#include <vector>

// The measures of smoothness, for the many signals of one pass. The public functions copy a signal
// several times so as to be exact far below its rounding floor; these read it where it lies.
namespace graphonet::detail {

/// ‖X‖_F and μ(X).
struct Spread {
  double norm = 0;
  double mu = 0;
};

/// Of x·scale. Rows are taken relative to the first: that is exact between rows that nearly agree.
template <Real T>
Spread scaled_spread(const Signal<T>& x, double scale) {
  const Index width = x.cols;
  Vector<double> first = Vector<double>::Zero(width);
  Vector<double> sums = Vector<double>::Zero(2 * width);
  if (x.pattern != nullptr) {
    x.pattern->for_each([&](Index /*row*/, Index entry) {
      const double value = scale * x.data[entry];
      sums[x.pattern->columns[entry]] += value;
      sums[width] += value * value;
    });
  } else {
    first = scale * ConstView<T>(x.data, width, 1).template cast<double>();
    Buffer<double> scratch;
    reduce_rows(x.rows, width, sums.data(), 2 * width, scratch,
                [&x, width, scale, origin = first.data()](Index begin, Index end, double* to) {
                  for (const T* row = x.data + begin * width; row != x.data + end * width;
                       row += width) {
                    for (Index j = 0; j < width; ++j) {
                      const double difference = scale * row[j] - origin[j];
                      to[j] += difference;
                      to[width + j] += difference * difference;
                    }
                  }
                });
  }
  const auto rows = static_cast<double>(x.rows);
  const Vector<double> mean = sums.head(width) / rows;
  const double squares = std::max(sums.tail(width).sum() - rows * mean.squaredNorm(), 0.0);
  return {std::sqrt(squares + rows * (first + mean).squaredNorm()), std::sqrt(squares)};
}

/// The norm is not finite if an entry is not.
template <Real T>
Spread spread_of(const Signal<T>& x) {
  if (x.stored() == 0) {
    return {};
  }
  constexpr double safe = 1e100;
  const Spread plain = scaled_spread(x, 1);
  const ConstView<T> entries(x.data, x.stored(), 1);
  if (is_finite(plain.norm) && plain.norm > 1 / safe && plain.norm < safe) {
    return plain;
  }
  if (!all_finite(entries)) {
    return {std::numeric_limits<double>::infinity()};
  }
  const int exponent = std::clamp(binary_exponent(entries.cwiseAbs().maxCoeff()), -1000, 1000);
  const Spread scaled = scaled_spread(x, std::ldexp(1.0, -exponent));
  return {std::ldexp(scaled.norm, exponent), std::ldexp(scaled.mu, exponent)};
}

template <Real T>
class SmoothnessMeter {
 public:
  /// Weights count by their moduli, since an energy needs them to be at least 0.
  explicit SmoothnessMeter(const Graph<T>& graph);

  /// `spread` is that of `x`, and finite. Of a sparse `x`, the other measures are NaN.
  Smoothness measure(const Signal<T>& x, const Spread& spread, bool with_ranks);

 private:
  /// Σ A_ij ‖x_i − x_j‖², the same of x_i/√d_i, Σ (1 − cos), and the number of terms in that.
  std::array<double, 4> sum_over_edges(const ConstView<T>& x, T scale);
  void measure_ranks(const ConstView<T>& x, Smoothness& measures);

  Graph<T> graph_;
  bool is_symmetric_;
  Vector<T> degree_factors_;
  Vector<T> inverse_lengths_;
  Matrix<double> scaled_;
  Buffer<double> scratch_;
};

template <Real T>
SmoothnessMeter<T>::SmoothnessMeter(const Graph<T>& graph)
    : graph_(graph),
      is_symmetric_(graph.is_symmetric()),
      degree_factors_(graph.size()),
      inverse_lengths_(graph.size()) {
  for (Index node = 0; node < graph.size(); ++node) {
    double degree = 0;
    for (const T weight : graph.weights(node)) {
      degree += std::abs(weight);
    }
    degree_factors_[node] = static_cast<T>(degree_factor(DegreeScaling::symmetric, degree, node));
  }
}

template <Real T>
std::array<double, 4> SmoothnessMeter<T>::sum_over_edges(const ConstView<T>& x, T scale) {
  parallel_ranges(x.rows(), x.cols(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const T inverse = scale / (scale * x.row(i)).norm();
      inverse_lengths_[i] = is_finite(inverse) ? inverse : 0;
    }
  });
  const Csr<T>& csr = rows(graph_);
  const auto add_entry = [&](Index i, Index entry, double* to) {
    const Index j = csr.columns[entry];
    const auto apart = [&](T left, T right) -> double {
      return (left * x.row(i) - right * x.row(j)).squaredNorm();
    };
    const double count = is_symmetric_ ? 2 : 1;
    const double weight = count * std::abs(csr.weights[entry]);
    to[0] += weight * apart(scale, scale);
    to[1] += weight * apart(scale * degree_factors_[i], scale * degree_factors_[j]);
    if (inverse_lengths_[i] > 0 && inverse_lengths_[j] > 0) {
      to[2] += count * apart(inverse_lengths_[i], inverse_lengths_[j]) / 2;
      to[3] += count;
    }
  };
  std::array<double, 4> sums{};
  reduce_rows(x.rows(), x.cols() * (1 + csr.entries() / x.rows()), sums.data(), 4, scratch_,
              [&](Index begin, Index end, double* to) {
                for (Index i = begin; i < end; ++i) {
                  for (Index entry = csr.offsets[i]; entry < csr.offsets[i + 1]; ++entry) {
                    if (is_symmetric_ ? csr.columns[entry] < i : csr.columns[entry] != i) {
                      add_entry(i, entry, to);
                    }
                  }
                }
              });
  return sums;
}

template <Real T>
void SmoothnessMeter<T>::measure_ranks(const ConstView<T>& x, Smoothness& measures) {
  if (x.rows() < x.cols() || measures.norm < 1e-290) {
    measures.numerical_rank = graphonet::numerical_rank(x);
    measures.effective_rank = graphonet::effective_rank(x);
    return;
  }
  scaled_.resize(x.rows(), x.cols());
  parallel_ranges(x.size(), 2, [&, scale = 1 / measures.norm](Index begin, Index end) {
    std::transform(x.data() + begin, x.data() + end, scaled_.data() + begin,
                   [&](T entry) { return scale * entry; });
  });
  Eigen::MatrixXd product(x.cols(), x.cols());
  reduce_rows(x.rows(), product.size() / 8 + 2 * x.cols(), product.data(), product.size(), scratch_,
              [&](Index begin, Index end, double* sums) {
                const double* const rows = scaled_.data() + begin * x.cols();
                add_transposed_product(rows, x.cols(), rows, x.cols(), end - begin, sums, {});
              });
  const Eigen::VectorXd squares = symmetric_eigen(product, false).values;
  // XᵀX does not resolve smaller singular values than this share of the largest.
  const double least = std::max(measures.rounding_floor, 1e-7) * std::sqrt(squares.maxCoeff());
  std::vector<double> sigma;
  for (const double square : squares) {
    if (square >= least * least) {
      sigma.push_back(std::sqrt(square));
    }
  }
  measures.numerical_rank = std::max(1.0, 1 / squares.maxCoeff());
  measures.effective_rank = effective_rank(sigma);
}

template <Real T>
Smoothness SmoothnessMeter<T>::measure(const Signal<T>& x, const Spread& spread, bool with_ranks) {
  using Limits = std::numeric_limits<T>;
  const double unknown = std::numeric_limits<double>::quiet_NaN();
  const auto nodes = static_cast<double>(x.rows);
  const double typical_entry = spread.norm / std::sqrt(nodes * static_cast<double>(x.cols));
  Smoothness measures{
      .norm = spread.norm,
      .mu = spread.mu,
      .relative_mu = spread.norm > 0 ? spread.mu / spread.norm : 0,
      .rounding_floor = typical_entry > 0
                            ? std::min(1.0, 8 * Limits::epsilon() + Limits::min() / typical_entry)
                            : 1,
      .dirichlet_energy = {unknown},
      .normalized_dirichlet_energy = {unknown},
      .rayleigh_quotient = unknown,
      .cosine_distance = unknown,
      .numerical_rank = unknown,
      .effective_rank = unknown};
  if (x.pattern != nullptr) {
    return measures;
  }
  const ConstView<T> dense(x.data, x.rows, x.cols);
  constexpr int farthest = Limits::max_exponent - 28;
  const int exponent = std::clamp(binary_exponent(typical_entry), -farthest, farthest);
  const auto [plain, normalized, angles, edges] =
      sum_over_edges(dense, std::ldexp(T{1}, -exponent));
  measures.dirichlet_energy = {std::ldexp(std::sqrt(plain / nodes), exponent)};
  measures.normalized_dirichlet_energy = {std::ldexp(std::sqrt(normalized / nodes), exponent)};
  measures.rayleigh_quotient =
      spread.norm > 0 ? normalized / std::pow(std::ldexp(spread.norm, -exponent), 2) / 2 : 0;
  measures.cosine_distance = edges > 0 ? angles / edges : 0;
  if (with_ranks) {
    measure_ranks(dense, measures);
  }
  return measures;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::spread_of)
GRAPHONET_COMPILE_CLASS(detail::SmoothnessMeter)
