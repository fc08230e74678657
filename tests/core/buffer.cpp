#include <graphonet/core/buffer.hpp>
#include <support/catch.hpp>

namespace graphonet::test::buffer_tests {

TEST_CASE("a buffer is aligned, and keeps its memory while that is enough") {
  const Index count = GENERATE(3, 2'000'000);
  detail::Buffer<float> buffer;
  float* const memory = detail::room(buffer, count);
  memory[count - 1] = 7;
  CHECK(reinterpret_cast<std::uintptr_t>(memory) % 64 == 0);
  CHECK(detail::room(buffer, 1, 2).data() == memory);
  CHECK(detail::room(buffer, count)[count - 1] == 7);
  detail::room(buffer, count, 2);
  CHECK(std::ssize(buffer) == 2 * count);
}

}  // namespace graphonet::test::buffer_tests
