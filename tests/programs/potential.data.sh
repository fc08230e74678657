source "$(dirname "$0")/../support/programs.sh"
needs_data

# Without a model, the mean force component of these cells is 0.57 eV/Å.
expect '.force_mae < 0.25 and .energy_drift < 1e-3' --train "$GRAPHONET_DATA/Si_train.xyz" \
  --test "$GRAPHONET_DATA/Si_test.xyz" --epochs 2 --width 16 --blocks 2 --simulate 20
