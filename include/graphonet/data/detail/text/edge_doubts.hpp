#pragma once

#include <algorithm>
#include <graphonet/data/dataset.hpp>
#include <string>
#include <vector>

// Tables that would pass for an edge list, but may be something else.
namespace graphonet::detail {

/// Among text ids, only its use elsewhere tells a first edge from a header.
template <Real T>
void question_first_row(const Table& table, Index source, Index target, const GraphFile<T>& file,
                        Notes& notes) {
  if (!table.names().empty()) {
    for (const Index column : {source, target}) {
      require(!file.ids.find(table.names()[column]), "the first row looks like a header, but ",
              shown(table.names()[column]),
              " is also an id below it; remove any repeated header, or set the option `header`");
    }
    return;
  }
  const Edge& first = file.edges[0];
  const auto touches_first = [&](const Edge& edge) {
    return std::min(edge.source, edge.target) <= std::max(first.source, first.target);
  };
  if (file.ids.number(0) || file.edges.size() == 1 ||
      std::any_of(file.edges.begin() + 1, file.edges.end(), touches_first)) {
    return;
  }
  const std::string a = file.ids[first.source];
  const std::string b = file.ids[first.target];
  const auto alike = [](const std::string& x, const std::string& y) {
    return x.size() > 3 && y.starts_with(x.substr(0, 3));
  };
  const auto is_name = [&](Role role) {
    return a.size() > 1 && b.size() > 1 && (names_role(a, role) || names_role(b, role));
  };
  // As with "gene_a,gene_b" above "BRCA1,TP53", or a title of two words above a blank line.
  const bool suspect = !alike(a, file.ids[file.edges[1].source]) &&
                       (alike(a, b) || table.sample()[1].follows_blank || is_name(Role::source) ||
                        is_name(Role::target) || is_name(Role::user) || is_name(Role::id));
  const std::string doubt = text("line ", table.sample()[0].line, " joins ", shown(a), " and ",
                                 shown(b), ", which no other edge names");
  require(!suspect, doubt, ", and may be a header or an edge; set the option `header`");
  notes.push_back(doubt + "; if it is a header, set the option `header`");
}

/// pandas heads unnamed columns 0, 1, 2, which is also an edge of weight 2.
inline void note_numbered_header(const Table& table, Notes& notes) {
  const std::vector<SampleRow>& rows = table.sample();
  const auto has_fraction = [](const SampleRow& row) {
    return row.filled > 2 && !parse<Index>(row.fields[2]);
  };
  if (table.names().empty() && rows[0].fields == std::vector<std::string>{"0", "1", "2"} &&
      std::any_of(rows.begin(), rows.end(), has_fraction)) {
    notes.push_back(text("line ", rows[0].line,
                         " is read as an edge from 0 to 1 of weight 2; if it numbers the columns, "
                         "set the option `header`"));
  }
}

/// Throws if the first row may give the counts of nodes and edges: as "NODES EDGES", as Matrix
/// Market's "NODES NODES EDGES", or as METIS does above a line for each node.
template <Real T>
void question_counts(const Table& table, const GraphFile<T>& file) {
  const SampleRow& first = table.sample()[0];
  const Index rest = std::ssize(file.edges) - 1;
  if (!table.names().empty() || rest < 3 || !file.ids.number(0) || first.filled > 3) {
    return;
  }
  const Index nodes = parse<Index>(first.fields[0]).value_or(-1);
  const bool is_square = first.filled == 3 && first.fields[1] == first.fields[0];
  const auto gives = [&](Index field, Index count) {
    return first.fields[field] == std::to_string(count);
  };
  const auto is_within = [&](const Edge& edge) {
    return file.ids.number(std::max(edge.source, edge.target)) <= nodes;
  };
  const bool counts = gives(1, rest) || (is_square && gives(2, rest)) ||
                      (nodes == rest && gives(1, rest * first.filled / 2));
  require(!counts || !std::all_of(file.edges.begin() + 1, file.edges.end(), is_within), "line ",
          first.line,
          " may be an edge, or give the counts of nodes and edges; set the option `header` to true "
          "to skip it, or `header` to false to keep it. If each line lists a node's neighbours, as "
          "in METIS, save an edge list");
}

/// Throws if the table is square, and more likely an adjacency matrix than a few edges.
inline void question_square(const Table& table) {
  const std::vector<SampleRow>& rows = table.sample();
  const std::vector<std::string>& names = table.names();
  const Index width = table.width();
  const auto has_only = [&](Index limit) {
    return std::ranges::all_of(rows, [&](const SampleRow& row) {
      return all_numeric(row) &&
             std::all_of(row.fields.begin(), row.fields.begin() + row.filled,
                         [&](const std::string& cell) {
                           return parse<double>(cell).value_or(0) <= static_cast<double>(limit);
                         });
    });
  };
  const bool is_square = std::ssize(rows) == width || (width > 60 && rows.size() > 3);
  const bool is_bare = names.empty() && is_square && width >= 3 && has_only(width == 3 ? 1 : 999);
  bool is_headed = !names.empty() && width > 3 && (std::ssize(rows) == width - 1 || width > 60);
  for (Index row = 0; is_headed && row < std::min(std::ssize(rows), width - 1); ++row) {
    is_headed = rows[row].fields[0] == names[row + 1];
  }
  require(!table.chosen().empty() || !(is_bare || is_headed),
          "it may be an adjacency matrix, which cannot be read as text; save it as NPY or Matrix "
          "Market "
          "(numpy.save, scipy.io.mmwrite) or, if its rows are edges, set the option `columns`");
}

}  // namespace graphonet::detail
