source "$(dirname "$0")/../support/programs.sh"

# Two camps of users, each of which likes what the other does not.
awk 'BEGIN { print "userId,movieId,rating"
  for (u = 1; u <= 150; ++u) for (i = 1; i <= 24; ++i)
    if ((u * 7 + i * 3) % 5) print u "," i "," ((u + i) % 2 ? 5 : 1) }' > ratings.csv
small=(--ratings ratings.csv --start 8 --step 2 --splits 1)

has_usage "${small[@]}"
expect '.baseline_rmse > 1.5 and .growing.rmse < 1 and .full.rmse < 1' "${small[@]}" --target 3 --out plots
has_plot plots/relative_rmse
expect '.growing.rmse < .baseline_rmse / 2 and .full.seconds > 0' "${small[@]}" --task all
expect '.schedules[0] | .start == 5 and .step == 3' --ratings ratings.csv --target 3 --splits 1
refuses 'there are 24' --ratings ratings.csv --target 3 --sweep
prints 'the training mean' "${small[@]}" --target 3

refuses "'258'" "${small[@]}"
refuses 'there are 24 items' "${small[@]}" --target 3 --nodes 25
refuses 'missing.csv' --ratings missing.csv
