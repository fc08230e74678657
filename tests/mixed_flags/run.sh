# run.sh runs|stops PROGRAM: the program ends well, or stops and names the cause.
ulimit -c 0
if [[ $1 == runs ]]; then
  exec "$2"
fi
grep -qw avx2 /proc/cpuinfo || exit 77
if output=$("$2" 2>&1); then
  echo "FAILED: it ran"
  exit 1
fi
echo "$output"
[[ $output == *'different -march'* && $output == *'16 bytes'* && $output == *'32 bytes'* ]]
