source "$(dirname "$0")/../support/programs.sh"
needs_data

# Values from an independent implementation in NumPy.
expect '.nodes == 2485 and ([.lambda - 0.996379, .mu[0] - 206.850247, .mu[1] - 120.386178,
        .mu[8] - 53.823560] | all(fabs < 1e-6))' \
  --graph "$GRAPHONET_DATA/cora.npz" --model walk --layers 8
