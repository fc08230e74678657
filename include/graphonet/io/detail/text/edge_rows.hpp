#pragma once

#include <graphonet/core/threads.hpp>
#include <graphonet/graph/build.hpp>
#include <graphonet/io/detail/text/id_reader.hpp>
#include <graphonet/io/detail/text/pair_columns.hpp>

namespace graphonet::detail {

/// 1 if there is no such column. NetworkX writes a weight as the dictionary {} or {'weight': 0.5}.
template <Real T>
double read_weight(const Table& table, Index column) {
  if (column < 0) {
    return 1;
  }
  if (table[column].starts_with('{')) [[unlikely]] {
    if (table[column] == "{}") {
      return 1;
    }
    if (const std::string_view last = table[table.width() - 1];
        table[column] == "{'weight':" && column + 2 == table.width() && last.ends_with('}')) {
      if (const auto weight = parse<double>(last.substr(0, last.size() - 1))) {
        return *weight;
      }
    }
  }
  return table.number<T>(column);
}

/// `text` as `count` runs of whole lines.
inline std::vector<std::string_view> cut_at_lines(std::string_view text, Index count) {
  std::vector<std::string_view> runs;
  for (; count > 0; --count) {
    const std::size_t end = text.find('\n', text.size() / count);
    runs.push_back(text.substr(0, end == std::string_view::npos ? end : end + 1));
    text.remove_prefix(runs.back().size());
  }
  return runs;
}

/// Fills the start of `edges` with the edges of `table`, and returns how many there are; or −1.
template <Real T>
Index read_plain_run(Table table, const PairColumns& columns, std::span<Edge> edges) {
  const auto [source, target, weight] = columns;
  Index count = 0;
  try {
    while (table.next()) {
      const Edge edge{IdReader::plain(table[source]), IdReader::plain(table[target]),
                      read_weight<T>(table, weight)};
      if (edge.source < 0 || edge.target < 0 || count == std::ssize(edges)) {
        return -1;
      }
      edges[count++] = edge;
    }
  } catch (const Error&) {
    return -1;
  }
  return count;
}

/// Reads the rest of `table` on all threads if it is sound and its ids are plain digits, as those
/// of large files are. Otherwise returns false, and leaves it to a reader that goes line by line.
template <Real T>
bool read_plain_edges(const Table& table, const PairColumns& columns, Buffer<Edge>& edges) {
  const std::string_view text = table.rest();
  // A line end may lie between quotes, where the text cannot be cut.
  if (text.find('"') != std::string_view::npos) {
    return false;
  }
  const Index pieces = piece_count(std::ssize(text));
  const std::vector<std::string_view> runs = cut_at_lines(text, pieces);
  std::vector<Index> starts(pieces + 1);
  parallel_tasks(pieces, [&](Index piece) {
    const std::string_view run = runs[piece];
    const Index lines = std::count(run.begin(), run.end(), '\n') + (run.ends_with('\n') ? 0 : 1);
    starts[piece + 1] = std::min(lines, (std::ssize(run) + 1) / 4);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  edges.resize(starts.back());
  std::vector<Index> counts(pieces);
  parallel_tasks(pieces, [&](Index piece) {
    const auto part = std::span(edges).subspan(starts[piece], starts[piece + 1] - starts[piece]);
    counts[piece] = read_plain_run<T>(table.part(runs[piece]), columns, part);
  });
  Index filled = 0;
  for (Index piece = 0; piece < pieces; ++piece) {
    if (counts[piece] < 0) {
      return false;
    }
    if (filled != starts[piece]) {  // Comments and blank lines have left a gap.
      const auto first = edges.begin() + starts[piece];
      std::copy(first, first + counts[piece], edges.begin() + filled);
    }
    filled += counts[piece];
  }
  edges.resize(filled);
  return true;
}

}  // namespace graphonet::detail
