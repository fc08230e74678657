source "$(dirname "$0")/../support/programs.sh"

has_usage
expect '.nodes == [50, 200, 800] and .slope <= -0.5 and .output_slope <= -0.4 and
        (.assumptions | length == 5 and all) and
        ([.gradient_gap + .output_gap, .bound + .output_bound] | transpose | all(.[0] < .[1]))' \
  --nodes 50,200,800 --repeats 3 --out plots
has_plot plots/transfer
expect '.assumptions.AS1 | not' --nodes 2,20 --repeats 1 --rate 2 --latents uniform
prints 'gamma is 15050' --nodes 10,20 --repeats 1
refuses 'two different sizes' --nodes 50,50
refuses '--threshold' --threshold 0
expect '.trained_loss < 0.05 * .untrained_loss and .slope <= -0.4 and .output_slope <= -0.4 and
        .bound == null' --network edges --nodes 15,120 --repeats 2 --width 4
refuses 'at most 1000 nodes' --network edges --nodes 50,2000
