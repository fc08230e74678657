#!/usr/bin/env bash
# tests/run.sh [CTEST OPTIONS]: installs what is missing, builds the tests and the example programs,
# and runs the tests. Those on real data are skipped unless GRAPHONET_DATA names its folder.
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
build tests
unlock
run_tests tests "$@"
