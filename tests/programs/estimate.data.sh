source "$(dirname "$0")/../support/programs.sh"
needs_data

expect '.held_out | .block_histogram.log_likelihood > 0.7 * .constant.log_likelihood and
        .block_histogram.roc_auc > 0.95' \
  --graph "$GRAPHONET_DATA/tolokers.npz" --estimators block_histogram
