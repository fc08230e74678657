source "$(dirname "$0")/../support/programs.sh"

recorded=$tests/tasks/potentials
small=(--train "$recorded/painn.xyz" --width 4 --blocks 1 --epochs 2)
imported=(--load "$recorded/painn.safetensors" --cutoff 5)

has_usage
expect '.force_mae < 1e-8 and .energy_mae_per_atom < 1e-10' "${imported[@]}" --test "$recorded/painn.xyz"
expect '.seconds > 0 and .force_mae > 0 and .energy_drift < 1e-3' "${small[@]}" --save model \
  --test "$recorded/frames.xyz" --output predicted.xyz --simulate 20 --out plots
for plot in loss energy_errors force_errors energy; do
  has_plot plots/$plot
done
expect '.force_mae == 0 and .energy_mae_per_atom == 0' --load model --test predicted.xyz
expect '.seconds > 0' "${small[@]}" --model schnet
expect '.seconds > 0' "${imported[@]}" --train "$recorded/frames.xyz" --epochs 1 --save tuned
expect '.force_mae > 0' --load tuned --test "$recorded/painn.xyz"

# Velocity Verlet is of second order.
drift() { "${program[@]}" "${imported[@]}" --test "$recorded/painn.xyz" "$@" --json | jq .energy_drift; }
jq -en "$(drift --simulate 10 --step 2) / $(drift --simulate 20 --step 1) | . > 3.5 and . < 4.5" \
  > /dev/null || fail "half the step does not give a quarter of the drift"

printf '2\n\nH 0 0 0\nO 1 0 0\n' > bare.xyz
printf '2\n\nH 0 0 0\nN 1 0 0\n' > new.xyz
printf '2\n\nH 0 0 0\nO 0 0 0\n' > overlap.xyz
printf '2\nLattice="4 0 0 8 0 0 0 0 4"\nH 0 0 0\nO 1 0 0\n' > flat.xyz
printf '2\nenergy=1\nH 0 0 0\nO 1 0 0\n' > no_forces.xyz
head -n 4 "$recorded/frames.xyz" > short.xyz
expect '.force_mae == null' --load model --test bare.xyz --output out.xyz
refuses 'frame 1: it has no energy' --load model --test bare.xyz
refuses 'never seen the element N' --load model --test new.xyz --output out.xyz
refuses 'on top of each other' --load model --test overlap.xyz --output out.xyz
refuses 'singular' --load model --test flat.xyz --output out.xyz
refuses 'no_forces.xyz: frame 1: it has no forces' --train no_forces.xyz
refuses 'cut short' --train short.xyz
refuses 'cutoff' --load "$recorded/painn.safetensors" --test bare.xyz
refuses 'also the file of --test' --load model --test bare.xyz --output bare.xyz
refuses '--train or --load' --test bare.xyz
