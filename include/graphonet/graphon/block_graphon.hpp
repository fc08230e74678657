#pragma once

#include <cmath>
#include <graphonet/graphon/graphon.hpp>
#include <numeric>
#include <vector>

namespace graphonet {

/// The stochastic block model: [0, 1] is cut into k intervals, and W(u, v) = P(a, b) for u in
/// interval a and v in interval b.
class BlockGraphon {
 public:
  /// `probabilities` is P, k × k. The intervals' lengths are in proportion to `sizes`, or equal if
  /// it is empty. Throws unless P is symmetric and in [0, 1], with one positive size for each row.
  template <class Derived>
  explicit BlockGraphon(const Eigen::DenseBase<Derived>& probabilities,
                        const std::vector<double>& sizes = {})
      : probabilities_(probabilities.derived().matrix().template cast<double>()) {
    const Index k = probabilities_.rows();
    detail::require(k >= 1 && probabilities_.cols() == k, "a block graphon's probabilities are ", k,
                    " x ", probabilities_.cols(), "; they must be square and not empty");
    cut(sizes.empty() ? std::vector<double>(k, 1) : sizes);
    for (Index a = 0; a < k; ++a) {
      for (Index b = 0; b <= a; ++b) {
        detail::require_symmetric_value(probabilities_(a, b), probabilities_(b, a), breaks_[a],
                                        breaks_[b]);
        probabilities_(b, a) = probabilities_(a, b);
      }
    }
  }

  /// W(u, v). Throws unless u and v lie in [0, 1].
  double operator()(double u, double v) const { return probabilities_(block(u), block(v)); }

  /// The number of the interval that holds u: a sampled node's community. Throws unless u lies in
  /// [0, 1].
  Index block(double u) const {
    detail::require_position(u);
    return detail::interval_of(breaks_, u);
  }

  /// P.
  const Matrix<double>& probabilities() const& { return probabilities_; }
  /// The same of a temporary, as a copy. It is constant, so that `const_view` takes it.
  const Matrix<double> probabilities() const&& { return probabilities(); }
  /// The k + 1 ends of the intervals, from 0 to 1.
  const std::vector<double>& breaks() const& { return breaks_; }
  /// The same of a temporary, as a copy.
  std::vector<double> breaks() const&& { return breaks(); }
  /// True: see `Graphon`.
  static bool constant_between_breaks() { return true; }
  /// The largest value.
  double bound() const { return probabilities_.maxCoeff(); }

 private:
  void cut(const std::vector<double>& sizes) {
    detail::require(std::ssize(sizes) == probabilities_.rows(), "a block graphon has ",
                    probabilities_.rows(), " blocks but ", sizes.size(), " sizes");
    for (std::size_t a = 0; a < sizes.size(); ++a) {
      detail::require(sizes[a] > 0 && detail::is_finite(sizes[a]), "block ", a, " has size ",
                      sizes[a], "; it must be positive and finite");
    }
    breaks_.resize(sizes.size() + 1);
    std::partial_sum(sizes.begin(), sizes.end(), breaks_.begin() + 1);
    const double total = breaks_.back();
    for (std::size_t a = 0; a < sizes.size(); ++a) {
      breaks_[a + 1] /= total;
      detail::require(breaks_[a] < breaks_[a + 1], "block ", a, " has size ", sizes[a],
                      ", which rounds to nothing beside the total of ", total);
    }
  }

  Matrix<double> probabilities_;
  std::vector<double> breaks_;
};

}  // namespace graphonet
