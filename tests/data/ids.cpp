#include <graphonet/data/ids.hpp>
#include <support/catch.hpp>

namespace graphonet::test::ids_tests {

TEST_CASE("ids are found by their exact text") {
  for (const Ids& ids :
       {Ids::counting(3, 5), Ids::numbers({-2, 6, 90}), Ids::names({"z", "6", "a"})}) {
    for (Index i = 0; i < 3; ++i) {
      CHECK(ids.find(ids[i]) == i);
    }
    CHECK(ids[1] == "6");
    for (const char* const stranger : {"06", "+6", "4", "8", "91", "zz", ""}) {
      CHECK_FALSE(ids.find(stranger));
    }
    CHECK_THROWS_WITH(ids[3], says("no id 3 among 3"));
  }
}

TEST_CASE("ids must be distinct") {
  CHECK_THROWS_WITH(Ids::names({"a", "b", "a"}), says("'a' is repeated"));
  CHECK_THROWS_WITH(Ids::numbers({1, 1}), says("must increase"));
  CHECK_THROWS_WITH(Ids::counting(-1), says("-1"));
}

}  // namespace graphonet::test::ids_tests
