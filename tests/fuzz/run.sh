#!/usr/bin/env bash
# tests/fuzz/run.sh [SECONDS [HARNESS...]]: runs libFuzzer on those harnesses, or all, under the
# address and undefined-behaviour sanitizers with 1 GB. Without SECONDS, each gets a short run from a
# fixed seed. An input that fails is kept in the build folder.
source "$(dirname "${BASH_SOURCE[0]}")/../../cmake/scripts.sh"

need_for_tests
need clang-19 "compiles the fuzzer"
need libclang-rt-19-dev "libFuzzer and the sanitizers"
install_missing
configure_tests fuzz "-O1 -gline-tables-only" -DCMAKE_CXX_COMPILER=clang++-19 \
  -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON
build fuzz fuzz

seeds=$root/tests/fuzz/seeds
length="-runs=5000 -seed=1"
[[ $# == 0 ]] || length=-max_total_time=$1
harnesses=("${@:2}")
((${#harnesses[@]} > 0)) || mapfile -t harnesses < <(ls "$seeds")
# fuzz HARNESS: its report comes whole, since several run at once.
fuzz() {
  local corpus=$builds/fuzz/corpus/$1 log=$builds/fuzz/$1.log status=0
  [[ $length != -runs* ]] || rm -rf "$corpus"
  mkdir -p "$corpus"
  GRAPHONET_FUZZ=$1 "$builds/fuzz/bin/fuzz" $length -rss_limit_mb=1024 -timeout=60 -max_len=4096 \
    -entropic_scale_per_exec_time=1 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
    -artifact_prefix="$builds/fuzz/$1-" "$corpus" "$seeds/$1" &> "$log" || status=1
  printf '== %s\n%s\n' "$1" "$(< "$log")"
  return $status
}
export -f fuzz
export builds seeds length
printf '%s\n' "${harnesses[@]}" | xargs -n 1 -P "$jobs" bash -c 'fuzz "$1"' _
