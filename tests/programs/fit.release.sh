# Also runs: predict grow
source "$(dirname "$0")/../support/programs.sh"

# What the programs of release 1.1 saved: see tests/release/record_programs.sh.
cp -r "$tests"/release/programs/* .
programs=$(dirname "$program")
while IFS='|' read -r name maker files others; do
  "$programs/predict" $files --model "$name.model.safetensors" --output now.csv > /dev/null
  paste -d '\n' now.csv "$name.predicted.csv" | awk -F, '
    NR % 2 { count = split($0, now); next }
    NF != count { exit 1 }
    { for (k = 1; k <= NF; ++k) if (now[k] != $k && !($k + 0 == $k && (now[k] - $k) ^ 2 < 1e-9 * (1 + $k ^ 2))) exit 1 }' ||
    fail "the model $name predicts otherwise than it did"

  # The digest of made-up features follows the processor's rounding.
  [[ $name != diffusion ]] || continue
  [[ $maker == grow ]] || others+=" --width 4"
  for epochs in 3 4; do
    cp "$name.checkpoint.safetensors" before
    "$programs/$maker" $files $others --epochs $epochs --checkpoint "$name.checkpoint.safetensors" \
      > /dev/null || fail "the checkpoint $name does not go on"
    cmp -s before "$name.checkpoint.safetensors" && fail "the checkpoint $name took no step"
  done
done < cases.txt
cp "$tests/release/programs/values.checkpoint.safetensors" .
refuses '--metric or the data has changed' --graph edges.csv --features nodes.csv --label spend \
  --training full --width 4 --epochs 3 --metric mae --checkpoint values.checkpoint.safetensors
echo "Every model predicts as before, and every checkpoint goes on."
