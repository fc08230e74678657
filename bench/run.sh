#!/usr/bin/env bash
# bench/run.sh [GOOGLE BENCHMARK FLAGS]: installs what is missing, builds the benchmarks and runs
# them.
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/scripts.sh"

lock
need_core
need libbenchmark-dev "times the benchmarks"
install_missing
components=$(components_of "$root"/bench/*.cpp)
need_for $components
install_missing
configure bench -DGRAPHONET_BUILD_BENCHMARKS=ON -DGRAPHONET_COMPONENTS="${components//$'\n'/;}"
build bench benchmarks
unlock
exec "$builds/bench/bin/benchmarks" "$@"
