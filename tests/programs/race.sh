source "$(dirname "$0")/../support/programs.sh"

has_usage

# The margin is so wide that a lap meets the target when it is first scored, on any machine.
arrives='all(.methods[]; .reached == 2 and .seconds > 0 and has("score") and has("final_score"))'
expect "(.methods | keys) == [\"fixed\", \"full\", \"growing\"] and .target > 10 and $arrives" \
  --nodes 16 --runs 2 --margin 10 --out plots
has_plot plots/race

awk 'BEGIN { for (i = 0; i < 40; ++i) {
  for (j = i + 1; j < 40; ++j) if ((i < 20) == (j < 20)) print i "," j > "edges.csv"
  print i "," (i < 20) + i % 3 "," (i < 20 ? "left" : "right") > "nodes.csv" } }'
expect "(.methods | length == 5) and .methods.full.size == 40 and .target == 0 and $arrives" \
  --graph edges.csv --undirected --features nodes.csv --labels nodes.csv --width 4 --runs 2 --margin 1

cliques=(--graph edges.csv --undirected --features nodes.csv --labels nodes.csv --width 4 --runs 2)
expect ".target == 0.125 and .methods.growing.score > 0" "${cliques[@]}" --target 0.125
! "$program" "${cliques[@]}" --target 2 > said 2>&1 && grep -q 'short of --target' said ||
  fail 'a target out of reach is not refused'

refuses '--graph' --model gcn
refuses '--margin' --margin -1
