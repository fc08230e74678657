# For the scripts in tests/programs. Each is given the path of its program, and runs in an empty
# folder that is then removed:
#
#     source "$(dirname "$0")/../support/programs.sh"
#     has_usage
#     expect '.growing.score < 0.2' --nodes 200 --out plots
#     has_plot plots/loss
#     refuses 'missing.npz' --graph missing.npz
#
# A script that reads real data is named PROGRAM.data.sh, and starts with `needs_data`.
set -euo pipefail

program=("$(realpath "$1")")
tests=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

needs_data() {
  if [[ -z ${GRAPHONET_DATA-} ]]; then
    echo "GRAPHONET_DATA is not set"
    exit 77
  fi
}

# expect FILTER [ARGUMENTS]: under --json it prints one value, of which the jq FILTER is true.
expect() {
  "${program[@]}" "${@:2}" --json > result.json || fail "exit status $? for: ${*:2}"
  jq --exit-status --slurp "length == 1 and (.[0] | $1)" result.json > /dev/null ||
    fail "not ($1) for: ${*:2}"$'\n'"$(cat result.json)"
}

# prints TEXT [ARGUMENTS]: it succeeds, and TEXT is in its standard output.
prints() {
  "${program[@]}" "${@:2}" > output.txt || fail "exit status $? for: ${*:2}"
  grep -qF -e "$1" output.txt || fail "no '$1' for: ${*:2}"$'\n'"$(cat output.txt)"
}

# refuses TEXT [ARGUMENTS]: it exits with 1, and says only one line, on standard error, with TEXT.
refuses() {
  local status=0
  "${program[@]}" "${@:2}" > output.txt 2> error.txt || status=$?
  [[ $status == 1 && ! -s output.txt && $(grep -vc '^note: ' error.txt) -eq 1 &&
    $(tail -1 error.txt) == *"$1"* ]] ||
    fail "not refused with '$1' (status $status): ${*:2}"$'\n'"$(cat output.txt error.txt)"
}

# has_usage [REQUIRED ARGUMENTS]: it has --help, and refuses an unknown flag.
has_usage() {
  prints 'Usage:' --help
  refuses '--no-such-flag' "$@" --no-such-flag
}

# has_plot STEM: there are STEM.csv, with data, and a whole STEM.svg.
has_plot() {
  [[ $(wc -l < "$1.csv") -gt 1 ]] && grep -q '</svg>' "$1.svg" || fail "no plot $1"
}
