#!/usr/bin/env bash
# tests/release/record.sh FOLDER: records the fixtures of release 1.0 into FOLDER, with that
# release's headers out of the history. Those in fixtures/ were made so, and are never replaced.
source "$(dirname "${BASH_SOURCE[0]}")/../../cmake/scripts.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git -C "$root" archive 43a3d4e include | tar -x -C "$work"
"${CXX:-c++}" -std=c++20 -I "$work/include" -I "$root/tests" -I /usr/include/eigen3 \
  "$root/tests/release/record.cpp" -o "$work/record"
mkdir -p "$1" && cd "$1" && "$work/record"
