#pragma once

#include <graphonet/data/detail/text/tokenizer.hpp>
#include <graphonet/data/ids.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet::detail {

/// What the comments above an edge list declare.
struct EdgeListPreface {
  std::optional<Ids> ids;  ///< From "# graphonet nodes COUNT from FIRST" or "# graphonet node ID".
  bool is_csv = false;     ///< Those lines are "# graphonet node,ID".
  std::optional<Index> count;  ///< From SNAP's "# Nodes: COUNT".
  bool is_undirected = false;  ///< By KONECT's "% sym" or "% bip", or SNAP's "# Undirected graph".
  /// After "% bip": how many nodes the first column numbers, or 0 if the next line does not say.
  std::optional<Index> left_nodes;

  explicit EdgeListPreface(std::string_view bytes) {
    constexpr std::string_view csv_node = " graphonet node,";
    Tokenizer tokens(plain_text(bytes), " ");
    tokens.next();
    std::vector<std::string> names;
    for (const std::string_view comment : tokens.preface()) {
      const std::vector<std::string> words = words_of(comment);
      if (comment.starts_with(csv_node)) {
        Tokenizer cell(comment.substr(csv_node.size()), ",");
        require(cell.next(), "the comment '# graphonet node,ID' needs an id");
        names.emplace_back(cell.fields()[0]);
        is_csv = true;
      } else if (words.size() >= 2 && words[0] == "Nodes:") {
        count = parse<Index>(words[1]);
      } else if (words.size() == 3 && words[0] == "graphonet" && words[1] == "node") {
        names.push_back(words[2]);
      } else if (words.size() == 5 && words[0] == "graphonet" && words[1] == "nodes") {
        const auto nodes = parse<Index>(words[2]);
        const auto first = parse<Index>(words[4]);
        require(nodes && first,
                "the comment '# graphonet nodes COUNT from FIRST' needs two whole numbers");
        ids = Ids::counting(*nodes, *first);
      } else {
        read_direction(words);
      }
    }
    if (!names.empty()) {
      ids = Ids::names(std::move(names));
    }
  }

 private:
  void read_direction(const std::vector<std::string>& words) {
    const std::string first = words.empty() ? "" : lower_case(words[0]);
    if (words.size() <= 3 && is_one_of(first, {"sym", "bip"})) {
      is_undirected = true;
      left_nodes = first == "bip" ? std::optional<Index>(0) : std::nullopt;
    } else if (words.size() == 3 && left_nodes == 0) {
      left_nodes = parse<int>(words[1]).value_or(0);
    } else if (words.size() > 1 && first == "undirected" &&
               lower_case(words[1]).starts_with("graph")) {
      is_undirected = true;
    }
  }
};

}  // namespace graphonet::detail
