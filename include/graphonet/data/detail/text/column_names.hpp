#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/data/detail/fields.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace graphonet::detail {

/// What the name of a column says that it holds.
enum class Role : std::uint8_t {
  source,
  target,
  weight,
  user,
  item,
  rating,
  id,
  label,
  relation,
  aside
};

/// "Source Node ID", "source_id" and "SOURCE" all give "source".
inline std::string column_stem(std::string_view name) {
  // RecBole writes "user_id:token" and "rating:float".
  std::string stem = lower_case(name.substr(
      0, std::min({name.find_first_of("(["), name.find(":token"), name.find(":float")})));
  std::erase_if(stem,
                [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.' || c == ':'; });
  for (const std::string_view filler : {"id", "name", "index", "node", "vertex"}) {
    if (stem != filler && stem.ends_with(filler)) {
      stem.erase(stem.size() - filler.size());
    } else if (stem != filler && stem != "idx" && stem.starts_with(filler)) {
      stem.erase(0, filler.size());
    }
  }
  return stem;
}

inline bool names_role(std::string_view name, Role role) {
  if (parse<double>(name)) {
    return false;
  }
  const std::string stem = column_stem(name);
  // As in "source_city"; "source1" is more likely an id.
  const auto starts = [&](std::string_view word) {
    return stem.starts_with(word) && !is_digit(stem.back());
  };
  switch (role) {
    case Role::source:
      return starts("source") || starts("src") || starts("from") ||
             is_one_of(stem, {"origin", "start", "sender", "citing", "1"});
    case Role::target:
      return starts("target") || starts("dst") ||
             is_one_of(stem, {"dest", "tgt", "trg", "to", "destination", "end", "receiver",
                              "recipient", "cited", "2"});
    case Role::weight:
      return is_one_of(stem, {"weight", "weights", "edgeweight", "w", "value"});
    case Role::user:
      return is_one_of(stem, {"user", "customer", "reviewer", "u", "member", "buyer", "listener",
                              "reader", "viewer", "student"});
    case Role::item:
      return is_one_of(
          stem, {"item", "movie", "product", "book", "film", "asin", "isbn", "i", "song", "track",
                 "artist", "game", "course", "business", "recipe", "anime", "video", "sku"});
    case Role::rating:
      return is_one_of(stem, {"rating", "ratings", "score", "stars", "overall", "value"});
    case Role::id:
      return is_one_of(stem, {"id", "node", "vertex", "name", "index", "idx", "paper"});
    case Role::label:
      return is_one_of(stem, {"label", "labels", "class", "category", "target", "y"});
    case Role::relation:
      return is_one_of(stem, {"relation", "rel", "relationtype", "relationship", "predicate",
                              "interaction", "edgetype"});
    case Role::aside:  // pandas leaves its index unnamed, and calls it "Unnamed: 0" when read back.
      return is_one_of(stem, {"", "unnamed0", "id", "index", "edge", "time", "timestamp", "ts",
                              "unixts", "date", "datetime", "year", "type", "label"});
  }
  return false;
}

/// The places of the two `names` that head the source and the target of a triple.
inline std::optional<std::pair<Index, Index>> find_triple(std::span<const std::string> names) {
  const auto place = [&](std::string_view stem) -> Index {
    return std::ranges::find(names, stem, column_stem) - names.begin();
  };
  for (const auto& [source, target] :
       {std::pair{"head", "tail"}, {"subject", "object"}, {"h", "t"}}) {
    if (std::max(place(source), place(target)) < std::ssize(names)) {
      return std::pair{place(source), place(target)};
    }
  }
  return std::nullopt;
}

/// Whether it is the name that pandas and R give to their column of row numbers.
inline bool is_unnamed(std::string_view name) {
  return is_one_of(column_stem(name), {"", "unnamed0"});
}

/// Whether the column may hold only row numbers, as after pandas' `reset_index`.
inline bool is_row_index(std::string_view name) {
  return is_unnamed(name) || is_one_of(column_stem(name), {"index", "idx"});
}

}  // namespace graphonet::detail
