# The exporter's tests need PyTorch, so they are a stage of .ci/run, which builds this for them.

add_executable(run_traced EXCLUDE_FROM_ALL run_traced.cpp)
target_link_libraries(run_traced PRIVATE graphonet_library)
graphonet_precompile_or_optimize(run_traced graphonet_pch OFF)
