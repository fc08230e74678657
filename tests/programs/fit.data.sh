source "$(dirname "$0")/../support/programs.sh"
needs_data

expect '.metric == "accuracy" and .score > 0.75 and .baseline < 0.65' \
  --graph "$GRAPHONET_DATA/cora.npz" --width 16 --epochs 10
expect '.metric == "roc_auc" and .score > 0.78' --graph "$GRAPHONET_DATA/tolokers.npz" --epochs 5
expect '.task == "graphs" and .metric == "rmse" and .score < 1.8' \
  --graph "$GRAPHONET_DATA/esol.npz" --width 16 --epochs 5
