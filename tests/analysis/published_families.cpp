#include <fstream>
#include <graphonet/analysis/joint_spectral_radius.hpp>
#include <nlohmann/json.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <vector>

namespace graphonet::test::published_families_tests {

TEST_CASE("every published family closes to 0.1% on its published interval", "[.data]") {
  std::ifstream file(data_file("jsr_families.json"));
  const nlohmann::json families = nlohmann::json::parse(file);
  CHECK(families.size() == 12);
  for (const nlohmann::json& family : families) {
    std::vector<Matrix<double>> matrices;
    for (const nlohmann::json& rows : family.at("matrices")) {
      matrices.emplace_back(Matrix<double>::NullaryExpr(
          std::ssize(rows), std::ssize(rows),
          [&](Index i, Index j) { return rows.at(i).at(j).get<double>(); }));
    }
    const JsrBounds bounds =
        joint_spectral_radius(matrices, {.max_seconds = HUGE_VAL, .max_work = 1e10});
    INFO(family.at("name"));
    CHECK(bounds.upper <= bounds.lower * 1.001);
    CHECK(bounds.lower <= family.at("upper").get<double>());
    CHECK(bounds.upper >= family.at("lower").get<double>());
  }
}

}  // namespace graphonet::test::published_families_tests
