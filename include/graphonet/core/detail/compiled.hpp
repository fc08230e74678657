#pragma once

// What graphonet::compiled builds once. A header ends with a line for each of its slow templates,
// outside every namespace, and names it as from inside `graphonet`:
//
//     GRAPHONET_COMPILE(read_dataset)                  read_dataset<T>, for float and double
//     GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Gcn)  the class detail::HeldLayer<T, Gcn>, too
//     GRAPHONET_COMPILE_ONCE(detail::symmetric_eigen)  detail::symmetric_eigen<>
//
// Without that target the lines are empty. With it they are `extern template` declarations, and
// cmake/graphonet-compiled.cmake copies them into the library's units, where they instantiate.
//
// An inline function instantiates what it calls in every unit that reads it, used or not. So a slow
// function without template parameters is written `template <class = void>` in place of `inline`.

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of templates.

#ifdef GRAPHONET_COMPILED
#define GRAPHONET_EXTERN extern
#define GRAPHONET_INSTANTIATE(...)       \
  namespace graphonet {                  \
  GRAPHONET_EXTERN template __VA_ARGS__; \
  }
#else
#define GRAPHONET_INSTANTIATE(...)
#endif

#ifdef GRAPHONET_COMPILED_FLOAT
#define GRAPHONET_IF_FLOAT(...) __VA_ARGS__
#else
#define GRAPHONET_IF_FLOAT(...)
#endif

#ifdef GRAPHONET_COMPILED_DOUBLE
#define GRAPHONET_IF_DOUBLE(...) __VA_ARGS__
#else
#define GRAPHONET_IF_DOUBLE(...)
#endif

#define GRAPHONET_COMPILE_ONCE(name, ...) \
  GRAPHONET_INSTANTIATE(decltype(name<__VA_ARGS__>) name<__VA_ARGS__>)

#define GRAPHONET_COMPILE(name, ...)                                                 \
  GRAPHONET_IF_FLOAT(GRAPHONET_COMPILE_ONCE(name, float __VA_OPT__(, ) __VA_ARGS__)) \
  GRAPHONET_IF_DOUBLE(GRAPHONET_COMPILE_ONCE(name, double __VA_OPT__(, ) __VA_ARGS__))

#define GRAPHONET_COMPILE_CLASS(name, ...)                                                \
  GRAPHONET_IF_FLOAT(GRAPHONET_INSTANTIATE(class name<float __VA_OPT__(, ) __VA_ARGS__>)) \
  GRAPHONET_IF_DOUBLE(GRAPHONET_INSTANTIATE(class name<double __VA_OPT__(, ) __VA_ARGS__>))

// NOLINTEND(bugprone-macro-parentheses)

// Where this is 0, a header may leave out all that only a GRAPHONET_COMPILE_ONCE needs. The
// library's units set it to 1, which comes too late for the precompiled graphonet.hpp.
#ifdef GRAPHONET_COMPILED
#define GRAPHONET_NEEDS_BODIES 0
#else
#define GRAPHONET_NEEDS_BODIES 1
#endif
