#pragma once

#include <cstdint>
#include <graphonet/core/domain_kind.hpp>
#include <graphonet/core/error.hpp>
#include <graphonet/program/convention.hpp>
#include <string>
#include <utility>

namespace graphonet {

/// What the rows of a value stand for. Values can be joined only on one domain.
struct Domain {
  DomainKind kind = DomainKind::nodes;  ///< See `DomainKind`.
  std::string name{};                   ///< Of a relation, a list of pairs or another set of nodes.
  SelfLoops loops = SelfLoops::as_given;  ///< Which loops are among the edges.
  std::string source{};                   ///< The name of the nodes that the rows start from.
  std::string target{};                   ///< The name of the nodes that the rows end at.
  Index rows = 0;                         ///< Of a fixed domain.

  /// The bound graph's nodes or, with a name, another set, which is as large as its inputs.
  static Domain nodes(std::string name = {}) { return {.name = std::move(name)}; }
  /// The bound graph's edges.
  static Domain edges(SelfLoops loops = SelfLoops::as_given) {
    return {.kind = DomainKind::edges, .loops = loops};
  }
  /// The edges of the `Relation` called `name`, from the nodes called `source` to those called
  /// `target`. Without names, those are the bound graph's nodes.
  static Domain relation(std::string name, std::string source = {}, std::string target = {}) {
    return {.kind = DomainKind::edges,
            .name = std::move(name),
            .source = std::move(source),
            .target = std::move(target)};
  }
  /// The graphs of the bound batch.
  static Domain graphs() { return {.kind = DomainKind::graphs}; }
  /// The list of pairs called `name`, from the nodes called `source` to those called `target`. It
  /// serves for links to score.
  static Domain pairs(std::string name = "pairs", std::string source = {},
                      std::string target = {}) {
    return {.kind = DomainKind::pairs,
            .name = std::move(name),
            .source = std::move(source),
            .target = std::move(target)};
  }

  /// How messages call it, such as "edges" or "nodes 'constraints'".
  std::string text() const {
    const std::string called = name.empty() ? "" : detail::text(" '", name, "'");
    switch (kind) {
      case DomainKind::nodes:
        return "nodes" + called;
      case DomainKind::edges:
        return detail::text("edges", called,
                            loops == SelfLoops::as_given   ? ""
                            : loops == SelfLoops::added    ? " with loops added"
                            : loops == SelfLoops::appended ? " with loops appended"
                                                           : " with loops removed");
      case DomainKind::graphs:
        return "graphs";
      case DomainKind::pairs:
        return "pairs" + called;
      case DomainKind::fixed:
        return detail::text(rows, " fixed row(s)");
      case DomainKind::whole_batch:
        return "whole batch";
      default:
        return "listed edges" + called;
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
