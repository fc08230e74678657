source "$(dirname "$0")/../support/programs.sh"

# Two rings of 20 nodes, whose one feature hints at the ring.
for node in $(seq 0 39); do
  ring=$((node / 20))
  echo "$node $((ring * 20 + (node + 1) % 20))" >> edges.txt
  echo "$node,$((2 * ring + node % 3))" >> features.csv
  echo "$node,$ring" >> labels.csv
done
data=(--graph edges.txt --features features.csv --labels labels.csv --width 4)

has_usage --graph edges.txt
expect '.networks | length == 16 and (map(.accuracy) | max) > 0.8 and
        (.[1].verdict | test("shrink"))' "${data[@]}" --layers 1,12 --epochs 30 --recipe strong --out plots
has_plot plots/size
has_plot plots/gradients
prints 'before training' "${data[@]}" --layers 2 --epochs 2 --cure rescale
refuses '--cure' "${data[@]}" --cure aspirin
