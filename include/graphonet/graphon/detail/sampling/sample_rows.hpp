#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <graphonet/graphon/detail/sampling/dense_draws.hpp>
#include <graphonet/graphon/detail/sampling/sparse_draws.hpp>
#include <limits>
#include <vector>

// Rows `first` to `last` − 1 of a sampled graph, in time and memory proportional to their share of
// it. Row r of a result is node first + r; columns are nodes of the whole graph. `multiply_bits`
// and `multiply_sparse` take such rows to a signal on all nodes.
namespace graphonet::detail {

/// Calls `visit(row, column)` for each edge in rows `first` to `last`, on the calling thread. A
/// row's edges come in the same order whatever the range.
template <class Visit>
void for_each_edge(const EdgeModel& model, Index first, Index last, const Visit& visit) {
  if (model.skips()) {
    for_each_sparse_edge(model, first, last, visit);
  } else {
    for_each_dense_edge(model, first, last, visit);
  }
}

/// A range of rows, cut into bands that threads draw separately.
class RowBands {
 public:
  /// Throws unless 0 ≤ first ≤ last ≤ the model's size.
  RowBands(const EdgeModel& model, Index first, Index last) : first_(first), last_(last) {
    require(first >= 0 && first <= last && last <= model.size(), "there are no rows ", first,
            " to ", last, " in a graph of ", model.size(), " nodes");
    const Index rows = last - first;
    const double height = model.skips() ? sparse_band_rows(model) : 2 * word_bits;
    const Index threads = std::min<Index>(thread_count(), ceil_div(rows, 1024));
    if (rows > 0) {
      count_ = (1 + static_cast<Index>(static_cast<double>(rows) / height) / threads) * threads;
    }
  }

  Index count() const { return count_; }

  /// Calls `body(band, begin, end)` for each band, on any thread.
  template <class Body>
  void for_each(const Body& body) const {
    parallel_tasks(count_, [&](Index band) { body(band, boundary(band), boundary(band + 1)); });
  }

 private:
  Index boundary(Index band) const {
    const Index even = first_ + (last_ - first_) * band / count_;
    return band == count_ ? last_ : std::max(first_, even / word_bits * word_bits);
  }

  Index first_;
  Index last_;
  Index count_ = 0;
};

/// The rows of A, as bits.
template <class = void>
BitRows sample_bit_rows(const EdgeModel& model, Index first, Index last) {
  const RowBands bands(model, first, last);
  BitRows bits(last - first, model.size());
  if (model.skips()) {
    bands.for_each([&](Index, Index begin, Index end) {
      for_each_sparse_edge(model, begin, end,
                           [&](Index row, Index column) { bits.set(row - first, column); });
    });
  } else if (first < last) {
    draw_dense_bits(model, first, bits);
  }
  return bits;
}

/// Sorts distinct nodes. In a short row each goes to the place given by the number below it, which
/// vector instructions count without a branch to mispredict.
inline void sort_distinct(NodeId* nodes, Index count) {
  constexpr Index run = 32;
  std::array<NodeId, 8 * run> copy;
  if (count > std::ssize(copy)) {
    std::sort(nodes, nodes + count);
    return;
  }
  const Index padded = ceil_div(count, run) * run;
  std::fill_n(copy.begin(), padded, std::numeric_limits<NodeId>::max());
  std::copy_n(nodes, count, copy.begin());
  std::array<NodeId, copy.size()> below;
  for (Index first = 0; first < padded; first += run) {
    std::array<NodeId, run> sums{};
    for (Index other = 0; other < count; ++other) {
      for (Index i = 0; i < run; ++i) {
        sums[i] += static_cast<NodeId>(copy[other] < copy[first + i]);
      }
    }
    std::copy(sums.begin(), sums.end(), below.begin() + first);
  }
  for (Index i = 0; i < count; ++i) {
    nodes[below[i]] = copy[i];
  }
}

/// The sorted neighbours of nodes `begin` to `end`, end to end. `degrees` must start as zeros.
template <class = void>
Buffer<NodeId> draw_band(const EdgeModel& model, Index begin, Index end, std::int64_t* degrees) {
  Buffer<NodePair> edges;
  const double density = std::min(model.density(), model.mean_ceiling());
  edges.reserve(
      static_cast<Index>(1.25 * density * static_cast<double>(model.size() * (end - begin))));
  for_each_edge(model, begin, end, [&](Index row, Index column) {
    edges.push_back({static_cast<NodeId>(row), static_cast<NodeId>(column)});
  });
  for (const NodePair& edge : edges) {
    ++degrees[edge.row - begin];
  }
  std::vector<Index> next(end - begin);
  std::exclusive_scan(degrees, degrees + next.size(), next.begin(), Index{0});
  Buffer<NodeId> columns(edges.size());
  for (const NodePair& edge : edges) {
    columns[next[edge.row - begin]++] = edge.column;
  }
  for (Index row = 0; model.skips() && model.groups() > 1 && row < end - begin; ++row) {
    sort_distinct(columns.data() + next[row] - degrees[row], degrees[row]);
  }
  return columns;
}

/// The rows of `weight`·A, compressed.
template <Real T>
Csr<T> sample_sparse_rows(const EdgeModel& model, Index first, Index last, T weight) {
  const RowBands bands(model, first, last);
  Csr<T> csr;
  csr.offsets.assign(last - first + 1, 0);
  std::vector<Buffer<NodeId>> drawn(bands.count());
  bands.for_each([&](Index band, Index begin, Index end) {
    drawn[band] = draw_band(model, begin, end, csr.offsets.data() + 1 + begin - first);
  });
  csr.allocate_counted();
  bands.for_each([&](Index band, Index begin, Index) {
    const Buffer<NodeId> columns = std::move(drawn[band]);
    std::copy(columns.begin(), columns.end(), csr.columns.data() + csr.offsets[begin - first]);
    std::fill_n(csr.weights.data() + csr.offsets[begin - first], columns.size(), weight);
  });
  return csr;
}

/// The number of edges in the rows.
template <class = void>
Index count_drawn(const EdgeModel& model, Index first, Index last) {
  std::atomic<Index> total = 0;
  RowBands(model, first, last).for_each([&](Index, Index begin, Index end) {
    Index count = 0;
    for_each_edge(model, begin, end, [&](Index, Index) { ++count; });
    total += count;
  });
  return total;
}

/// y = weight·A·x on the `y.rows()` rows from `first` on, whose edges are drawn and never stored.
template <Real T>
void multiply_drawn(const EdgeModel& model, Index first, T weight, const ConstView<T>& x,
                    View<T> y) {
  RowBands(model, first, first + y.rows()).for_each([&](Index, Index begin, Index end) {
    const Index width = x.cols();
    const std::span<T> band(y.data() + (begin - first) * width, (end - begin) * width);
    std::fill(band.begin(), band.end(), T{0});
    for_each_edge(model, begin, end, [&](Index row, Index column) {
      T* const sum = y.data() + (row - first) * width;
      const T* const heard = x.data() + column * width;
      for (Index j = 0; j < width; ++j) {
        sum[j] += heard[j];
      }
    });
    for (T& value : band) {
      value *= weight;
    }
  });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::sample_bit_rows)
GRAPHONET_COMPILE_ONCE(detail::count_drawn)
GRAPHONET_COMPILE(detail::sample_sparse_rows)
GRAPHONET_COMPILE(detail::multiply_drawn)
