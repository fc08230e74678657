#pragma once

#include <cstdint>
#include <graphonet/ops/domain.hpp>
#include <limits>
#include <optional>
#include <span>
#include <string>

// What an operation says of itself when it is added to a program.
namespace graphonet::detail {

inline constexpr Index absent = -1;
inline constexpr Index all_inputs = std::numeric_limits<Index>::max();

inline Domain fixed_rows(Index rows) { return {.kind = DomainKind::fixed, .rows = rows}; }
inline Domain listed_edges() { return {.kind = DomainKind::listed_edges}; }

inline bool is_well_formed(const Domain& domain) {
  const DomainKind kind = domain.kind;
  return (domain.name.empty() || kind == DomainKind::nodes || kind == DomainKind::pairs) &&
         (domain.loops == SelfLoops::as_given || kind == DomainKind::edges) &&
         ((domain.source.empty() && domain.target.empty()) || kind == DomainKind::pairs) &&
         (domain.rows == 0 || kind == DomainKind::fixed);
}

struct Shape {
  Domain domain;
  Index width = 0;
  bool is_statistic = false;  ///< The value is a parameter that is not trained.

  bool is_row() const { return domain == fixed_rows(1); }
  std::string text() const { return detail::text(width, " features on the ", domain.text()); }
};

using Shapes = std::span<const Shape>;

/// Which row of another domain belongs to each row of one.
enum class Relation : std::uint8_t {
  source,     ///< Of an edge or pair.
  target,     ///< Of an edge or pair.
  graph,      ///< That holds a node, or the target of an edge or pair.
  same_edge,  ///< In another list of the graph's edges, if it is there.
  loop,       ///< The node of an edge that is a loop; of appended loops, only the new one.
  last_loop,  ///< Of a node, among the given edges.
  whole,      ///< The one row that stands for the whole batch.
};

/// A relation between two domains.
struct Link {
  Relation relation = Relation::source;
  Domain from;
  Domain to;
  bool skips_dropped = false;  ///< An edge that `DropEdge` has dropped belongs to no row.
};

/// What the memory plan, the rewrites and the refusals need to know of an operation.
struct Traits {
  Index inputs_read = 0;      ///< The backward rule reads so many of the first inputs,
  bool reads_output = false;  ///< and perhaps the output.
  /// The output may overwrite an input of its shape from this one on, and so may their gradients.
  Index overwrites_from = all_inputs;
  Index overwrites_until = all_inputs;
  /// Inputs from this one on are read through `Step::rows`, so a gather of them need not be stored.
  Index gathers_from = all_inputs;
  bool keeps_zeros = false;  ///< It can run on the stored entries of a sparse input, as one column.
  bool draws = false;        ///< It uses `Step::key`.
  /// Each row of the output depends on the same row of the inputs alone, and nothing is saved for
  /// the backward rule. It can then run on any block of rows, as part of a `RowChain`.
  bool by_rows = false;
  bool needs_whole_graph = false;
  bool is_opaque = false;     ///< It is hand-written, and has not said which rows it combines.
  bool one_hop = false;       ///< As in `LayerInfo`.
  bool is_attention = false;  ///< Its columns are the weights of heads, which sum to 1 at a node.
  std::optional<Convention> graph{};  ///< How `Step::graph` reads the graph.
  /// If set, inputs 1 and 2 are a running mean and variance, which move by this share of the way.
  std::optional<double> momentum{};
  std::optional<double> edge_dropout{};  ///< As in `LayerInfo`.
};

struct Signature {
  Domain domain;
  Index width = 0;
  Traits traits{};
  std::optional<Link> link{};  ///< What `Step::map` gives.
};

inline void require_inputs(Shapes inputs, Index least, Index most) {
  require(std::ssize(inputs) >= least && std::ssize(inputs) <= most, "it cannot take ",
          inputs.size(), " inputs");
}

/// Throws, naming both sides, unless `fits`.
inline void require_fit(bool fits, const Shape& a, const Shape& b) {
  if (!fits) {
    fail("it cannot join ", a.text(), " with ", b.text());
  }
}

inline void require_heads(const Shape& x, Index heads) {
  require(heads >= 1 && x.width % heads == 0, "it cannot divide ", x.width, " features among ",
          heads, " heads");
}

/// The link from the rows of `from` by `relation`. Throws if they have no such relation.
[[gnu::cold]] inline Link link_from(const Domain& from, Relation relation, bool skips_dropped) {
  const bool is_edges = from.kind == DomainKind::edges;
  Domain to;
  switch (relation) {
    case Relation::source:
    case Relation::target:
      require(is_edges || from.kind == DomainKind::pairs, "it needs edges or pairs, not the ",
              from.text());
      to = Domain::nodes(relation == Relation::source ? from.source : from.target);
      break;
    case Relation::graph:
      require(is_edges || from == Domain::nodes() ||
                  (from.kind == DomainKind::pairs && from.target.empty()),
              "the ", from.text(), " belong to no graph of a batch");
      to = Domain::graphs();
      break;
    case Relation::same_edge:
      require(is_edges || from == listed_edges(), "it needs edges, not the ", from.text());
      to = from == Domain::edges() ? listed_edges() : Domain::edges();
      break;
    case Relation::loop:
      require(is_edges, "it needs edges, not the ", from.text());
      break;
    case Relation::last_loop:
      require(from == Domain::nodes(), "it needs the nodes, not the ", from.text());
      to = Domain::edges();
      break;
    case Relation::whole:
      require(from.kind != DomainKind::fixed, "it cannot take ", from.text());
      to = {.kind = DomainKind::whole_batch};
      break;
  }
  return {relation, from, to, skips_dropped && is_edges};
}

}  // namespace graphonet::detail
