#!/usr/bin/env bash
# run_cases.sh PROGRAM [[data]]: runs a Catch2 program for CTest, to which 77 means "skipped".
# Catch2 itself exits with its number of failures, which could be 77.
if [[ ${2-} == '[data]' && -z ${GRAPHONET_DATA-} ]]; then
  echo "GRAPHONET_DATA is not set"
  exit 77
fi
"$@" || exit 1
