# Every source file in this folder goes into the one program `benchmarks`.

graphonet_require(benchmark::benchmark_main)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(benchmarks ${sources})
target_include_directories(benchmarks PRIVATE . ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(benchmarks PRIVATE graphonet_available benchmark::benchmark_main)
# The files use the same templates, so two units compile in a fraction of the time of many.
list(LENGTH sources count)
math(EXPR half "(${count} + 1) / 2")
set_target_properties(benchmarks PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${half})

# It is apart because `fit` takes minutes to compile.
add_executable(time_to_score EXCLUDE_FROM_ALL time_to_score/main.cpp)
target_link_libraries(time_to_score PRIVATE graphonet_available)
