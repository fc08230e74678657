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
need_core
install_missing
components=$(components_of "$root/examples/$program.cpp")
need_for $components
[[ $program == quickstart ]] || need_for programs
[[ " $* " != *" --out"[\ =]* ]] || need_for plots
install_missing
configure examples -DGRAPHONET_BUILD_EXAMPLES=ON -DGRAPHONET_PROGRAMS="$program" \
  -DGRAPHONET_COMPONENTS="${components//$'\n'/;}"
build examples "$program"
unlock
exec "$builds/examples/bin/$program" "$@"
