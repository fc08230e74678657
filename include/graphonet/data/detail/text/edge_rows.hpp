#pragma once

#include <graphonet/core/threads.hpp>
#include <graphonet/data/detail/text/id_reader.hpp>
#include <graphonet/data/detail/text/pair_columns.hpp>
#include <graphonet/graph/build.hpp>
#include <numeric>

namespace graphonet::detail {

/// The entry 'weight' of a dictionary that NetworkX wrote, or 1 if it has none.
[[gnu::noinline]] inline double dictionary_weight(const Table& table, Index column) {
  constexpr std::string_view key = "'weight':";
  std::string_view entry = table[column];
  const std::size_t at = entry.find(key);
  if (at == std::string_view::npos) {
    return 1;
  }
  entry.remove_prefix(at + key.size());
  entry = entry.substr(0, entry.find_first_of(",})"));
  const auto weight =
      parse<double>(trimmed(entry.substr(entry.find('(') + 1)));  // As in np.float64(2.0).
  if (!weight || !is_finite(*weight)) {
    table.refuse_number(column);
  }
  return *weight;
}

/// 1 if there is no such column.
template <Real T>
double read_weight(const Table& table, Index column) {
  if (column < 0) {
    return 1;
  }
  const bool is_dictionary = table[column].starts_with('{') && table[column].ends_with('}');
  return is_dictionary ? dictionary_weight(table, column) : table.number<T>(column);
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
