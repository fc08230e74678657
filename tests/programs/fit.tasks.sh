# Also runs: predict
source "$(dirname "$0")/../support/programs.sh"

# predicts ROWS [ARGUMENTS]: predict runs the saved model on the raw files.
predicts() {
  "$(dirname "$program")/predict" --model model --output y.npy --json "${@:2}" |
    jq --exit-status ".rows == $1" > /dev/null || fail "predict does not give $1 rows for: ${*:2}"
}

# Rings and paths of the same sizes and atoms, so that only the edges tell them apart.
mkdir rings
awk 'BEGIN { for (g = 1; g <= 60; ++g) { size = 4 + g % 5; ring = g % 2
    for (i = 0; i < size; ++i) { print g > "rings/R_graph_indicator.txt"
      print i % 3 > "rings/R_node_labels.txt"; print 100 + i % 2 / 2 > "rings/R_node_attributes.txt"
      if (i + 1 < size || ring) { print first + i + 1 ", " first + (i + 1) % size + 1 > "rings/R_A.txt"
        print i % 2 > "rings/R_edge_labels.txt" } }
    print ring > "rings/R_graph_labels.txt"; first += size
    print (g % 3 ? ring : "") "," (size > 5) > "several.csv" } }'
rings=(--graph rings --undirected --width 8 --layers 2 --size 8 --learning-rate 0.01)

expect '.task == "graphs" and .metric == "accuracy" and .score == 1' "${rings[@]}" --epochs 20 \
  --save model --output graphs.csv
[[ $(wc -l < graphs.csv) == 61 && $(sed -n 2p graphs.csv) == 1,* ]] || fail 'the graphs are misnamed'
predicts 60 --graph rings
expect '.metric == "macro_f1"' "${rings[@]}" --epochs 2 --training growing --metric macro_f1 \
  --balance-classes --model gcn
expect '.metric == "average_precision" and .score > 0.8' "${rings[@]}" --epochs 20 \
  --labels several.csv --metric average_precision --output several.out.csv
[[ $(head -1 several.out.csv) == id,label0,label1 ]] || fail 'several labels are not told apart'
expect 'has("score")' "${rings[@]}" --epochs 2 --checkpoint run
expect 'has("score")' "${rings[@]}" --epochs 4 --checkpoint run --save resumed
expect 'has("score")' "${rings[@]}" --epochs 4 --save unbroken
cmp resumed unbroken
refuses 'not offered for graphs' "${rings[@]}" --training clusters
refuses 'does not suit' "${rings[@]}" --metric rmse
refuses 'collection of graphs' --graph rings --task nodes
refuses 'folder that --graph reads' "${rings[@]}" --output rings/R_graph_labels.txt
expect '.target_scores | length == 2' "${rings[@]}" --epochs 1 --labels several.csv
mkdir plots && ln -s /dev/full plots/validation.svg
"${program[@]}" "${rings[@]}" --epochs 1 --out plots &> log.txt && fail 'a lost plot goes unnoticed'
grep -q 'cannot write plots/validation.svg' log.txt || fail "$(< log.txt)"

# Cliques of eight, each less one link. The first eight cliques are also roads.
awk 'BEGIN { print "source,target,length,kind,cost" > "roads.csv"
  for (i = 0; i < 320; ++i) { if (i < 64) print "n" i "," i % 8 / 8 > "nodes.csv"
    for (j = i + 1; int(j / 8) == int(i / 8); ++j) if (i % 8 || j > i + 1) {
      print "n" i ",n" j > "links.csv"; size = (7 * i + j) % 10 / 10
      if (i < 64) print "n" i ",n" j "," size "," (size > 0.45 ? "long" : "short") "," \
        500.5 + 100 * size > "roads.csv" } } }'
head -216 links.csv > few.csv

expect '.task == "links" and .metric == "roc_auc" and .score > 0.95' --graph links.csv \
  --output missing.csv --top 8 --save model
"$(dirname "$program")/predict" --model model --graph links.csv --output again.csv > /dev/null
head -9 again.csv | cmp - missing.csv
awk -F '[",n]+' 'NR > 1 { right += $2 % 8 == 0 && $3 == $2 + 1 } END { exit !(NR == 9 && right > 5) }' \
  missing.csv || fail "these are not the missing links: $(cat missing.csv)"
expect '.metric == "hits@10"' --graph few.csv --task links --features nodes.csv --width 8 \
  --link-score dot --metric hits@10 --epochs 3 --save model --checkpoint links
refuses '--task links' "${rings[@]}" --top 3
refuses 'features on the edges' --graph few.csv --model gine --features nodes.csv --task links

roads=(--graph roads.csv --features nodes.csv --width 8 --epochs 60)
expect '.task == "edges" and .score > 0.99' "${roads[@]}" --label kind --save model --output kinds.csv
grep -q '^"n0","n2","short",' kinds.csv || fail 'the edges are misnamed'
predicts 216 --graph roads.csv --features nodes.csv
expect '.task == "edges" and .metric == "mae" and .score < 8' "${roads[@]}" --task edges --metric mae \
  --checkpoint edges --save model
predicts 216 --graph roads.csv --features nodes.csv

# A node's learnt vector follows its id, whatever the order of the rows.
cut -d, -f1,2,4 roads.csv > kinds.csv
(head -1 kinds.csv && tail -n +2 kinds.csv | tac) > reversed.csv
expect '.task == "edges"' --graph kinds.csv --label kind --width 8 --epochs 1 --save model
for order in kinds reversed; do
  predicts 216 --graph $order.csv
  tail -c $((4 * 216)) y.npy | od -An -v -w4 -f > $order.txt
done
tac reversed.txt | paste kinds.txt - | awk '($1 - $2) ^ 2 > 1e-10 { exit 1 }' ||
  fail 'the order of the rows changes the predictions'

# Edge features serve labels on nodes too.
expect '.task == "nodes"' --graph roads.csv --labels nodes.csv --model gine --width 8 --epochs 2 \
  --save model
predicts 64 --graph roads.csv
