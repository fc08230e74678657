#pragma once

#include <graphonet/core/error.hpp>
#include <istream>
#include <nlohmann/json.hpp>
#include <string>
#include <support/require.hpp>
#include <vector>

namespace graphonet::examples {

/// The matrices of `{"matrices": [[[1, 1], [0, 1]], ...]}`, each a list of rows. Other keys are
/// ignored. Throws, naming `source` and the place, on anything else.
inline std::vector<Matrix<double>> read_matrices(std::istream& in, const std::string& source) {
  nlohmann::json document;
  try {
    document = nlohmann::json::parse(in);
  } catch (const nlohmann::json::exception& error) {
    throw Error(fmt::format("{} is not valid JSON: {}", source, error.what()));
  }
  require(document.contains("matrices") && document["matrices"].is_array(),
          "{} must hold an object with a list under \"matrices\"", source);
  std::vector<Matrix<double>> matrices;
  for (const nlohmann::json& rows : document["matrices"]) {
    const std::string name = fmt::format("{}: matrix {}", source, matrices.size());
    require(rows.is_array(), "{} must be a list of rows", name);
    std::vector<double> entries;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      require(rows[i].is_array(), "{}, row {} must be a list of numbers", name, i);
      require(rows[i].size() == rows[0].size(), "{}, row {} has {} entries, but row 0 has {}", name,
              i, rows[i].size(), rows[0].size());
      for (const nlohmann::json& entry : rows[i]) {
        require(entry.is_number(), "{}, row {} has an entry of type {}; it must be a number", name,
                i, entry.type_name());
        entries.push_back(entry.get<double>());
      }
    }
    matrices.emplace_back(ConstView<double>(entries.data(), std::ssize(rows),
                                            rows.empty() ? 0 : std::ssize(rows[0])));
  }
  return matrices;
}

}  // namespace graphonet::examples
