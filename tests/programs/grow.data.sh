source "$(dirname "$0")/../support/programs.sh"
needs_data

expect '.nodes == 2708 and .metric == "accuracy" and .growing.score > 0.7' \
  --graph "$GRAPHONET_DATA/cora.npz" --only growing --epochs 4
refuses 'no split 10' --graph "$GRAPHONET_DATA/tolokers.npz" --split 10
# The full graph gets 0.823, and blocks that each serve a whole epoch get 0.812.
expect '.growing.score > 0.818' --graph "$GRAPHONET_DATA/tolokers.npz" --split 7 --only growing
