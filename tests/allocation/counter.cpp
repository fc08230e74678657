#include <allocation/counter.hpp>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <graphonet/core/detail/buffer.hpp>
#include <support/catch.hpp>
#include <vector>

// Eigen and OpenMP call malloc themselves, so replacing `operator new` would miss them.

namespace graphonet::test {

constinit std::atomic<std::int64_t> allocation_count = 0;

std::int64_t allocations_so_far() { return allocation_count; }

}  // namespace graphonet::test

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define GRAPHONET_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define GRAPHONET_SANITIZED
#endif
#endif

extern "C" {
#ifdef GRAPHONET_SANITIZED

// A sanitizer has its own malloc, which must stay. It reports each allocation instead.
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, std::size_t),
                                              void (*)(const volatile void*));

[[maybe_unused]] const int installed_hooks = __sanitizer_install_malloc_and_free_hooks(
    [](const volatile void*, std::size_t) { ++graphonet::test::allocation_count; },
    [](const volatile void*) {});

#else

void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept {
  ++graphonet::test::allocation_count;
  return __libc_malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  ++graphonet::test::allocation_count;
  return __libc_calloc(count, size);
}

void* realloc(void* memory, std::size_t size) noexcept {
  ++graphonet::test::allocation_count;
  return __libc_realloc(memory, size);
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  ++graphonet::test::allocation_count;
  return __libc_memalign(alignment, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return memalign(alignment, size);
}

int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  *memory = memalign(alignment, size);
  return *memory == nullptr ? ENOMEM : 0;
}

#endif
}

namespace graphonet::test::counter_tests {

/// Keeps the compiler from leaving out an allocation that nothing uses.
const void* volatile escaped = nullptr;

template <class Container>
std::int64_t allocations_for() {
  return allocations_in([] {
    const Container container(100);
    escaped = container.data();
    escaped = nullptr;
  });
}

TEST_CASE("the counter sees new, aligned new and Eigen's malloc") {
  CHECK(allocations_for<std::vector<int>>() == 1);
  CHECK(allocations_for<detail::Buffer<float>>() == 1);
  CHECK(allocations_for<Vector<float>>() == 1);
  CHECK(allocations_in([] {}) == 0);
}

}  // namespace graphonet::test::counter_tests
