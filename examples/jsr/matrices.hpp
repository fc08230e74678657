#pragma once

#include <graphonet/core/error.hpp>
#include <istream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace graphonet::examples {

/// The matrices of `{"matrices": [[[1, 1], [0, 1]], ...]}`, each a list of rows. Other keys are
/// ignored. Throws, naming `source` and the place, on anything else.
inline std::vector<Matrix<double>> read_matrices(std::istream& in, const std::string& source) {
  nlohmann::json document;
  try {
    document = nlohmann::json::parse(in);
  } catch (const nlohmann::json::exception& error) {
    detail::fail(source, " is not valid JSON: ", error.what());
  }
  detail::require(document.contains("matrices") && document["matrices"].is_array(), source,
                  " must hold an object with a list under \"matrices\"");
  std::vector<Matrix<double>> matrices;
  for (const nlohmann::json& rows : document["matrices"]) {
    const std::string name = detail::text(source, ": matrix ", matrices.size());
    detail::require(rows.is_array(), name, " must be a list of rows");
    std::vector<double> entries;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      detail::require(rows[i].is_array(), name, ", row ", i, " must be a list of numbers");
      detail::require(rows[i].size() == rows[0].size(), name, ", row ", i, " has ", rows[i].size(),
                      " entries, but row 0 has ", rows[0].size());
      for (const nlohmann::json& entry : rows[i]) {
        detail::require(entry.is_number(), name, ", row ", i, " has an entry of type ",
                        entry.type_name(), "; it must be a number");
        entries.push_back(entry.get<double>());
      }
    }
    matrices.emplace_back(ConstView<double>(entries.data(), std::ssize(rows),
                                            rows.empty() ? 0 : std::ssize(rows[0])));
  }
  return matrices;
}

}  // namespace graphonet::examples
