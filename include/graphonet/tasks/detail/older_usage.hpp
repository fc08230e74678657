#pragma once

#include <algorithm>
#include <graphonet/data/detail/fields.hpp>
#include <graphonet/io/model_usage.hpp>
#include <sstream>
#include <string>

// Model files of releases 1.0 and 1.1.
namespace graphonet::detail {

/// The bytes of a character past ASCII.
inline std::string utf8_of(std::uint32_t code) {
  const int later_bytes = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes(1, static_cast<char>(0xFF80U >> later_bytes | code >> 6 * later_bytes));
  for (int byte = later_bytes - 1; byte >= 0; --byte) {
    bytes += static_cast<char>(0x80 | (code >> 6 * byte & 0x3F));
  }
  return bytes;
}

/// Undoes the quoting of those releases, which is that of C++ source code.
inline std::string unquoted(std::string_view quoted) {
  const std::string_view letters = "nrt";
  std::string text;
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    if (quoted[at] != '\\') {
      text += quoted[at];
      continue;
    }
    const char kind = quoted[++at];
    const std::size_t digits = std::min<std::size_t>(kind == 'x'   ? 2
                                                     : kind == 'u' ? 4
                                                     : kind == 'U' ? 8
                                                                   : 0,
                                                     quoted.size() - at - 1);
    if (digits == 0) {
      text += letters.find(kind) == std::string_view::npos ? kind : "\n\r\t"[letters.find(kind)];
      continue;
    }
    std::uint32_t code = 0;
    std::from_chars(quoted.data() + at + 1, quoted.data() + at + 1 + digits, code, 16);
    at += digits;
    // Any other \x is a byte that was not UTF-8; these two are the no-break space and the soft
    // hyphen.
    text += kind == 'x' && code != 0xA0 && code != 0xAD ? std::string(1, static_cast<char>(code))
                                                        : utf8_of(code);
  }
  return text;
}

/// Moves what the programs of those releases kept among the metadata into the fields of `usage`.
inline void recall_older_usage(ModelUsage& usage) {
  const auto take = [&](const std::string& key) {
    auto entry = usage.metadata.extract(key);
    return entry ? entry.mapped() : "";
  };
  const auto has = [&](const std::string& key, const std::string& value) {
    return usage.metadata.contains(key) && usage.metadata[key] == value && !take(key).empty();
  };
  const auto numbered = [&](const std::string& stem) {
    std::vector<std::string> all;
    while (usage.metadata.contains(stem + std::to_string(all.size()))) {
      all.push_back(take(stem + std::to_string(all.size())));
    }
    return all;
  };
  std::vector<std::string> classes = numbered("class.");
  if (usage.class_names.empty()) {
    std::ranges::transform(classes, std::back_inserter(usage.class_names), unquoted);
  }
  if (usage.id_heading.empty() && usage.edge_headings.empty()) {
    usage.id_heading = take("id_heading");
    usage.edge_headings = numbered("edge_heading.");
  }
  usage.directed |= has("directed", "yes");
  usage.gives_logits |= has("output", "logits");
  if (has("features", "ones")) {
    usage.made_features = MadeFeatures::ones;
  } else if (has("features", "diffusion")) {
    usage.made_features = MadeFeatures::diffusion;
  } else if (has("features", "numbers")) {
    usage.made_features = MadeFeatures::numbers;
    std::istringstream lines(take("ids"));
    for (std::string line; std::getline(lines, line);) {
      usage.node_ids.push_back(unquoted(line));
    }
  }
}

}  // namespace graphonet::detail
