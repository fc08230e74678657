# Also runs: predict
source "$(dirname "$0")/../support/programs.sh"

has_usage --graph edges.csv

# Three cliques of twenty. Only one node in three has a feature that tells its clique, so the labels
# need the graph.
awk 'BEGIN { split("=red,green,blue", names, ","); print "id,a,colour,b,c" > "nodes.csv"
  for (i = 0; i < 60; ++i) { clique = int(i / 20); told = i % 3 ? -1 : clique
    for (j = i + 1; j < 20 * (clique + 1); ++j) print "n" i "," "n" j > "edges.csv"
    print "n" i "," (told == 0) "," names[clique + 1] "," (told == 1) "," (told == 2) > "nodes.csv"
    print "n" i "," 1000.5 + 1000 * clique > "values.csv" } }'
graph=(--graph edges.csv --undirected --features nodes.csv)
own=("${graph[@]}" --label colour --width 8)

expect '.task == "nodes" and .metric == "accuracy" and .score == 1 and .baseline < 0.8
  and .deviation == 0 and .seconds > 0 and (.scores | length == 2)' \
  "${own[@]}" --runs 2 --out plots --output classes.csv
has_plot plots/validation
[[ $(head -1 classes.csv) == id,class,* && $(wc -l < classes.csv) == 61 ]] &&
  grep -q '^"n59","blue",' classes.csv || fail 'the predictions are wrong'
grep -qE '(^|,)"?=' classes.csv && fail 'a class name is a formula to a spreadsheet'

for training in full fixed neighbors clusters; do
  expect '.score == 1' "${own[@]}" --training $training --epochs 40
done

# Each model can be saved, and run on the raw files.
cut -d, -f1,2,4,5 nodes.csv > features.csv
for model in filter gcn sage gat gcnii gin; do
  expect '.score > 0.6' "${own[@]}" --model $model --residual --norm batch --dropout 0.1 --epochs 4 \
    --learning-rate 0.03 --save $model.safetensors
  "$(dirname "$program")/predict" --model $model.safetensors --graph edges.csv \
    --features features.csv --output $model.npy --json | jq --exit-status '.width == 3' > /dev/null ||
    fail "predict cannot run the model $model"
done

expect 'has("score")' --graph edges.csv --labels nodes.csv --label colour --epochs 1 --save bare
"$(dirname "$program")/predict" --model bare --graph edges.csv --output bare.npy > /dev/null ||
  fail 'predict cannot run a model of a graph without features'

values=(--graph edges.csv --undirected --features features.csv --labels values.csv --width 8)
expect '.metric == "rmse" and .score < .baseline / 2' "${values[@]}" --output values.out.csv
awk -F, '$1 ~ /n59/ { found = $2 > 2700 && $2 < 3300 } END { exit !found }' values.out.csv ||
  fail 'the predictions are not in the units of the labels'

full=("${values[@]}" --training full)
expect 'has("score")' "${full[@]}" --epochs 3 --checkpoint run.safetensors
expect 'has("score")' "${full[@]}" --epochs 6 --checkpoint run.safetensors --save resumed
expect 'has("score")' "${full[@]}" --epochs 6 --save unbroken
cmp resumed unbroken
refuses 'learning_rate' "${full[@]}" --epochs 6 --checkpoint run.safetensors --learning-rate 0.5

echo 'n0,n1,-2' | cat - <(sed 's/$/,1/' edges.csv) > signed.csv
refuses '--model sage' --graph signed.csv --undirected --features nodes.csv --label colour --model gcn
refuses '--graph' --features nodes.csv
refuses 'no labels' --graph edges.csv --task nodes
refuses 'color' "${graph[@]}" --label color
refuses 'no --size' "${own[@]}" --training full --size 10
refuses 'also the file of --features' "${own[@]}" --output nodes.csv
