#!/usr/bin/env bash
# examples/run.sh [PROGRAM [ARGUMENTS]]: installs what the program lacks, builds it and runs it.
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/scripts.sh"

program=grow
if [[ $# -gt 0 && $1 != -* ]]; then
  program=$1
  shift
fi
programs=$(cd "$root/examples" && printf '%s ' *.cpp | sed 's/\.cpp//g')
if [[ " $programs" != *" $program "* || $program == *" "* ]]; then
  echo "There is no program '$program'. Choose one of: $programs" >&2
  exit 1
fi

lock
[[ " $* " != *" --out"[\ =]* ]] || need_for plots
build_program "$program"
unlock
exec "$builds/examples/bin/$program" "$@"
