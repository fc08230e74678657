#include <data/listing.hpp>
#include <support/catch.hpp>

namespace graphonet::test::matrix_market_tests {

std::string matrix(const std::string& rest) {
  return listing(read_matrix(Folder().write("m", "%%MatrixMarket matrix " + rest)));
}

TEST_CASE("every kind of Matrix Market file is read") {
  CHECK(matrix("coordinate real general\n% c\n\n2 3 2\n1 3 0.5\n2 1 -1e1") == "0 0 0.5; -10 0 0");
  CHECK(matrix("coordinate integer symmetric\n2 2 2\n1 1 5\n2 1 3\n") == "5 3; 3 0");
  CHECK(matrix("coordinate pattern symmetric\n2 2 2\n1 2\n2 2\n") == "0 1; 1 1");
  CHECK(matrix("COORDINATE Real Skew-Symmetric\r\n2 2 1\r\n2 1 3\r\n") == "0 -3; 3 0");
  CHECK(matrix("array real general\n2 3\n1\n2\n3\n4\n5\n6\n") == "1 3 5; 2 4 6");
  CHECK(matrix("array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n") == "1 2 3; 2 4 5; 3 5 6");
  CHECK(matrix("array real skew-symmetric\n3 3\n1\n2\n3\n") == "0 -1 -2; 1 0 -3; 2 3 0");
}

TEST_CASE("a Matrix Market graph runs from row to column, and its ids start at 1") {
  const char* const file = "%%matrixmarket MATRIX coordinate pattern general\n3 3 1\n1 2\n";
  CHECK(listing(read_bytes(file)) == "1>2");
  CHECK(read_bytes(file).graph.size() == 3);
  const char* const features = "id,f\n2,7\n0,5\n1,6\n";
  CHECK_THROWS_WITH(read_bytes(file, features), says("`first_id`"));
  CHECK(listing(read_bytes(file, features, "", {.first_id = 0}).features) == "5; 6; 7");
}

TEST_CASE("a damaged Matrix Market file is refused") {
  for (const auto& [rest, cause] : std::vector<std::pair<std::string, std::string>>{
           {"coordinate real\n", "line 1 must be"},
           {"coordinate complex general\n", "'complex'"},
           {"array pattern general\n", "'pattern'"},
           {"coordinate real general\n", "before the line of sizes"},
           {"coordinate real general\n2 2 2\n1 1 1\n", "declares 2 entries, but ends after 1"},
           {"coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "line 4: it goes on"},
           {"coordinate real general\n2 2 1\n0 1 1\n", "line 3: '0' must be a whole number from 1"},
           {"coordinate real general\n2 2 1\n1 1\n", "line 3 has 2 fields, not 3"},
           {"coordinate integer general\n2 2 1\n1 1 0.5\n", "line 3: '0.5' is not a whole"},
           {"coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "diagonal"},
           {"coordinate real symmetric\n2 3 0\n", "cannot be 2 x 3"},
           {"coordinate pattern symmetric\n2 2 2\n1 2\n2 1\n", "lists both"},
           {"coordinate real general\n2 3 0\n", "must be square"},
           {"coordinate real general\n2 2 900000000000\n", "bytes can hold"},
           {"array real general\n2000000000 2000000000\n", "bytes can hold"},
           {"coordinate real general\n2000000000 2000000000 0\n", "the limit"},
       }) {
    INFO(rest);
    CHECK_THROWS_WITH(read_bytes("%%MatrixMarket matrix " + rest), says("graph: ") && says(cause));
  }
  CHECK_THROWS_WITH(matrix("coordinate real general\n1000000 1000000 0\n"), says("the limit"));
  CHECK_THROWS_WITH(read_dataset(Folder().write("a.MTX", "2 2 1\n1 2 1\n")),
                    says("line 1 must be"));
}

}  // namespace graphonet::test::matrix_market_tests
