#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/core/error.hpp>
#include <graphonet/core/threads.hpp>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

namespace graphonet::detail {

/// Node numbers are stored in 32 bits, which saves a third of a sparse shift's index traffic.
using NodeId = std::int32_t;

inline void require_node_count(Index nodes) {
  constexpr Index most = std::numeric_limits<NodeId>::max();
  require(nodes >= 0 && nodes <= most, "the node count is ", nodes, "; it must lie in 0 to ", most);
}

inline void require_node(Index node, Index nodes) {
  require(node >= 0 && node < nodes, "there is no node ", node, " in a graph of ", nodes);
}

class EdgeOrder;

/// Which graph of a batch each node belongs to. A graph may have no nodes, and in a subgraph the
/// nodes of one graph need not be side by side.
struct GraphMembers {
  Index count = 0;
  std::vector<Index> graph_of_node{};
};

/// Compressed rows. Row i holds entries offsets[i] to offsets[i + 1] − 1, in order of column.
/// Refilling one reuses its memory.
template <Real T>
struct Csr {
  Buffer<std::int64_t> offsets{0};
  Buffer<NodeId> columns;
  Buffer<T> weights;
  /// How the entries stand to the edges that the user listed. Null if they are the same.
  std::shared_ptr<const EdgeOrder> order{};
  /// Null unless this is a batch of graphs.
  std::shared_ptr<const GraphMembers> members{};
  /// Null unless the rows are samples: how many entries each of a row's stands for, loops apart.
  std::shared_ptr<const Buffer<T>> stands_for{};

  // A move leaves no offsets behind.
  Index rows() const { return offsets.empty() ? 0 : std::ssize(offsets) - 1; }
  Index entries() const { return offsets.empty() ? 0 : offsets.back(); }

  /// The part of `columns` or `weights` that belongs to `node`. Throws if there is no such node.
  template <class Value>
  std::span<const Value> part_of(const Buffer<Value>& values, Index node) const {
    require_node(node, rows());
    return {values.data() + offsets[node], values.data() + offsets[node + 1]};
  }

  /// Whatever refills the rows calls this, since they describe what they held before.
  [[gnu::noinline]] void forget_order_and_members() {
    order.reset();
    members.reset();
    stands_for.reset();
  }
  [[gnu::noinline]] void clear() {
    forget_order_and_members();
    offsets.assign(1, 0);
    columns.clear();
    weights.clear();
  }
  [[gnu::noinline]] void reserve(Index row_count, Index entry_count) {
    offsets.reserve(row_count + 1);
    columns.reserve(entry_count);
    weights.reserve(entry_count);
  }
  void push(Index column, T weight) {
    columns.push_back(static_cast<NodeId>(column));
    weights.push_back(weight);
  }
  void end_row() { offsets.push_back(std::ssize(columns)); }

  /// Turns a count for each row, at offsets[row + 1], into offsets, and makes room for the entries.
  [[gnu::noinline]] void allocate_counted() {
    forget_order_and_members();
    offsets[0] = 0;
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    columns.resize(entries());
    weights.resize(entries());
  }

  /// Calls `visit(row, entry)` for every entry, in order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index row = 0; row < rows(); ++row) {
      for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
        visit(row, entry);
      }
    }
  }

  /// Compares the matrices alone.
  friend bool operator==(const Csr& a, const Csr& b) {
    return a.offsets == b.offsets && a.columns == b.columns && a.weights == b.weights;
  }
};

/// Fills `out` by counting sort. `list(put)` must call `put(row, column, weight)` for each entry,
/// alike both times that it is called; entries of a row keep their order.
template <Real T, class List>
void fill_by_rows(Csr<T>& out, Index rows, const List& list) {
  out.offsets.assign(rows + 1, 0);
  list([&](Index row, Index, T) { ++out.offsets[row + 1]; });
  out.allocate_counted();
  list([&](Index row, Index column, T weight) {
    const Index place = out.offsets[row]++;
    out.columns[place] = static_cast<NodeId>(column);
    out.weights[place] = weight;
  });
  std::shift_right(out.offsets.begin(), out.offsets.end(), 1);
  out.offsets[0] = 0;
}

/// out = inᵀ, for a matrix of `column_count` columns. Parallel entries keep their order.
template <Real T>
void transpose(const Csr<T>& in, Index column_count, Csr<T>& out) {
  fill_by_rows(out, column_count, [&](const auto& put) {
    in.for_each([&](Index row, Index entry) { put(in.columns[entry], row, in.weights[entry]); });
  });
}

/// Puts each row in order of column, in linear time. Parallel entries keep their order.
template <Real T>
void sort_rows(Csr<T>& csr, Index column_count) {
  Csr<T> transposed;
  transpose(csr, column_count, transposed);
  transpose(transposed, csr.rows(), csr);
}

/// The stored entries of an Eigen sparse expression of any layout and scalar.
template <Real T, class Derived>
void copy_sparse(const Eigen::SparseMatrixBase<Derived>& matrix, Csr<T>& out) {
  const auto& plain = matrix.derived().eval();
  using Plain = std::remove_cvref_t<decltype(plain)>;
  require_node_count(std::max(plain.rows(), plain.cols()));
  fill_by_rows(out, plain.rows(), [&](const auto& put) {
    for (Index outer = 0; outer < plain.outerSize(); ++outer) {
      for (typename Plain::InnerIterator it(plain, outer); it; ++it) {
        put(it.row(), it.col(), static_cast<T>(it.value()));
      }
    }
  });
  // Eigen leaves a row out of order after some operations, such as a symmetric permutation.
  const auto columns = out.columns.begin();
  for (Index row = 0; row < out.rows(); ++row) {
    if (!std::is_sorted(columns + out.offsets[row], columns + out.offsets[row + 1])) {
      sort_rows(out, plain.cols());
      return;
    }
  }
}

/// The same matrix in Eigen's type, with parallel entries summed.
template <Real T>
SparseMatrix<T> to_eigen(const Csr<T>& csr, Index column_count) {
  SparseMatrix<T> matrix(csr.rows(), column_count);
  matrix.reserve(csr.entries());
  for (Index row = 0; row < csr.rows(); ++row) {
    matrix.startVec(row);
    T* last = nullptr;
    for (Index entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
      if (last == nullptr || csr.columns[entry] != csr.columns[entry - 1]) {
        last = &matrix.insertBack(row, csr.columns[entry]);
      }
      *last += csr.weights[entry];
    }
  }
  matrix.finalize();
  return matrix;
}

/// Calls `body(begin, end)` on ranges of rows with about equally many entries, so that the hubs of
/// a power-law graph do not all fall to one thread. They cover the first `rows`, or all.
template <Real T, class Body>
void parallel_rows(const Csr<T>& csr, Index work_per_entry, const Body& body, Index rows = -1) {
  rows = rows < 0 ? csr.rows() : rows;
  const Index total = rows > 0 ? csr.offsets[rows] + rows : 0;
  const Index pieces = piece_count(total * work_per_entry);
  const auto boundary = [&](Index piece) -> Index {
    const std::int64_t* first = csr.offsets.data();
    return std::partition_point(first, first + rows,
                                [&](const std::int64_t& offset) {
                                  return offset + (&offset - first) < total * piece / pieces;
                                }) -
           first;
  };
  parallel_tasks(pieces, [&](Index piece) { body(boundary(piece), boundary(piece + 1)); });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::transpose)
GRAPHONET_COMPILE(detail::sort_rows)
GRAPHONET_COMPILE(detail::to_eigen)
