source "$(dirname "$0")/../support/programs.sh"
needs_data

expect '.nodes == 2708 and .metric == "accuracy" and .growing.score > 0.7' \
  --graph "$GRAPHONET_DATA/cora.npz" --only growing --epochs 4
refuses 'no split 10' --graph "$GRAPHONET_DATA/tolokers.npz" --split 10
