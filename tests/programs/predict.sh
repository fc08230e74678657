source "$(dirname "$0")/../support/programs.sh"

models=$tests/io/models
torch=(--model "$models/torch.safetensors" --layers "$models/torch.json")
saved=(--model "$models/version1.model.safetensors")
graph=(--graph "$models/torch.npz" --output y.npy)

# close ACTUAL TYPE EXPECTED TYPE: the NPY files, of od's types f4 or f8, agree to 1e-5.
close() {
  numbers() { od -An -v -j 128 -t "$2" "$1" | jq --slurp .; }
  jq -e -n --argjson a "$(numbers "$1" "$2")" --argjson b "$(numbers "$3" "$4")" \
    '($a | length) == ($b | length) and ([$a, $b] | transpose | all(.[0] - .[1] | fabs < 1e-5))' \
    > /dev/null || fail "$1 differs from $3"
}

has_usage "${saved[@]}" "${graph[@]}"
expect '.nodes > 0 and .width > 0 and .ids == null' "${torch[@]}" "${graph[@]}"
close y.npy f4 "$models/torch.npy" f8
expect '.width == 2' "${saved[@]}" "${graph[@]}" --sum-duplicates --float64
close y.npy f8 "$models/version1.npy" f4

# This layer was a struct in the program that saved it, and is none of the library's.
expect '.rows == .nodes and .width == 1' --model "$models/edge_conv.model.safetensors" "${graph[@]}"
close y.npy f4 "$models/edge_conv.npy" f4
refuses "needs the input" --model "$models/operations.model.safetensors" "${graph[@]}"

solver=(--model "$tests/io/traced/solver.safetensors")
recorded=$tests/io/traced/solver.check.npz
expect '.difference < 1e-12' "${solver[@]}" --check "$recorded" --float64
expect '.difference > 1e-12 and .difference < 1e-5' "${solver[@]}" --check "$recorded"
expect '.difference < 1e-12' --model "$tests/io/traced/times.safetensors" \
  --check "$tests/io/traced/times.check.npz"
expect '.rows != .nodes and .width == 1' "${solver[@]}" --inputs "$recorded" --output y.npy
refuses "'constraints'" "${solver[@]}" --inputs "$models/torch.npz" --output y.npy
refuses "--output is required" "${solver[@]}" --inputs "$recorded"
refuses "export_traced" "${saved[@]}" --check "$recorded"
prints y.output.2.npy --model "$tests/io/traced/meta.safetensors" --output y.npy \
  --inputs "$tests/io/traced/meta.check.npz"

printf 'ann bob\nbob cy\n' > edges.txt
printf 'id,a,b,c\ncy,1,2,3\nann,4,5,6\nbob,7,8,9\ndee,0,1,0\n' > features.csv
expect '.nodes == 4 and .ids == "y.ids.txt"' "${saved[@]}" --graph edges.txt \
  --features features.csv --output y.npy
[[ $(sort y.ids.txt | xargs) == 'ann bob cy dee' ]] || fail "the ids are $(cat y.ids.txt)"

printf '1 2\n2 1\n' > inner.txt
printf '0.5 2 3\n4.5 5 6\n7.5 8 9\n' > rows.txt
inner=(--graph inner.txt --features rows.txt --output inner.npy)
expect '.nodes == 3 and any(.notes[]; test("count from 0"))' "${torch[@]}" "${inner[@]}"
refuses 'from 0 or from 1' "${saved[@]}" "${inner[@]}"

printf 'id,a,b,c,d,e,f\nann,1,2,3,4,5,6\nbob,1,2,3,4,5,6\ncy,1,2,3,4,5,6\n' > wide.csv
refuses 'takes 3 features, but the nodes have 6' "${saved[@]}" --graph edges.txt \
  --features wide.csv --output z.npy
refuses '--features' "${saved[@]}" --graph edges.txt --output z.npy
refuses 'list of its layers' --model "$models/torch.safetensors" "${graph[@]}"
refuses 'describes itself' "${saved[@]}" --layers "$models/torch.json" "${graph[@]}"
refuses "'checkpoint', not a model" --model "$models/version1.checkpoint.safetensors" "${graph[@]}"
[[ ! -e z.npy ]] || fail "a refused run wrote its output"
refuses 'also the file of --features' "${saved[@]}" --graph edges.txt --features features.csv \
  --output features.csv
refuses 'also the file of --graph' "${saved[@]}" --graph y.ids.txt --output y.npy
