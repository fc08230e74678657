#include <fmt/core.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <map>
#include <regex>
#include <support/flag_names.hpp>

namespace graphonet::examples {
namespace {

/// Null if the program has no flag for `option`.
const CLI::Option* flag_for(std::string option, const CLI::App& app, const std::string& table) {
  const std::map<std::string, std::string> renamed{{"id_heading", "id"},
                                                   {"label_heading", "label"},
                                                   {"headings", "columns"},
                                                   {"ignored_headings", "ignore"},
                                                   {"category_headings", "categories"},
                                                   {"energy", "energy_key"},
                                                   {"forces", "forces_key"},
                                                   {"stress", "stress_key"}};
  if (const auto found = renamed.find(option); found != renamed.end()) {
    option = found->second;
  }
  std::ranges::replace(option, '_', '-');
  const CLI::Option* const own = app.get_option_no_throw(fmt::format("--{}-{}", table, option));
  return own != nullptr ? own : app.get_option_no_throw("--" + option);
}

}  // namespace

std::string with_flag_names(const std::string& message, const CLI::App& app,
                            const std::string& table) {
  // What follows a single quote is the user's own text.
  const std::regex named("[^']`([a-z_]{1,30})`( (to|is) (true|false))?");
  std::string reworded;
  // No flag sets this option: a program either encodes text and gaps or does not.
  std::string rest = std::regex_replace(message, std::regex("(the option )?`keep_raw_columns`"),
                                        "the program fit");
  for (std::smatch match; std::regex_search(rest, match, named); rest = match.suffix()) {
    reworded += match.prefix();
    const CLI::Option* const flag = flag_for(match[1], app, table);
    if (flag == nullptr) {
      reworded += match.str();
      continue;
    }
    reworded += match.str().front() + flag->get_name();
    if (match[2].matched) {
      reworded += fmt::format(" {} {}", match.str(3), match[4] == "true" ? "yes" : "no");
    } else if (flag->get_type_name().ends_with("{yes,no}")) {
      reworded += " yes|no";
    }
  }
  return reworded + rest;
}

}  // namespace graphonet::examples
