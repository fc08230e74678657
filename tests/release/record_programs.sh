#!/usr/bin/env bash
# tests/release/record_programs.sh FOLDER: records into FOLDER what the programs of release 1.1 save
# and predict, with that release out of the history. The files in programs/ were made so, and are
# never replaced.
source "$(dirname "${BASH_SOURCE[0]}")/../../cmake/scripts.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git -C "$root" archive 1991ce4 | tar -x -C "$work"
run() { GRAPHONET_BUILD=$work/build "$work/examples/run.sh" "$@" > /dev/null; }
mkdir -p "$1" && cd "$1"

mkdir rings
awk 'BEGIN { split("basic,plus,José", plans, ","); print "from,to,km" > "edges.csv"
  print "id,visits,age,plan,churn,spend,mail,post" > "nodes.csv"
  print "from,to,km,kind" > "roads.csv"; print "from,to,kind" > "kinds.csv"
  for (i = 0; i < 40; ++i) { id[i] = i == 3 ? "\"a \"\"b\"\" é\\\"" : "n" i }
  for (i = 0; i < 40; ++i) {
    print id[i] "," i % 7 / 10 "," (i % 9 ? 20 + i * 7 % 50 : "") "," plans[1 + i % 3] "," \
      (i % 4 ? "stays" : "leaves") "," 100.5 + 3 * i "," i % 2 "," (i % 3 == 0) > "nodes.csv"
    for (hop = 1; hop < 4; hop += 2) { ends = id[i] "," id[(i + hop) % 40]
      print ends "," 1 + i % 5 / 4 > "edges.csv"
      print ends "," 1 + i % 5 / 4 "," (i % 5 > 2 ? "long" : "short") > "roads.csv"
      print ends "," (i % 5 > 2 ? "long" : "short") > "kinds.csv" } }
  print id[0] "," id[1] ",2" > "edges.csv"
  for (g = 1; g <= 20; ++g) { size = 3 + g % 3
    for (i = 0; i < size; ++i) { print g > "rings/R_graph_indicator.txt"
      print i % 3 > "rings/R_node_labels.txt"; print i % 2 > "rings/R_edge_labels.txt"
      print first + i + 1 ", " first + (i + 1) % size + 1 > "rings/R_A.txt" }
    print g % 2 > "rings/R_graph_labels.txt"; first += size } }'

# Each line is a name, the program, the flags that predict gets too, and the other flags.
cat > cases.txt << 'END'
table|fit|--graph edges.csv --features nodes.csv|--undirected --label churn --ignore spend --model gin
values|fit|--graph edges.csv --features nodes.csv|--label spend --training full
several|fit|--graph edges.csv --features nodes.csv|--labels several.csv --feature-columns age plan
diffusion|fit|--graph edges.csv|--labels nodes.csv --label churn --layers 1
roads|fit|--graph roads.csv|--label kind
kinds|fit|--graph kinds.csv|--label kind
rings|fit|--graph rings|--undirected --layers 1
grown|grow|--graph edges.csv --features nodes.csv|--label churn --only full
END
sed -E 's/,[^,]*,[^,]*,[^,]*,[^,]*,[^,]*(,[^,]*,[^,]*)$/\1/' nodes.csv > several.csv
while IFS='|' read -r name program files others; do
  [[ $program == grow ]] || others+=" --width 4"
  run "$program" $files $others --epochs 2 --save "$name.model.safetensors" \
    --checkpoint "$name.checkpoint.safetensors" < /dev/null
  run predict $files --model "$name.model.safetensors" --output "$name.predicted.csv" < /dev/null
done < cases.txt
