#pragma once

#include <cstdint>
#include <graphonet/io/fields.hpp>
#include <string>
#include <string_view>

namespace graphonet::detail {

/// What the name of a column says that it holds.
enum class Role : std::uint8_t { source, target, weight, user, item, rating, id, label, aside };

/// "Source Node ID", "source_id" and "SOURCE" all give "source".
inline std::string column_stem(std::string_view name) {
  std::string stem = lower_case(name.substr(0, name.find_first_of("([")));
  std::erase_if(stem,
                [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.' || c == ':'; });
  for (const std::string_view filler : {"id", "name", "index", "node", "vertex"}) {
    if (const auto at = stem.find(filler); at != std::string::npos && stem != filler) {
      stem.erase(at, at == 0 || at + filler.size() == stem.size() ? filler.size() : 0);
    }
  }
  return stem;
}

inline bool names_role(std::string_view name, Role role) {
  if (parse<double>(name)) {
    return false;
  }
  const std::string stem = column_stem(name);
  switch (role) {
    case Role::source:
      return is_one_of(stem, {"source", "src", "from", "origin", "start", "sender", "citing", "1"});
    case Role::target:
      return is_one_of(stem, {"target", "dst", "dest", "tgt", "trg", "to", "destination", "end",
                              "receiver", "recipient", "cited", "2"});
    case Role::weight:
      return is_one_of(stem, {"weight", "weights", "edgeweight", "w", "value"});
    case Role::user:
      return is_one_of(stem, {"user", "customer", "reviewer", "u"});
    case Role::item:
      return is_one_of(stem, {"item", "movie", "product", "book", "film", "asin", "isbn", "i"});
    case Role::rating:
      return is_one_of(stem, {"rating", "ratings", "score", "stars", "overall", "value"});
    case Role::id:
      return is_one_of(stem, {"id", "node", "vertex", "name", "index", "idx", "paper"});
    case Role::label:
      return is_one_of(stem, {"label", "labels", "class", "category", "target", "y"});
    case Role::aside:  // pandas leaves its index unnamed, and calls it "Unnamed: 0" when read back.
      return is_one_of(stem, {"", "unnamed0", "id", "index", "edge", "time", "timestamp", "ts",
                              "unixts", "date", "datetime", "year", "type", "label"});
  }
  return false;
}

}  // namespace graphonet::detail
