# What `run` and `portability` share. Each lists its `stages`, and defines stage_NAME for each.
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/scripts.sh"
cd "$root"

export CI=true
if [[ -z ${GRAPHONET_DATA-} && -d ../shared/data ]]; then
  export GRAPHONET_DATA=$root/../shared/data
fi

# conda_forge FOLDER PACKAGE...
conda_forge() {
  echo "Installing from conda-forge: ${*:2}"
  micromamba create --yes --override-channels --channel conda-forge --prefix "$@" > /dev/null
}

# test_with NAME COMPILER_FLAGS [CMAKE OPTIONS]: builds the `suites`, or all, in the folder NAME,
# and runs them.
test_with() {
  need_for_tests
  install_missing
  configure_tests "$@" -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
  build "$1" "${suites[@]/%/_tests}"
  run_tests "$1" --tests-regex "^($(IFS='|' && echo "${suites[*]:-.*}"))$"
}

# run_stages [STAGE...]: those named, or all, up to the first that fails.
run_stages() {
  local stage started
  for stage; do
    if ! declare -F "stage_$stage" > /dev/null; then
      echo "There is no stage '$stage'. Choose from: ${stages[*]}" >&2
      exit 1
    fi
  done
  for stage in "${@:-${stages[@]}}"; do
    echo "== $stage"
    started=$SECONDS
    "stage_$stage"
    echo "== $stage took $((SECONDS - started)) s"
  done
}
