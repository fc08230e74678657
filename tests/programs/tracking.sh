source "$(dirname "$0")/../support/programs.sh"

has_usage
expect '.roc_auc > 0.5 and .seconds > 0' --epochs 1
