#include <graphonet/core/settings.hpp>
#include <support/catch.hpp>
#include <vector>

namespace graphonet::test::settings_tests {

TEST_CASE("a digest keeps the value that checkpoints hold, for any type of number") {
  // Worked out with Python's integers.
  const std::string expected = "3 values, digest 6954847679982188734";
  CHECK(settings_digest(std::vector{1.0, -2.5, 0.0}) == expected);
  CHECK(settings_digest(std::vector{1.0F, -2.5F, 0.0F}) == expected);
  CHECK(settings_digest(std::vector{-2.5, 1.0, 0.0}) != expected);
}

}  // namespace graphonet::test::settings_tests
