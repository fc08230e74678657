#pragma once

#include <algorithm>
#include <graphonet/program/detail/lists.hpp>
#include <graphonet/program/detail/record.hpp>
#include <string>
#include <string_view>
#include <vector>

// A model as plain data. It has no scalar type and nothing to call, so ordinary functions can
// compare, save, differentiate and rewrite it.
namespace graphonet::detail {

inline Domain fixed_rows(Index rows) { return {.kind = DomainKind::fixed, .rows = rows}; }

/// The same `edges`, in the order of their user's list.
inline Domain as_listed(Domain edges) {
  edges.kind = DomainKind::listed_edges;
  edges.loops = SelfLoops::as_given;
  return edges;
}

/// The same `edges`, in the order in which they are stored, and with those `loops`.
inline Domain as_stored(Domain edges, SelfLoops loops = SelfLoops::as_given) {
  edges.kind = DomainKind::edges;
  edges.loops = loops;
  return edges;
}

/// A domain, or its first rows: see `rewrites/trim.hpp`.
struct RowSet : Domain {
  Index level = unlimited;
  Index whole = 0;  ///< The number of the same domain with all its rows.

  bool is_edges() const { return kind == DomainKind::edges; }
  bool is_relation() const {
    return !name.empty() && (is_edges() || kind == DomainKind::listed_edges);
  }
  bool has_ends() const { return is_edges() || kind == DomainKind::pairs; }
};

/// A link between two of a program's domains.
struct MapKey {
  Link link = Link::source;
  Index from = absent;
  Index to = absent;
  Index thinning = absent;  ///< An edge that this has dropped is linked to no row.
  friend bool operator==(const MapKey&, const MapKey&) = default;
};

/// One `DropEdge`.
struct Thinning {
  double rate = 0;
  KeyStream stream;
};

/// What the records of a program refer to by number. Rewrites only add to these lists, so all
/// programs that come from one can share them.
struct Layout {
  std::vector<RowSet> domains{RowSet{}};  ///< The first is that of the graph's own nodes.
  std::vector<MapKey> maps;
  std::vector<Thinning> thinnings;

  /// The number of the first domain of that kind and name, or `absent`.
  Index find_domain(DomainKind kind, std::string_view name = {}) const {
    for (Index k = 0; k < std::ssize(domains); ++k) {
      if (domains[k].kind == kind && domains[k].name == name) {
        return k;
      }
    }
    return absent;
  }
  bool uses(DomainKind kind) const { return find_domain(kind) != absent; }

  /// The number of `rows`, which is added if it is new. Throws if it makes no sense.
  [[gnu::cold]] Index domain(const Domain& rows) {
    for (Index k = 0; k < std::ssize(domains); ++k) {
      if (domains[k].rows == rows.rows && static_cast<const Domain&>(domains[k]) == rows) {
        return k;
      }
    }
    require_sound(rows);
    if (rows.kind == DomainKind::edges || rows.kind == DomainKind::listed_edges) {
      domain(Domain::nodes(rows.source));  // A relation gives the sizes of its sets.
      domain(Domain::nodes(rows.target));
    }
    domains.push_back({rows, unlimited, std::ssize(domains)});
    return domains.back().whole;
  }

  /// The number of the first rows of the domain `number`, as far as `level`.
  [[gnu::cold]] Index at_level(Index number, Index level) {
    for (Index k = 0; k < std::ssize(domains); ++k) {
      if (domains[k].whole == domains[number].whole && domains[k].level == level) {
        return k;
      }
    }
    domains.push_back(domains[number]);
    domains.back().level = level;
    return std::ssize(domains) - 1;
  }

 private:
  [[gnu::cold]] void require_sound(const Domain& rows) const {
    const bool are_pairs = rows.kind == DomainKind::pairs;
    const bool are_edges = rows.kind == DomainKind::edges || rows.kind == DomainKind::listed_edges;
    const bool has_sets = are_pairs || (are_edges && !rows.name.empty());
    const bool has_name =
        has_sets || rows.kind == DomainKind::nodes || rows.kind == DomainKind::stored_entries;
    if ((!has_name && !rows.name.empty()) ||
        (!has_sets && !(rows.source.empty() && rows.target.empty())) ||
        (rows.loops != SelfLoops::as_given && rows.kind != DomainKind::edges) ||
        (rows.rows != 0 && rows.kind != DomainKind::fixed)) {
      fail("a Domain of ", rows.text(), " has fields that belong to another kind");
    }
    if (rows.loops != SelfLoops::as_given && rows.source != rows.target) {
      fail("the ", rows.text(), " join two sets of nodes, and so have no loops");
    }
    for (const std::string* const set : {&rows.source, &rows.target}) {
      if (are_pairs && find_domain(DomainKind::nodes, *set) == absent) {
        fail("the nodes '", *set, "' need an input first, which gives their number");
      }
    }
    for (const RowSet& known : domains) {
      const bool is_alike = are_pairs ? known.kind == rows.kind
                                      : known.is_edges() || known.kind == DomainKind::listed_edges;
      if (has_sets && is_alike && known.name == rows.name &&
          (known.source != rows.source || known.target != rows.target)) {
        fail("the ", rows.text(), " already join other sets of nodes");
      }
    }
  }
};

/// A list of records, each of which reads earlier ones. A value is a place in that list.
struct Program : Layout {
  std::vector<Record> records;
  std::vector<Index> exits;  ///< The values that it is run for. Some may be `absent`.

  Index size() const { return std::ssize(records); }
  const Record& operator[](Index value) const { return records[value]; }
  const RowSet& domain_of(Index value) const { return domains[records[value].domain]; }
  bool is_fixed(Index value) const { return domain_of(value).kind == DomainKind::fixed; }
  /// Whether `value` is one fixed row, which can stand for all rows.
  bool is_row(Index value) const { return domain_of(value).rows == 1; }
  /// Whether `record` puts an input on the edges in the order in which they are stored. Each layer
  /// that asks for the input does that anew.
  bool orders_edge_input(const Record& record) const {
    return record.reach == Reach::linked &&
           domain_of(record.inputs[0]).kind == DomainKind::listed_edges;
  }
  /// Whether `value` is `start`, or is computed from it.
  [[gnu::cold]] bool depends(Index value, Index start) const {
    std::vector<bool> follows(size());
    follows[start] = true;
    for (Index k = start + 1; k <= value; ++k) {
      follows[k] = std::ranges::any_of(
          records[k].inputs, [&](Index input) { return static_cast<bool>(follows[input]); });
    }
    return follows[value];
  }
  /// As messages give it.
  [[gnu::cold]] std::string shape_of(Index value) const {
    return text(records[value].width, " features on the ", domain_of(value).text());
  }
};

/// An input or a further output.
struct NamedValue {
  std::string name;
  Index value = absent;
  Index layer = 0;     ///< That named it.
  std::string role{};  ///< "input" or "edge_features", if such an input has a name of its own.
};

inline Index find_name(const std::vector<NamedValue>& values, std::string_view name) {
  for (Index k = 0; k < std::ssize(values); ++k) {
    if (values[k].name == name || (values[k].role == name && !name.empty())) {
      return k;
    }
  }
  return absent;
}

/// Where a layer lies in a program.
struct LayerSpan {
  std::string type;
  Index first = 0;  ///< Its values are those from this one up to the next layer's first.
  Index output = 0;
  Index edge_features = absent;  ///< Those that the next layer will see.
  Index second_input = absent;   ///< The layer whose input it reads beside its own.
  Index draws = 0;               ///< How many of its operations do.
};

/// A program as the layers of a model wrote it.
struct Network : Program {
  std::vector<NamedValue> inputs;   ///< The first is the model's own.
  std::vector<NamedValue> outputs;  ///< Beside the last layer's.
  std::vector<LayerSpan> layers;

  /// The value that enters `layer`; for the number of layers, the one that leaves the last.
  Index input_of(Index layer) const { return layer == 0 ? 0 : layers[layer - 1].output; }
  Index output() const { return input_of(std::ssize(layers)); }
  Index end_of(Index layer) const {
    return layer + 1 < std::ssize(layers) ? layers[layer + 1].first : size();
  }
  [[gnu::cold]] std::string layer_name(Index layer) const {
    return text("layer ", layer, ", ", layers[layer].type);
  }
};

}  // namespace graphonet::detail
