#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <graphonet/data/dataset.hpp>
#include <graphonet/data/detail/text/pair_columns.hpp>
#include <graphonet/data/detail/text/times.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

// What an edge list says of the kinds of its nodes and of its edges.
namespace graphonet::detail {

/// Whether the file is called as one of MovieLens's tables of ratings is, perhaps gzipped.
inline bool is_named_as_ratings(const std::filesystem::path& path) {
  std::filesystem::path name = lower_case(path.filename().string());
  name = name.extension() == ".gz" ? name.stem() : name;
  const bool is_split = name.stem().string().size() == 2 && name.string()[0] == 'u' &&
                        is_one_of(name.extension().string(), {".base", ".test"});
  return is_split || is_one_of(name.string(), {"u.data", "ratings.dat"});
}

/// Whether the first rows of a table without a header hold two ids, up to five stars and a time.
inline bool looks_like_ratings(const Table& table) {
  const auto has_stars = [](const SampleRow& row) {
    return row.filled == 4 && is_within(parse<double>(row.fields[2]).value_or(0), 0.5, 5);
  };
  return table.names().empty() && table.width() == 4 &&
         std::ranges::all_of(table.sample(), has_stars) && holds_times(table, 3);
}

/// The column of the edges' types: the one that the options name, or that is so headed, or the one
/// of text in bare triples.
inline std::optional<Index> find_relation(const Table& table, const DatasetOptions& options) {
  if (!options.relation.empty()) {
    const std::optional<Index> number =
        table.names().empty() ? parse<Index>(options.relation) : std::nullopt;
    require(number.value_or(0) >= 0 && number.value_or(0) < table.width(),
            "the option `relation` asks for column ", options.relation, ", but they run from 0 to ",
            table.width() - 1);
    return number ? *number : table.headed({options.relation})[0];
  }
  const std::vector<std::string>& names = table.names();
  if (table.width() < 3 || !table.chosen().empty()) {
    return std::nullopt;
  }
  if (!names.empty()) {
    const std::optional<Index> named = table.named(Role::relation);
    const auto is_fraction = [&](const SampleRow& row) {
      return *named < row.filled && looks_numeric(row.fields[*named]) &&
             !parse_whole(row.fields[*named]);
    };
    if (named && std::ranges::any_of(table.sample(),
                                     is_fraction)) {  // As the strength of an interaction is.
      return std::nullopt;
    }
    const auto ends = find_triple(std::span(names).first(3));
    return !named && ends && ends->first + ends->second == 2 ? 1 : named;
  }
  const auto cells_of = [&](Index column) {
    std::set<std::string> cells;
    for (const SampleRow& row : table.sample()) {
      cells.insert(column < row.filled ? row.fields[column] : "");
    }
    return cells;
  };
  const std::set<std::string> heads = cells_of(0);
  const std::set<std::string> types = cells_of(1);
  const std::set<std::string> tails = cells_of(2);
  const auto is_no_id = [](const std::string& cell) {
    return cell.empty() || cell.starts_with('{') ||
           is_one_of(lower_case(cell), {"true", "false"}) || parse_time(cell) ||
           (looks_numeric(cell) && !parse_whole(cell));
  };
  // Between numbers, as in "1 pp 2", a few words are types, and many are ids before a weight.
  const bool are_few = table.is_numeric(2) ? table.is_numeric(0) && 4 * types.size() <= tails.size()
                                           : types.size() <= tails.size();
  const bool are_triples =
      table.width() == 3 && !table.is_numeric(1) && are_few &&
      std::ranges::none_of(tails, is_no_id) &&
      std::ranges::none_of(types, [&](const std::string& type) { return heads.contains(type); });
  return are_triples ? std::optional<Index>(1) : std::nullopt;
}

/// The ends that the headings of a triple or of a user and an item point to, or else the first two
/// columns beside the `relation`. Then comes any weight. None if the usual rules are to find them.
inline std::vector<Index> ends_by_kind(const Table& table, std::optional<Index> relation) {
  const std::vector<std::string>& names = table.names();
  std::vector<Index> ends;
  const auto take = [&](std::optional<Index> source, std::optional<Index> target) {
    ends = ends.empty() && source && target ? std::vector{*source, *target} : ends;
  };
  take(table.named(Role::source), table.named(Role::target));
  if (!ends.empty() && !relation) {
    return {};
  }
  take(table.named(Role::user), table.named(Role::item));
  // Without types, "tail,head" is an arc as graph theory names it, which runs as it is listed.
  if (const auto triple = find_triple(names);
      triple && (relation || (table.width() == 2 && triple->first == 0))) {
    take(triple->first, triple->second);
  }
  std::vector<Index> others;
  for (Index column = 0; column < table.width(); ++column) {
    others.insert(others.end(),
                  column == relation || (!names.empty() && is_unnamed(names[column])) ? 0 : 1,
                  column);
  }
  if (relation && others.size() >= 2) {
    take(others[0], others[1]);
  }
  if (const std::optional<Index> weight = table.named(Role::weight); weight && !ends.empty()) {
    ends.push_back(*weight);
  }
  return ends;
}

/// Has `table` choose its ends, if the options have not and an earlier table's headings or their
/// kinds tell them. Returns the column of any types.
inline std::optional<Index> choose_ends(Table& table, const DatasetOptions& options) {
  const std::vector<std::string>& usual = options.edge_table.usual_headings;
  if (table.chosen().empty() && table.has_all(usual)) {
    table.choose(table.headed(usual));
  }
  // A run or a model of an earlier release reads its columns as it did then.
  if (options.weight_by_place && options.relation.empty()) {
    return std::nullopt;
  }
  const std::optional<Index> relation = find_relation(table, options);
  if (table.chosen().empty()) {
    table.choose(ends_by_kind(table, relation));
  }
  require(std::ranges::count(table.chosen(), relation) == 0, table.describe(relation.value_or(0)),
          " cannot hold the types as well");
  return relation;
}

/// Notes in `file` what the `source` and `target` columns say of their kinds.
template <Real T>
void judge_sides(const Table& table, Index source, Index target, GraphFile<T>& file) {
  if (table.names().empty()) {
    file.doubt_of_sides =
        looks_like_ratings(table) ? "its rows look like a user, an item, a rating and a time" : "";
    return;
  }
  const std::string& a = table.names()[source];
  const std::string& b = table.names()[target];
  file.names_sides = (names_role(a, Role::user) && names_role(b, Role::item)) ||
                     (names_role(b, Role::user) && names_role(a, Role::item));
  const auto letters = [](const std::string& name) {
    std::string stem = column_stem(name);
    std::erase_if(stem, is_digit);
    return stem;
  };
  // As in "drug_id,gene_id", but not "user_id,friend_id" or "gene_a_id,gene_b_id".
  const auto is_own_kind = [&](const std::string& name, const std::string& other) {
    const std::string stem = letters(name);
    return lower_case(name).ends_with("id") && stem.size() > 2 && !names_role(name, Role::source) &&
           !names_role(name, Role::target) &&
           letters(other).find(stem.substr(0, 4)) == std::string::npos &&
           !is_one_of(stem, {"friend",  "follower", "followee",  "following", "parent",  "child",
                             "manager", "neighbor", "neighbour", "contact",   "partner", "other",
                             "related", "caller",   "callee",    "winner",    "loser",   "head",
                             "tail",    "left",     "right",     "subject"});
  };
  if (!file.names_sides && is_own_kind(a, b) && is_own_kind(b, a)) {
    file.doubt_of_sides =
        text("its headings ", shown(a), " and ", shown(b), " may name two kinds of thing");
  }
}

/// Numbers the types of edges as they are met, and at the end by their names. An empty cell is a
/// type too.
class TypeReader {
 public:
  void add(const Table& table, Index column) {
    types_.push_back(numbers_.emplace(table[column], numbers_.size()).first->second);
  }

  template <Real T>
  void finish(GraphFile<T>& file) {
    std::vector<Index> ranks(numbers_.size());
    for (const auto& [name, number] : numbers_) {
      ranks[number] = std::ssize(file.relation_names);
      file.relation_names.push_back(name);
    }
    for (Index& type : types_) {
      type = ranks[type];
    }
    file.edge_types = std::move(types_);
  }

 private:
  std::map<std::string, Index> numbers_;
  std::vector<Index> types_;
};

/// A SIF file, whose lines have a source, a type and any number of targets, as a table of triples.
/// `lone` gets the nodes of lines that have only one.
inline std::string triples_of_sif(std::string_view bytes, std::vector<std::string>& lone) {
  const std::string_view lines = plain_text(bytes);
  const std::string_view separator = lines.find('\t') != std::string_view::npos ? "\t" : " ";
  std::string table = "source\trelation\ttarget\n";
  for (Tokenizer tokens(lines, separator); tokens.next();) {
    const auto& fields = tokens.fields();
    require(tokens.filled() != 2, "line ", tokens.line(),
            " has a source and a type, but no target");
    lone.insert(lone.end(), tokens.filled() == 1 ? 1 : 0, std::string(fields[0]));
    for (Index k = 2; k < tokens.filled(); ++k) {
      table += text(fields[0], '\t', fields[1], '\t', fields[k], '\n');
    }
  }
  return table;
}

}  // namespace graphonet::detail
