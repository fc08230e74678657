#pragma once

#include <algorithm>
#include <graphonet/cpu/detail/transposed_product.hpp>
#include <graphonet/graph/degrees.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/program/convention.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <numeric>
#include <optional>

namespace graphonet::detail {

/// An operator under one convention. Where the operator has compressed rows, they are rewritten.
/// Otherwise it is wrapped as diag(a) + diag(l)·S·diag(r), so a bit-packed graph is
/// never expanded. Deriving again reuses the memory.
template <Real T>
class DerivedGraph {
 public:
  explicit DerivedGraph(const Convention& convention) : convention_(convention) {}

  const Convention& convention() const { return convention_; }

  /// Forgets all that was derived. `source` must outlive its use here. A source that is drawn
  /// anew for each pass gives `most_entries`, so that a larger draw allocates nothing.
  /// With a `halo`, the source is a rank's part of a graph.
  void reset(const AnyShift<T>& source, Index most_entries = 0, const Halo* halo = nullptr);

  const Halo* halo() const { return halo_; }

  /// How many numbers to set aside, to have one for each entry of `edges()`.
  Index entry_capacity() { return std::max(reserved_, edges().entries()); }

  /// Whether `apply` does without `edges()`, which would then have to be listed.
  bool wraps() const {
    const ShiftTable<T>& table = table_of(*source_);
    return table.rows == nullptr && !convention_.unweighted &&
           (table.loop_weight != nullptr || convention_.loops == SelfLoops::as_given);
  }

  /// y = S′·x or S′ᵀ·x. If the operator stores its rows, the two may be just the first rows of
  /// their signals, and the one on the side of the sources must then hold all that are read.
  void apply(const ConstView<T>& x, View<T> y, bool transposed);

  /// The same for signals that have a row for each of a rank's own nodes, and no room for more.
  void apply_to_own_rows(const ConstView<T>& x, const View<T>& y, bool transposed) {
    const auto multiply = [&](const ConstView<T>& from, const View<T>& to) {
      apply(from, to, transposed);
    };
    halo_ != nullptr ? halo_->shift(x, y, transposed, known_rows_, multiply) : multiply(x, y);
  }

  /// Where it `wraps`: the largest of 0 and −S′(i, j) for i ≠ j.
  double most_negative() {
    const auto of_source = table_of(*source_).most_negative;
    if (of_source == nullptr) {
      return 0;
    }
    if (!has_factors_) {
      derive_factors();
    }
    most_negative_ =
        most_negative_ ? *most_negative_ : of_source(object(), left_.data(), right_.data());
    return *most_negative_;
  }

  /// The entries of S′, less the diagonal D or I of a Laplacian.
  const Csr<T>& edges();

  /// The transpose of `edges()`.
  const Csr<T>& reverse_edges();

 private:
  const void* object() const { return object_of(*source_).get(); }
  void add_diagonal(const ConstView<T>& x, View<T> y) const {
    for (Index i = 0; i < std::min(x.rows(), y.rows()); ++i) {
      for (Index j = 0; j < x.cols(); ++j) {
        y(i, j) += diagonal_[i] * x(i, j);
      }
    }
  }

  bool is_laplacian() const {
    return convention_.normalization == Normalization::laplacian ||
           convention_.normalization == Normalization::normalized_laplacian;
  }

  void apply_source(const ConstView<T>& x, const View<T>& y, bool transposed) const {
    transposed ? source_->apply_transposed(x, y) : source_->apply(x, y);
  }

  struct NodeFactors {
    double diagonal = 0;
    double left = 1;
    double right = 1;
  };

  NodeFactors factors_of(double degree, Index node) const {
    switch (convention_.normalization) {
      case Normalization::random_walk: {
        const double inverse = degree_factor(DegreeScaling::random_walk, degree, node);
        return convention_.out_degree ? NodeFactors{0, 1, inverse} : NodeFactors{0, inverse, 1};
      }
      case Normalization::symmetric:
      case Normalization::normalized_laplacian: {
        const double root = degree_factor(DegreeScaling::symmetric, degree, node);
        return is_laplacian() ? NodeFactors{1, -root, root} : NodeFactors{0, root, root};
      }
      case Normalization::laplacian:
        return {degree, -1, 1};
      default:
        return {};
    }
  }

  void set_factors(Index node, const NodeFactors& factors) {
    diagonal_[node] = static_cast<T>(factors.diagonal);
    left_[node] = static_cast<T>(factors.left);
    right_[node] = static_cast<T>(factors.right);
  }

  void rewrite(const Csr<T>& given) {
    const Index n = given.rows();
    const auto loop = static_cast<T>(convention_.loop_weight);
    const LoopEdit edit = convention_.loops == SelfLoops::added      ? LoopEdit::add_missing
                          : convention_.loops == SelfLoops::appended ? LoopEdit::append
                          : convention_.loops == SelfLoops::removed  ? LoopEdit::remove
                                                                     : LoopEdit::none;
    if (convention_.unweighted) {
      reverse_ = given;
      std::fill(reverse_.weights.begin(), reverse_.weights.end(), T{1});
      if (given.stands_for) {
        given.for_each([&](Index row, Index entry) {
          reverse_.weights[entry] = given.columns[entry] == row ? 1 : (*given.stands_for)[row];
        });
      }
    }
    edit_loops(convention_.unweighted ? reverse_ : given, edit, edges_, loop);
    if (halo_ != nullptr) {  // A loop belongs to the rank of its node.
      const std::int64_t own = edges_.offsets[halo_->own];
      std::fill(edges_.offsets.begin() + halo_->own, edges_.offsets.end(), own);
    }
    if (convention_.normalization == Normalization::none) {
      return;
    }
    double* const degree = ensure_size(degrees_, n);
    sum_degrees(degree);
    if (halo_ != nullptr) {
      halo_->complete({degree, n, 1});
    }
    if (const auto of_whole = table_of(*source_).whole_degrees) {
      of_whole(object(), {convention_.unweighted, convention_.out_degree, edit, loop}, 1, degree);
    }
    resize_factors(n);
    for (Index node = 0; node < n; ++node) {
      set_factors(node, factors_of(degree[node], node));
    }
    edges_.for_each([&](Index row, Index entry) {
      edges_.weights[entry] *= left_[row] * right_[edges_.columns[entry]];
    });
    has_factors_ = false;
  }

  void sum_degrees(double* degree) const {
    for (Index row = 0; row < edges_.rows(); ++row) {
      degree[row] = convention_.out_degree ? 0 : row_sum(edges_, row);
    }
    for (Index entry = 0; convention_.out_degree && entry < edges_.entries(); ++entry) {
      degree[edges_.columns[entry]] += edges_.weights[entry];
    }
  }

  /// Whether S′ = S′ᵀ to the last bit, so that no transpose is needed.
  bool stays_symmetric() const {
    const auto known_symmetric = table_of(*source_).known_symmetric;
    return convention_.normalization != Normalization::random_walk && known_symmetric != nullptr &&
           known_symmetric(object());
  }

  void resize_factors(Index n) {
    ensure_size(diagonal_, n);
    ensure_size(left_, n);
    ensure_size(right_, n);
  }

  double loop_change(Index node) const {
    if (convention_.loops == SelfLoops::as_given) {
      return 0;
    }
    if (convention_.loops == SelfLoops::appended) {
      return convention_.loop_weight;
    }
    const double own = table_of(*source_).loop_weight(object(), node);
    if (convention_.loops == SelfLoops::removed) {
      return -own;
    }
    return own == 0 ? convention_.loop_weight : 0;
  }

  void derive_factors() {
    const Index n = source_->size();
    View<T> ones = resize_view(scaled_, 2 * n, 1);
    ones.setOnes();
    const View<T> degree(ones.data() + n, n, 1);
    apply_source({ones.data(), n, 1}, degree,
                 convention_.out_degree && !table_of(*source_).undirected);
    resize_factors(n);
    for (Index node = 0; node < n; ++node) {
      const double change = loop_change(node);
      NodeFactors factors = factors_of(degree(node) + change, node);
      factors.diagonal += factors.left * change * factors.right;
      set_factors(node, factors);
    }
    has_factors_ = true;
  }

  void apply_wrapped(const ConstView<T>& x, View<T> y, bool transposed) {
    if (!has_factors_) {
      derive_factors();
    }
    const Index n = x.rows();
    const Index width = x.cols();
    const Buffer<T>& before = transposed ? left_ : right_;
    const Buffer<T>& after = transposed ? right_ : left_;
    View<T> scaled = resize_view(scaled_, n, width);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < width; ++j) {
        scaled(i, j) = before[i] * x(i, j);
      }
    }
    apply_source(const_view(scaled), y, transposed);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < width; ++j) {
        y(i, j) = after[i] * y(i, j) + diagonal_[i] * x(i, j);
      }
    }
  }

  Convention convention_;
  const AnyShift<T>* source_ = nullptr;
  const Halo* halo_ = nullptr;
  Index reserved_ = 0;
  bool has_edges_ = false;
  bool has_reverse_ = false;
  bool has_factors_ = false;
  std::optional<double> most_negative_;
  Csr<T> edges_;
  Csr<T> reverse_;
  Buffer<double> degrees_;
  Buffer<T> diagonal_;
  Buffer<T> left_;
  Buffer<T> right_;
  Buffer<T> scaled_;
  Buffer<T> known_rows_;
};

template <Real T>
void DerivedGraph<T>::reset(const AnyShift<T>& source, Index most_entries, const Halo* halo) {
  source_ = &source;
  halo_ = halo;
  has_edges_ = has_reverse_ = has_factors_ = false;
  most_negative_.reset();
  reserved_ = most_entries > 0 ? most_entries + source.size() : 0;
  if (reserved_ > 0) {
    edges_.reserve(source.size(), reserved_);
    reverse_.reserve(source.size(), reserved_);
  }
}

template <Real T>
void DerivedGraph<T>::apply(const ConstView<T>& x, View<T> y, bool transposed) {
  const bool is_square = x.rows() == source_->size() && y.rows() == x.rows();
  if (is_square && convention_ == Convention{}) {
    apply_source(x, y, transposed);
    return;
  }
  if (wraps()) {
    apply_wrapped(x, y, transposed);
    return;
  }
  if (transposed && !is_square && halo_ == nullptr) {  // Only a block is used just once.
    multiply_transposed(edges(), edges().weights.data(), x, y);
  } else {
    multiply_sparse(transposed && !stays_symmetric() ? reverse_edges() : edges(), x, y);
  }
  if (is_laplacian()) {
    add_diagonal(x, y);
  }
}

template <Real T>
const Csr<T>& DerivedGraph<T>::edges() {
  const Csr<T>* const stored = stored_rows(*source_);
  if (convention_ == Convention{} && stored != nullptr) {
    return *stored;
  }
  if (!has_edges_) {
    if (stored != nullptr) {
      rewrite(*stored);
    } else {
      const Graph<T> listed = source_->to_graph();
      rewrite(rows(listed));
    }
    has_edges_ = true;
  }
  return edges_;
}

template <Real T>
const Csr<T>& DerivedGraph<T>::reverse_edges() {
  if (!has_reverse_) {
    transpose(edges(), source_->size(), reverse_);
    has_reverse_ = true;
  }
  return reverse_;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::DerivedGraph)
