source "$(dirname "$0")/../support/programs.sh"
needs_data

expect '.accuracy >= 0.81 and .deviation < 0.015' --graph "$GRAPHONET_DATA/cora.npz" --runs 10
expect '.accuracy >= 0.81' --graph "$GRAPHONET_DATA/cora.npz" --model gat --epochs 300
refuses 'no split 1' --graph "$GRAPHONET_DATA/cora.npz" --split 1
