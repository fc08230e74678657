#pragma once

#include <graphonet/nn/layer_info.hpp>
#include <graphonet/program/detail/refusals.hpp>
#include <optional>
#include <string>
#include <utility>

namespace graphonet::detail {

/// What a layer is like, read from its operations: those of `all` from `first_value` on.
[[gnu::cold]] inline LayerInfo traced_info(const Program& all, std::string type,
                                           Index first_value) {
  LayerInfo info{.type = std::move(type)};
  Index softmaxes = 0;
  for (Index k = first_value; k < all.size(); ++k) {
    const Record& record = all[k];
    const RowSet& rows =
        all.domains[record.map == absent ? record.domain : all.maps[record.map].from];
    std::optional<Convention> graph = record.convention;
    // To put edges in another order, as their features are on entering, is not to use the graph.
    if (rows.is_edges() &&
        (record.map != absent ? record.link != Link::same_edge : record.inputs.empty())) {
      graph = {.unweighted = true, .loops = rows.loops};
    }
    // Of several conventions, one that rewrites the graph says most about the layer.
    if (graph && info.graph.value_or(Convention{}).loops == SelfLoops::as_given &&
        (!info.graph || *graph != Convention{})) {
      info.graph = graph;
    }
    info.needs_whole_graph |= needs_whole_graph(all, record);
    info.edge_dropout = record.kind == "drop_edges" ? record.a : info.edge_dropout;
    if (is_attention(all, k)) {
      info.attention_heads = ++softmaxes == 1 ? record.width : 0;
    }
  }
  return info;
}

}  // namespace graphonet::detail
