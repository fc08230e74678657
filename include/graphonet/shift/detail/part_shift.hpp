#pragma once

#include <algorithm>
#include <graphonet/graph/detail/part_layout.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <memory>
#include <utility>
#include <vector>

// A part of a graph has some of its nodes, and some of the entries between them. Unlike a subgraph
// it is normalised by the degrees of the whole, so a node with all its entries gets what it would
// get there.
namespace graphonet::detail {

/// The operator of a part.
template <Real T>
class PartShift {
 public:
  PartShift(Graph<T> graph, std::shared_ptr<const PartLayout> layout,
            std::shared_ptr<const WholeDegrees<T>> degrees)
      : graph_(std::move(graph)), layout_(std::move(layout)), degrees_(std::move(degrees)) {}

  Index size() const { return graph_.size(); }
  void apply(ConstView<T> x, View<T> y) const { multiply_sparse(rows(graph_), x, y); }
  void apply_transposed(ConstView<T> x, View<T> y) const {
    multiply_sparse(transposed_rows(graph_), x, y);
  }
  const Csr<T>& compressed_rows(ShiftHook /*hook*/) const { return rows(graph_); }

  void whole_degrees(ShiftHook /*hook*/, const DegreeRule& rule, double kept_share,
                     double* degrees) const {
    const std::vector<double>& all = degrees_->under(rule);
    const double loop = rule.adds_loops() ? rule.loop_weight : 0;
    // A plain mean over a sample stays a mean, however many of its edges are then dropped.
    const auto is_from_whole = [&](Index row) {
      return !rule.unweighted || rule.outgoing ||
             layout_->offsets[row] == layout_->offsets[row + 1];
    };
    for (Index row = 0; row < size(); ++row) {
      if (is_from_whole(row)) {
        degrees[row] = kept_share * all[layout_->nodes[row]] + (1 - kept_share) * loop;
      }
    }
    for (const auto [row, column, entry] : layout_->hidden) {
      double& degree = degrees[rule.outgoing ? column : row];
      // What rounding leaves of a degree that is all hidden must not be negative.
      degree = is_from_whole(row)
                   ? std::max(0.0, degree - kept_share * degrees_->part_of(entry, rule))
                   : degree;
    }
  }

 private:
  Graph<T> graph_;
  std::shared_ptr<const PartLayout> layout_;
  std::shared_ptr<const WholeDegrees<T>> degrees_;
};

/// A part of a graph that remembers what it was before it was normalised.
template <Real T>
class NormalizedPart : public PartShift<T> {
 public:
  NormalizedPart(PartShift<T> part, AnyShift<T> original)
      : PartShift<T>(std::move(part)), original_(std::move(original)) {}

  const AnyShift<T>& before_normalization(ShiftHook /*hook*/) const { return original_; }

 private:
  AnyShift<T> original_;
};

/// Cuts parts from one operator.
template <Real T>
class PartCutter {
 public:
  /// Whether `whole` stores its entries, and any normalisation has left them in their places.
  static bool can_cut(const AnyShift<T>& whole);

  explicit PartCutter(const AnyShift<T>& whole);

  const Csr<T>& rows() const { return *stored_rows(whole_->shift); }

  /// The part lists its edges in the order of `layout.entries`.
  AnyShift<T> cut(const std::shared_ptr<const PartLayout>& layout) const;

 private:
  struct Whole {
    explicit Whole(const AnyShift<T>& given) : shift(given), degrees(*stored_rows(shift)) {}

    AnyShift<T> shift;
    WholeDegrees<T> degrees;
  };

  static PartShift<T> weigh(Csr<T> part, const std::shared_ptr<const PartLayout>& layout,
                            const std::shared_ptr<const Whole>& whole);

  std::shared_ptr<const Whole> whole_;
  std::shared_ptr<const Whole> original_;
};

template <Real T>
bool PartCutter<T>::can_cut(const AnyShift<T>& whole) {
  const Csr<T>* const own = stored_rows(whole);
  const AnyShift<T>* const original = original_of(whole);
  if (own == nullptr || table_of(whole).whole_degrees != nullptr) {
    return false;
  }
  return original == nullptr || (stored_rows(*original)->offsets == own->offsets &&
                                 stored_rows(*original)->columns == own->columns);
}

template <Real T>
PartCutter<T>::PartCutter(const AnyShift<T>& whole) : whole_(std::make_shared<Whole>(whole)) {
  if (const AnyShift<T>* const original = original_of(whole)) {
    original_ = std::make_shared<Whole>(*original);
  }
}

template <Real T>
AnyShift<T> PartCutter<T>::cut(const std::shared_ptr<const PartLayout>& layout) const {
  Csr<T> part;
  part.offsets.assign(layout->offsets.begin(), layout->offsets.end());
  part.columns.assign(layout->columns.begin(), layout->columns.end());
  part.weights.resize(part.entries());
  if (!original_) {
    return weigh(std::move(part), layout, whole_);
  }
  return NormalizedPart<T>(weigh(part, layout, whole_), weigh(part, layout, original_));
}

template <Real T>
PartShift<T> PartCutter<T>::weigh(Csr<T> part, const std::shared_ptr<const PartLayout>& layout,
                                  const std::shared_ptr<const Whole>& whole) {
  const Csr<T>& all = *stored_rows(whole->shift);
  Buffer<T> scales(part.rows(), T{1});
  for (Index row = 0; row < std::ssize(layout->stands_for); ++row) {
    scales[row] = static_cast<T>(layout->stands_for[row]);
    for (Index k = part.offsets[row]; k < part.offsets[row + 1]; ++k) {
      part.weights[k] =
          all.weights[layout->entries[k]] * (part.columns[k] == row ? 1 : scales[row]);
    }
  }
  if (layout->is_sample) {
    part.stands_for = std::make_shared<const Buffer<T>>(std::move(scales));
  }
  return {graph_of(std::move(part)), layout, {whole, &whole->degrees}};
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::PartCutter)
