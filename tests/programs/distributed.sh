# Also runs: predict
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

# A ring of three classes, whose ids are in no order.
awk 'BEGIN {
  srand(1)
  print "from,to" > "edges.csv"
  print "id,a,b,label" > "nodes.csv"
  for (i = 0; i < 300; ++i) {
    class = int(i / 100)
    for (step = 1; step <= 4; ++step) print "n" i * 7 % 300 ",n" (i + step) * 7 % 300 > "edges.csv"
    print "n" i * 7 % 300 "," class + 3 * rand() "," (class == 1) + 3 * rand() ",c" class > "nodes.csv"
  }
}'
ring=(--graph edges.csv --features nodes.csv --undirected --model gat --width 8 --threads 1)
program=("$binary")
refuses '--steps' "${ring[@]}" --steps 3
refuses '--save needs --graph' --save model.safetensors
refuses '--label needs --graph' --label class
refuses 'missing.csv' --graph missing.csv
expect '.score > 0.8 and .partitioned and .peak_megabytes >= 0' "${ring[@]}" --training full --epochs 40
mv result.json single.json
on 2
expect '.steps == 15' "${ring[@]}" --training full --epochs 15 --checkpoint ring.safetensors
on 3
expect ".ranks == 3 and (.score - $(jq .score single.json) | fabs) < 0.02" "${ring[@]}" \
  --training full --epochs 40 --checkpoint ring.safetensors --save model.safetensors --output own.csv
"$(dirname "$binary")/predict" --model model.safetensors --graph edges.csv --features nodes.csv \
  --output later.csv > /dev/null
diff <(cut -d, -f1,2 own.csv) <(cut -d, -f1,2 later.csv) || fail "predict disagrees"
expect '.score > 0.8 and (.partitioned | not)' "${ring[@]}" --training neighbors --size 20 --epochs 8

"${program[@]}" --graph missing.csv 2> error.txt && fail "no error"
[[ $(grep -c 'missing.csv' error.txt) == 1 ]] || fail "$(cat error.txt)"
