source "$(dirname "$0")/../support/programs.sh"

small=(--layers 6 --width 8)
has_usage
expect '(.networks | length == 11) and (.mu | length == 7) and
        0 <= .jsr_gap[0] and .jsr_gap[0] <= .jsr_gap[1] and .jsr_gap[1] <= 1.001 - .lambda and
        ((.decades | add) - (.start / .mu[6] | log10) | fabs < 1e-9) and
        (.mu[6] | log10) <= .log10_certificate' "${small[@]}" --out plots
has_plot plots/mu_gat
has_plot plots/relative_mu_gcn
has_plot plots/decades
expect '[.networks[].runs[].relative_mu[-1]] | length == 4 and .[0] != .[1] and
        (.[:2] | max) < (.[2:] | min)' \
  --model gcn,pairnorm --activation tanh --layers 24 --width 8 --repeats 2
prints 'skip connection' "${small[@]}" --model gcnii,residual

# The largest component is a path of 3 nodes, on which the walk halves (1, 0, -1).
printf '0 1\n1 2\n3 4\n' > graph.txt
printf 'id,x\n0,1\n1,0\n2,-1\n3,5\n4,7\n' > features.csv
expect '.nodes == 3 and (.lambda - 0.5 | fabs < 1e-9) and (.mu[3] * 8 - (2 | sqrt) | fabs < 1e-9)' \
  --graph graph.txt --features features.csv --model walk --layers 3
expect '.nodes == 3 and .mu[0] > 0' --graph graph.txt --model gat --activation relu "${small[@]}"

trained=(--model gat --activation relu --layers 2 --epochs 30 --learning-rate 0.02 --keep kept)
expect '.accuracy > 0.8' "${trained[@]}"
mv result.json first.json
expect ". == $(< first.json)" "${trained[@]}"
echo damaged > kept/*.safetensors
refuses 'kept/gat-relu' "${trained[@]}"

expect '(.decades | add) - (.mu[0] / .mu[6] | log10) | fabs < 1e-9' "${small[@]}" --model residual
expect '.lambda == null and .jsr_gap == [0, 1] and .log10_certificate == null and
        (.cut_short | length) == 2' "${small[@]}" --model gat --bounds off

adds_up='((.decades | add) - (.mu[0] / .mu[-1] | log10) | fabs < 1e-9) and (.verdict | length) > 0'
rm -r kept
expect '.accuracy > 0.8' "${trained[@]}"
expect "$adds_up and (.mu | length) == 3 and (.gradient_norms | min) > 0" --load kept/*.safetensors \
  --out loaded
has_plot loaded/relative_mu_loaded
for name in gat molecules; do
  expect "$adds_up and .decades.graph != 0" --load "$tests/io/traced/$name.safetensors" \
    --inputs "$tests/io/traced/$name.check.npz"
done
refuses 'takes 32 features' --load kept/*.safetensors --graph graph.txt --features features.csv
refuses '--load' --load kept/*.safetensors --model gcn

refuses 'no labels' --graph graph.txt --epochs 1
refuses 'walk' --model walk --epochs 1
refuses '--graph' --features features.csv
refuses '--activation' --activation step
refuses '--layers' --layers 0
refuses 'missing.npz' --graph missing.npz
