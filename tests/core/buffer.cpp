#include <graphonet/core/detail/buffer.hpp>
#include <support/catch.hpp>

namespace graphonet::test::buffer_tests {

TEST_CASE("a buffer is aligned, and keeps its memory while that is enough") {
  const Index count = GENERATE(3, 2'000'000);
  detail::Buffer<float> buffer;
  float* const memory = detail::ensure_size(buffer, count);
  memory[count - 1] = 7;
  CHECK(reinterpret_cast<std::uintptr_t>(memory) % 64 == 0);
  CHECK(detail::resize_view(buffer, 1, 2).data() == memory);
  CHECK(detail::ensure_size(buffer, count)[count - 1] == 7);
  detail::resize_view(buffer, count, 2);
  CHECK(std::ssize(buffer) == 2 * count);
}

}  // namespace graphonet::test::buffer_tests
