#!/usr/bin/env bash
# tests/run.sh [CTEST OPTIONS]: installs what is missing, builds the tests and the example programs,
# and runs the tests. Those on real data are skipped unless GRAPHONET_DATA names its folder.
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/scripts.sh"

lock
need_for_tests
install_missing
# The tests take far longer to compile than to run, so only the library under them is optimised.
configure_tests tests -O0 -DGRAPHONET_LIBRARY_FLAGS=-O1 -DGRAPHONET_BUILD_EXAMPLES=ON \
  -DGRAPHONET_SANITIZE="${GRAPHONET_SANITIZE:-OFF}" -DCMAKE_COMPILE_WARNING_AS_ERROR="${CI:-OFF}"
build tests
unlock
run_tests tests "$@"
