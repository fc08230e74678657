# What the run.sh scripts and CI share: installing what is missing, and building. All of it writes to
# standard error, and none of it changes the working folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
builds=${GRAPHONET_BUILD:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2> /dev/null || getconf _NPROCESSORS_ONLN)}
missing=()
reasons=""

# need PACKAGE REASON [COMMAND]: notes a Debian package for install_missing, unless it is installed
# or COMMAND exists.
need() {
  if ! command -v "${3-}" > /dev/null &&
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2> /dev/null) != installed &&
      " ${missing[*]-} " != *" $1 "* ]]; then
    missing+=("$1")
    reasons+="  $1: $2"$'\n'
  fi
}

need_core() {
  need g++ "the compiler" "${CXX:-c++}"
  need cmake "configures the build" cmake
  need ninja-build "runs the build" ninja
  need libeigen3-dev "matrices"
}

# need_for PART...: the packages of the library's components, and of the programs' support.
need_for() {
  local part
  for part; do
    case $part in
      spectral) need libspectra-dev "large eigenproblems" ;;
      io)
        need nlohmann-json3-dev "JSON"
        need libzip-dev "NPZ files"
        ;;
      mpi) need libopenmpi-dev "training across processes" mpicxx ;;
      programs)
        need libcli11-dev "the programs' flags"
        need libfmt-dev "the programs' tables"
        need nlohmann-json3-dev "JSON"
        ;;
      plots) need gnuplot-nox "draws the plots" gnuplot ;;
    esac
  done
}

need_for_tests() {
  need_core
  need_for spectral io mpi programs plots
  need catch2 "the test framework"
  need jq "reads the programs' JSON in their tests" jq
}

# Without apt, or the right to use it, CMake looks for the libraries and downloads those it can.
install_missing() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  if ((${#missing[@]} > 0)) && command -v apt-get > /dev/null; then
    printf 'Installing with apt:\n%s' "$reasons"
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" < /dev/null > /dev/null ||
      echo "Could not install them; going on without."
  fi
  missing=()
  reasons=""
} >&2

# components_of SOURCE...: the optional components whose libraries the sources come to include.
components_of() {
  local headers
  headers=$("${CXX:-c++}" -std=c++20 -M -MG -I"$root/include" -I"$root/examples" -I"$root/bench" \
    "$@" 2> /dev/null || true)
  [[ $headers != *Spectra/* ]] || echo spectral
  [[ $headers != *graphonet/data/detail/* ]] || echo io
  [[ $headers != *graphonet/mpi[/.]* ]] || echo mpi
}

# Makes other runs of the scripts, such as the other ranks under mpirun, wait until unlock.
lock() {
  mkdir -p "$builds"
  exec 9> "$builds/lock"
  if command -v flock > /dev/null; then
    flock 9
  fi
}

unlock() { exec 9>&-; }

# configure NAME [CMAKE OPTIONS]: sets up the build folder NAME.
configure() {
  if command -v ninja > /dev/null; then
    export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
  fi
  cmake -S "$root" -B "$builds/$1" --log-level=WARNING "${@:2}"
} >&2 < /dev/null

# configure_tests NAME COMPILER_FLAGS [CMAKE OPTIONS]: the same, for tests, with assertions on.
configure_tests() {
  configure "$1" -DGRAPHONET_BUILD_TESTS=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$2" "${@:3}"
}

# build NAME [TARGET...]
build() {
  local targets=("${@:2}")
  cmake --build "$builds/$1" --parallel "$jobs" --target "${targets[@]:-all}"
} >&2 < /dev/null

# configure_program PROGRAM: installs what that example lacks, and sets up a build of it alone, from
# the headers.
configure_program() {
  local components
  need_core
  install_missing
  components=$(components_of "$root/examples/$1.cpp")
  need_for $components
  [[ $1 == quickstart ]] || need_for programs
  install_missing
  configure examples -DGRAPHONET_BUILD_EXAMPLES=ON -DGRAPHONET_PROGRAMS="$1" \
    -DGRAPHONET_COMPONENTS="${components//$'\n'/;}"
}

# build_program PROGRAM
build_program() {
  configure_program "$1"
  build examples "$1"
}

# targets_of_tests NAME [CTEST OPTIONS]: what the chosen tests run, which each gives as its labels.
targets_of_tests() {
  ctest --test-dir "$builds/$1" --show-only=json-v1 "${@:2}" 2> /dev/null |
    jq --raw-output '[.tests[].properties[] | select(.name == "LABELS").value[]] | unique[]'
}

# run_tests NAME [CTEST OPTIONS]. The tests run in other folders, so the data's path is made whole.
run_tests() {
  if [[ -n ${GRAPHONET_DATA-} ]]; then
    GRAPHONET_DATA=$(cd "$GRAPHONET_DATA" && pwd)
  fi
  ctest --test-dir "$builds/$1" --parallel "$jobs" --output-on-failure --no-tests=error "${@:2}"
}
