source "$(dirname "$0")/../support/programs.sh"

has_usage
expect '.nodes == 1000 and (.mse | .product.usvt <= 4e-4 and .mean.usvt <= 1e-3 and
        .distance.usvt <= 2e-3)' --estimators usvt
expect '.mse | length == 7 and (.product | length == 5 and .constant == ([.[]] | max))' --nodes 100 --out table
has_plot table/errors

# Two cliques of 20 nodes, each edge listed once.
for ((i = 0; i < 40; ++i)); do
  for ((j = i / 20 * 20; j < i; ++j)); do echo "$i $j"; done
done > cliques.txt
expect '.edges == 380 and .held_out.block_histogram.blocks == 2 and
        .held_out[.best].log_likelihood > .held_out.constant.log_likelihood + 0.5 and
        (.statistics.triangles | .resampled / .original | . > 0.8 and . < 1.2)' \
  --graph cliques.txt --out plots
has_plot plots/graph
has_plot plots/estimate
has_plot plots/degrees
prints 'block_histogram' --graph cliques.txt

printf '0 1\n1 2\n' > path.txt
expect '.nodes == 3' --graph path.txt
printf '0 1\n1 2\n2 0\n' > triangle.txt
refuses 'not joined' --graph triangle.txt
refuses 'missing.txt' --graph missing.txt
refuses 'at least 2 nodes' --nodes 1
refuses 'max_nodes = 5000' --nodes 5001 --estimators neighborhood_smoothing
refuses '--estimators' --estimators guess
