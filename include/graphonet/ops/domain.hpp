#pragma once

#include <cstdint>
#include <graphonet/core/domain_kind.hpp>
#include <graphonet/ops/convention.hpp>
#include <string>
#include <utility>

namespace graphonet {

/// What the rows of a value stand for. Values can be joined only on one domain.
struct Domain {
  DomainKind kind = DomainKind::nodes;    ///< See `DomainKind`.
  std::string name{};                     ///< Of a list of pairs, or of another set of nodes.
  SelfLoops loops = SelfLoops::as_given;  ///< Which loops are among the edges.
  std::string source{};                   ///< The name of the nodes that pairs start from.
  std::string target{};                   ///< The name of the nodes that pairs end at.
  Index rows = 0;                         ///< Of a fixed domain.

  /// The bound graph's nodes or, with a name, another set, which is as large as its inputs.
  static Domain nodes(std::string name = {}) { return {.name = std::move(name)}; }
  /// The bound graph's edges.
  static Domain edges(SelfLoops loops = SelfLoops::as_given) {
    return {.kind = DomainKind::edges, .loops = loops};
  }
  /// The graphs of the bound batch.
  static Domain graphs() { return {.kind = DomainKind::graphs}; }
  /// The list of pairs called `name`, from the nodes called `source` to those called `target`. It
  /// serves for links to score, and for edges between two sets of nodes.
  static Domain pairs(std::string name = "pairs", std::string source = {},
                      std::string target = {}) {
    return {.kind = DomainKind::pairs,
            .name = std::move(name),
            .source = std::move(source),
            .target = std::move(target)};
  }

  /// How messages call it, such as "edges" or "nodes 'constraints'".
  std::string text() const {
    switch (kind) {
      case DomainKind::nodes:
        return name.empty() ? "nodes" : detail::text("nodes '", name, "'");
      case DomainKind::edges:
        return loops == SelfLoops::as_given   ? "edges"
               : loops == SelfLoops::added    ? "edges with loops added"
               : loops == SelfLoops::appended ? "edges with loops appended"
                                              : "edges with loops removed";
      case DomainKind::graphs:
        return "graphs";
      case DomainKind::pairs:
        return detail::text("pairs '", name, "'");
      case DomainKind::fixed:
        return detail::text(rows, " fixed row(s)");
      case DomainKind::whole_batch:
        return "whole batch";
      default:
        return "listed edges";
    }
  }

  /// Equal domains have the same rows.
  friend bool operator==(const Domain&, const Domain&) = default;
};

/// Two nodes, as a row of `Domain::pairs`.
struct Pair {
  Index source = 0;  ///< From 0.
  Index target = 0;  ///< From 0.
};

/// How several numbers become one. Of no numbers, each gives 0.
enum class Aggregation : std::uint8_t {
  mean,  ///< Their mean.
  sum,   ///< Their sum.
  max,   ///< The largest. Those that tie share the gradient equally.
  min,   ///< The smallest, alike.
};

}  // namespace graphonet
