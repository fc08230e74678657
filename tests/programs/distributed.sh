source "$(dirname "$0")/../support/programs.sh"
source "$tests/support/mpi.sh"

binary=${program[0]}
on() { program=(mpirun -np "$1" "$binary"); }
close_to() { echo "(.loss - $(jq .loss "$1") | fabs) < 1e-4 * .loss"; }

has_usage
refuses '--start is 900' --nodes 100 --start 900

small=(--nodes 191 --start 20 --steps 6 --batch 5 --threads 1)
expect '.ranks == 1 and .loss > 0 and .bytes_sent == 0' "${small[@]}"
mv result.json single.json
for ranks in 2 3; do
  on $ranks
  expect ".ranks == $ranks and $(close_to single.json)" "${small[@]}" --mode data
  expect "$(close_to single.json) and .graph_bytes * $ranks < 1.01 * $(jq .graph_bytes single.json)" \
    "${small[@]}" --mode graph
done

# Only rank 0 meets this error. All end, and it is told once.
"${program[@]}" --checkpoint missing/run.safetensors 2> error.txt && fail "no error"
[[ $(grep -c 'missing' error.txt) == 1 ]] || fail "$(cat error.txt)"

# Rank 1 of 2 is killed after the first checkpoint, and 3 ranks finish the run. If the run was over
# before the signal came, it is made longer.
for steps in 100 400 1600; do
  long=(--nodes 101 --steps "$steps" --batch 2 --threads 1)
  rm -f run.safetensors
  mpirun -np 2 bash -c 'echo $$ > "pid.$OMPI_COMM_WORLD_RANK"; exec "$@"' _ \
    "$binary" "${long[@]}" --checkpoint run.safetensors &> killed.txt &
  job=$!
  while [[ ! -e run.safetensors ]] && kill -0 $job 2> /dev/null; do sleep 0.01; done
  kill -KILL "$(< pid.1)" 2> /dev/null || true
  wait $job || true
  expect '.resumed_at > 0' "${long[@]}" --checkpoint run.safetensors
  [[ $(jq .resumed_at result.json) == "$steps" ]] || break
done
mv result.json resumed.json
on 2
expect "$(close_to resumed.json) and $(jq .resumed_at resumed.json) < $steps" "${long[@]}"
cat resumed.json result.json
