#pragma once

#include <graphonet/graph/detail/carry_order.hpp>
#include <graphonet/graph/graph.hpp>
#include <utility>

namespace graphonet::detail {

/// `graph` with the entries for which `keeps(row, entry)` holds, and with all its listed edges.
template <Real T, class Keeps>
Graph<T> filter_entries(const Graph<T>& graph, const Keeps& keeps) {
  const Csr<T>& in = rows(graph);
  const EdgeOrigins before(listing_of(in));
  Csr<T> out;
  Buffer<Origin> origins;
  out.reserve(in.rows(), in.entries());  // Pages that stay untouched cost no memory.
  origins.reserve(in.entries());
  for (Index row = 0; row < in.rows(); ++row) {
    for (Index entry = in.offsets[row]; entry < in.offsets[row + 1]; ++entry) {
      if (keeps(row, entry)) {
        out.push(in.columns[entry], in.weights[entry]);
        origins.push_back(static_cast<Origin>(before.origin(entry)));
      }
    }
    out.end_row();
  }
  carry_through_edit(in, std::move(origins), out);
  return graph_of(std::move(out));
}

}  // namespace graphonet::detail
