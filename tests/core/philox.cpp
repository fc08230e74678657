#include <graphonet/core/detail/philox_packs.hpp>
#include <support/catch.hpp>

namespace graphonet::test::philox_tests {

using Words = std::array<std::uint32_t, 4>;

TEST_CASE("Philox4x32-10 gives the known answers of its authors' Random123") {
  constexpr std::uint64_t ones = ~std::uint64_t{0};
  CHECK(detail::philox<1>(0, 0, 0) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(detail::philox<1>(ones, ones, ones) ==
        Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(detail::philox<1>(0x299f31d0'a4093822, 0x03707344'13198a2e, 0x85a308d3'243f6a88) ==
        Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("blocks drawn side by side are those drawn one at a time") {
  const std::uint64_t chunk = GENERATE(0ULL, 3ULL, 1ULL << 40);
  const auto words = detail::random_words(7, 9, chunk);
  for (int lane = 0; lane < 16; ++lane) {
    CHECK(detail::philox<1>(7, 9, 16 * chunk + lane) ==
          Words{words[lane], words[16 + lane], words[32 + lane], words[48 + lane]});
  }
}

}  // namespace graphonet::test::philox_tests
