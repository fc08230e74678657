#!/usr/bin/env bash
# tests/run.sh [CTEST OPTIONS]: installs what is missing, builds what the chosen tests need, and runs
# them. Those on real data are skipped unless GRAPHONET_DATA names its folder.
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/scripts.sh"

lock
need_for_tests
install_missing
# Most tests take far longer to compile than to run, so only the library under them is optimised.
# GRAPHONET_OPTIMIZE=ON builds it, and the tests of its kernels and layers, as users do.
level=-O1 optimized="core;shift"
if [[ ${GRAPHONET_OPTIMIZE-} == ON ]]; then
  level=-O3 optimized="core;shift;ops;nn"
fi
configure_tests tests -O0 -DGRAPHONET_LIBRARY_FLAGS=$level -DGRAPHONET_OPTIMIZED_SUITES="$optimized" \
  -DGRAPHONET_BUILD_EXAMPLES=ON -DGRAPHONET_SANITIZE="${GRAPHONET_SANITIZE:-OFF}" \
  -DCMAKE_COMPILE_WARNING_AS_ERROR="${CI:-OFF}"
mapfile -t targets < <(targets_of_tests tests "$@")
((${#targets[@]} == 0)) || build tests "${targets[@]}"
unlock
run_tests tests "$@"
