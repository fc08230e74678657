source "$(dirname "$0")/../support/programs.sh"

small=(--agents 12 --trajectories 30)
has_usage
expect '.growing.relative_cost > 1 and .growing.relative_cost * .expert_cost < .uncontrolled_cost
  and .full.relative_cost * .expert_cost < .uncontrolled_cost and .full.seconds > 0
  and .deploy.agents == 500 and .deploy.cost < .deploy.uncontrolled_cost' \
  "${small[@]}" --epochs 25 --normalization degree --deploy 500

expect '(.runs | map([.start, .step])) == [[1, 2], [1, 20], [6, 2], [6, 20], [12, 0]]
  and .growing == .runs[0] and .full.deviation > 0' \
  "${small[@]}" --epochs 2 --start 1,6 --step 2,20 --repeats 2 --out plots
has_plot plots/cost_from_1
has_plot plots/cost_from_6
has_plot plots/paths

# A swarm that starts at full size is the full run, on any number of threads.
expect '.growing.relative_cost == .full.relative_cost' --agents 8 --epochs 2 --threads 1
expect ".full.relative_cost == $(jq .full.relative_cost result.json)" \
  --agents 8 --epochs 2 --threads 3
prints 'no control' "${small[@]}" --epochs 1 --save controller.safetensors
grep -q GraphFilter controller.safetensors || fail "no controller was saved"

refuses '--start 13 is more than --agents 12' "${small[@]}" --start 13
refuses 'cannot write' --save missing/controller.safetensors
refuses '--agents' --agents 1
refuses '--step' --step 0
refuses '--normalization' --normalization other
