# Also runs: cures estimate grow oversmoothing race
source "$(dirname "$0")/../support/programs.sh"

# Every program takes the tables that fit takes: text, gaps, dates, and labels in a column so headed.
awk 'BEGIN { print "id;plan;age;joined;Label" > "nodes.csv"
  for (i = 0; i < 60; ++i) { side = int(i / 30)
    print "n" i ",n" 30 * side + (i + 1) % 30 "\nn" i ",n" 30 * side + (i + 7) % 30 > "edges.csv"
    print "n" i ";" (side && i % 5 ? "plus" : "basic") ";" (i % 9 ? 20 + i % 7 : "") ";2023-05-" 10 + i % 19 ";" \
      (side ? "yes" : "no") > "nodes.csv" } }'
files=(--graph edges.csv --features nodes.csv)
with() { program=("$(dirname "$program")/$1") && expect "$2" "${files[@]}" "${@:3}"; }

with classify '.accuracy > 0.9' --epochs 50
with cures '.networks[0].accuracy > 0.9' --layers 1 --width 4 --epochs 50 --recipe strong --cure none
with grow '.growing.score > 0.9' --undirected --only growing --epochs 3
with race '.target > 0.9' --undirected --runs 1 --epochs 10 --width 4
with oversmoothing 'length > 0' --layers 2 --repeats 1 --epochs 2
with estimate 'length > 0'
