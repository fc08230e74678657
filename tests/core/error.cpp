#include <graphonet/core/error.hpp>
#include <support/catch.hpp>

namespace graphonet::test::error_tests {

struct Commas : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  std::string do_grouping() const override { return "\3"; }
};

TEST_CASE("messages are the same in every locale") {
  const std::locale before = std::locale::global(std::locale(std::locale(), new Commas));
  CHECK_THROWS_WITH(detail::require(false, 12345, " and ", 0.5), "12345 and 0.5");
  std::locale::global(before);
  CHECK_THROWS_AS(detail::fail("why"), Error);
}

TEST_CASE("an entry that is not finite is named, and large ones pass") {
  Matrix<float> values = Matrix<float>::Constant(5, 7, 3e38F);
  CHECK_NOTHROW(detail::require_finite(const_view(values), "x"));
  values(3, 6) = GENERATE(NAN, INFINITY, -INFINITY);
  CHECK_THROWS_WITH(detail::require_finite(const_view(values), "x"), says("row 3, column 6"));
}

}  // namespace graphonet::test::error_tests
