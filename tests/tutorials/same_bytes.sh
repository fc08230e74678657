# same_bytes.sh PROGRAM: the program of the tutorial on one's own files writes what its commands do.
source "$(dirname "$0")/../support/programs.sh"

cp "$tests"/../docs/tutorial-data/{edges,nodes}.csv .
files=(--graph edges.csv --features nodes.csv)
"${program[@]}"
"$(dirname "$program")/fit" "${files[@]}" --undirected --label churn --save fit.safetensors --output fit.csv
"$(dirname "$program")/predict" "${files[@]}" --model fit.safetensors --output predict.csv
cmp churn.safetensors fit.safetensors
cmp churn.csv fit.csv
cmp churn.csv predict.csv
[[ $(wc -l < churn.csv) == 151 ]] || fail 'not every customer has a prediction'
