source "$(dirname "$0")/../support/programs.sh"

has_usage
expect '.nodes == 200 and .metric == "relative_error" and .growing.score < 0.9 and .full.seconds > 0
  and .growing.sizes == [50, 100, 200] and .full.seconds_to_target <= .full.seconds
  and .full.seconds_to_target > 0 and (.growing | has("seconds_to_target"))' \
  --nodes 200 --epochs 3 --schedule geometric --out plots
has_plot plots/validation
expect '.growing.sizes | first == 256 and last == 600' --nodes 600 --epochs 3 --steps 2 --only growing
expect 'has("full") | not' --nodes 100 --epochs 3 --schedule adaptive --only growing

# Two cliques of ten. A node's feature tells its clique, and its labels follow from that.
awk 'BEGIN { for (i = 0; i < 20; ++i) {
  for (j = i + 1; j < 20; ++j) if ((i < 10) == (j < 10)) print "n" i "," "n" j > "edges.csv"
  print "n" i "," (i < 10 ? 500 : 700) + i % 3 > "features.csv"
  print "n" i "," (i < 10 ? "left" : "right") > "classes.csv"
  print "n" i "," (i < 10 ? 1000.5 : 3000.5) > "values.csv" } }'
own=(--graph edges.csv --undirected --features features.csv --epochs 8)
expect '.nodes == 20 and .metric == "roc_auc" and .growing.score == 1' "${own[@]}" --labels classes.csv \
  --save classes.safetensors
grep -aq 'undirected[\\":]*true' classes.safetensors && grep -aq right classes.safetensors ||
  fail 'the saved model does not say how to use it'

own+=(--labels values.csv --only growing --checkpoint run.safetensors)
expect '.metric == "rmse" and .growing.score < 150' "${own[@]}" --save first.safetensors
expect '.growing.sizes | length == 8' "${own[@]}" --save resumed.safetensors
cmp first.safetensors resumed.safetensors
refuses 'learning_rate' "${own[@]}" --learning-rate 0.5

fixed=(--nodes 60 --steps 2 --only full)
expect '.full.sizes | length == 2' "${fixed[@]}" --epochs 2 --checkpoint fixed.safetensors
expect '.full.sizes | length == 4' "${fixed[@]}" --epochs 4 --checkpoint fixed.safetensors --save longer
expect '.full.sizes | length == 4' "${fixed[@]}" --epochs 4 --save unbroken
cmp longer unbroken
growing=(--nodes 60 --steps 2 --only growing --schedule geometric --checkpoint growing.safetensors)
expect '.growing.sizes | length == 2' "${growing[@]}" --epochs 2
refuses 'epochs was 2 and is now 4' "${growing[@]}" --epochs 4

refuses 'missing.npz' --graph missing.npz
refuses 'no labels' --graph edges.csv
refuses '--labels needs --graph' --labels classes.csv
refuses '--start is 900' --nodes 100 --start 900
refuses 'no folder' --save missing/model.safetensors
refuses 'is a folder' --save plots
refuses 'is a folder' --checkpoint plots
refuses 'also the file of --features' "${own[@]}" --save ./features.csv
refuses 'also the file of --save' --save same --checkpoint same
refuses 'also the file of --save' --save same.full --checkpoint same
refuses '--out: cannot write' --out edges.csv

# A plot's name is known only at the end, and then it does not replace an input.
cp values.csv sizes.csv
"${program[@]}" --graph edges.csv --labels sizes.csv --epochs 1 --only full --out . &> log.txt &&
  fail 'a plot replaced the labels'
cmp values.csv sizes.csv
