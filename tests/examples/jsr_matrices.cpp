#include <jsr/matrices.hpp>
#include <sstream>
#include <string>
#include <support/catch.hpp>
#include <vector>

namespace graphonet::test::jsr_matrices_tests {

std::vector<Matrix<double>> parse(const std::string& text) {
  std::istringstream in(text);
  return examples::read_matrices(in, "set.json");
}

TEST_CASE("a file of matrices is read row by row") {
  const auto matrices = parse(R"({"name": "a", "matrices": [[[1, 2.5], [-3, 4e2]], [[7]], []]})");
  REQUIRE(matrices.size() == 3);
  CHECK(matrices[0] == Matrix<double>{{1, 2.5}, {-3, 400}});
  CHECK(matrices[1](0, 0) == 7);
  CHECK(matrices[2].size() == 0);
}

TEST_CASE("a damaged file of matrices is refused with the place") {
  CHECK_THROWS_WITH(parse("{"), says("set.json is not valid JSON"));
  CHECK_THROWS_WITH(parse(R"({"matrices": [[[1e999]]]})"), says("1e999"));
  CHECK_THROWS_WITH(parse("[[[1]]]"), says("\"matrices\""));
  CHECK_THROWS_WITH(parse(R"({"matrices": [3]})"), says("matrix 0 must be a list of rows"));
  CHECK_THROWS_WITH(parse(R"({"matrices": [[1, 2]]})"), says("row 0 must be a list"));
  CHECK_THROWS_WITH(parse(R"({"matrices": [[[1]], [[1, 2], [3]]]})"),
                    says("matrix 1, row 1 has 1"));
  CHECK_THROWS_WITH(parse(R"({"matrices": [[[null]]]})"), says("type null"));
}

}  // namespace graphonet::test::jsr_matrices_tests
