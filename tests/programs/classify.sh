source "$(dirname "$0")/../support/programs.sh"

# Two rings of 30 nodes. Only every third node's features tell its ring, so the edges must be used.
echo 'id,left,right' > features.csv
echo 'id,label' > labels.csv
for node in {0..59}; do
  ring=$((node / 30))
  told=$((node % 3 == 0))
  echo "$node $((ring * 30 + (node + 1) % 30))" >> edges.txt
  echo "$node,$((told * (1 - ring))),$((told * ring))" >> features.csv
  echo "$node,ring$ring" >> labels.csv
done
rings=(--graph edges.txt --features features.csv --labels labels.csv)

has_usage "${rings[@]}"
expect '.accuracy == 1 and .deviation == 0 and (.accuracies | length == 2)' \
  "${rings[@]}" --runs 2 --out plots
has_plot plots/validation_loss
expect '.accuracy == 1' "${rings[@]}" --model gat --epochs 100
expect '.accuracy == 1' "${rings[@]}" --model gcnii --layers 4 --width 16 --epochs 100
prints 'gcnii, depth 64' "${rings[@]}" --model gcnii --epochs 1

refuses 'missing.npz' --graph missing.npz
refuses '--labels' --graph edges.txt --features features.csv
refuses '--features' --graph edges.txt --labels labels.csv
refuses '--model' "${rings[@]}" --model sage
refuses '--runs' "${rings[@]}" --runs 0
refuses '--theta needs' "${rings[@]}" --theta 1
