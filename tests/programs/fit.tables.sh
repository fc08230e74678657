# Also runs: predict
source "$(dirname "$0")/../support/programs.sh"

cases=$tests/data/cases
predict() { "$(dirname "$program")/predict" "$@" > /dev/null; }

# As a spreadsheet saves them: text ids, a category, gaps, and a label in the middle that every third
# row lacks. A customer leaves if in the south or young.
awk 'BEGIN { ORS = "\r\n"; split("North,South,=West", regions, ","); print "source,target" > "edges.csv"
  print "\357\273\277customer,region,churn,age,visits" > "nodes.csv"
  for (i = 0; i < 150; ++i) { region = 1 + int(i / 50); age = 20 + i * 7 % 50
    print "c" i ",c" (i + 1) % 150 > "edges.csv"
    print "c" i "," regions[region] "," (i % 3 ? (region == 2 || age < 30 ? "left" : "stayed") : "") "," \
      (i % 11 ? age : "") "," i % 4 > "nodes.csv" } }'
reordered() { sed '1s/^\xef\xbb\xbf//; s/\r//' "$1" | awk -F, -v OFS=, "{ print $2 }" | { read -r first; echo "$first"; tac; }; }
reordered nodes.csv '$5, $3, $4, $1, $2' > nodes2.csv
reordered edges.csv '$2, $1' > edges2.csv

for k in '' 2; do
  files=(--graph edges$k.csv --features nodes$k.csv)
  expect '.score > 0.8' "${files[@]}" --undirected --label churn --model sage --width 16 --save model$k
  predict --model model$k "${files[@]}" --output p$k.csv
done
predict --model model --graph edges2.csv --features nodes2.csv --output mixed.csv
cmp p.csv p2.csv
cmp p.csv mixed.csv
[[ $(head -1 p.csv) == 'id,class,"left","stayed"' && $(wc -l < p.csv) == 151 ]] &&
  grep -q '^"c75","left",' p.csv || fail 'the predictions are wrong'

sed 's/=West/East/' nodes.csv > moved.csv
predict --model model --graph edges.csv --features moved.csv --output q.csv 2> notes.txt
grep -q "'east'" notes.txt || fail 'an unseen category is not noted'
cut -d, -f1,2,3,5 nodes.csv > short.csv
{ predict --model model --graph edges.csv --features short.csv --output q.csv 2>&1 || true; } |
  grep -q "no column headed 'age'" || fail 'a missing column is not named'

sed 's/churn/Label/' nodes.csv > labelled.csv
expect '.task == "nodes"' --graph edges.csv --features labelled.csv --epochs 1
expect '.metric == "roc_auc"' --graph "$cases/multilabel.npz" --epochs 1
expect '.score > 0.9' --graph "$cases/no_features.npz"
expect 'has("score")' --graph "$cases/overlap.npz" --epochs 1 2> notes.txt
grep -q overlap notes.txt || fail 'an overlap is not noted'
awk 'BEGIN { print "id,f,label"; for (i = 0; i < 120; ++i) print i "," i % 7 "," (i % 12 == 0) }' > rare.csv
expect '.majority > 0.9 and has("macro_f1")' --graph "$cases/ring120.csv" --features rare.csv --epochs 1

# The model also remembers which columns held the ids and the edges' ends, and that no weight was read.
{ echo caller,callee,weight; for k in $(seq 1 40); do echo "$k,$((k * 7 % 40 + 1)),$k"; done; } > calls.csv
{ echo customer,day,code,churn
  for k in $(seq 1 40); do echo "$k,$((20240101 + k % 29)),$((k % 3)),$((k % 2))"; done; } > people.csv
awk -F, -v OFS=, '{ print $2, $3, $1 }' calls.csv > turned.csv
{ echo day,code,customer; tail -n +2 people.csv | tac | awk -F, '{ print $2 "," $3 ".0," $1 }'; } > later.csv
calls=(--graph calls.csv --features people.csv --label churn --categories code --epochs 3)
expect 'has("score")' "${calls[@]}" --columns caller callee --save calls.safetensors --output fitted.csv
run_calls() { "$(dirname "${program[0]}")/predict" --model calls.safetensors "$@" --output later_out.csv; }
run_calls --graph turned.csv --features later.csv > /dev/null
paste -d, fitted.csv later_out.csv | awk -F, '$1 != $5 || ($3 - $7) ^ 2 > 1e-6 { exit 1 }' ||
  fail 'predict reads other columns than fit did'
# This model was fitted in the same way, and holds the headings among its metadata.
older=(--model "$tests/io/models/headings_in_metadata.model.safetensors" --graph turned.csv --features later.csv)
predict "${older[@]}" --output recalled.csv
predict "${older[@]}" --output told.csv --columns caller callee --id customer
cmp recalled.csv told.csv
expect 'has("score")' "${calls[@]}" --save calls.safetensors
cut -d, -f1,2 calls.csv > bare.csv
run_calls --graph bare.csv --features later.csv 2> error.txt && fail 'missing weights go unnoticed'
grep -q 'weight' error.txt || fail "$(< error.txt)"
sed -i '1s/code/day/' people.csv
refuses "two columns are headed 'day'" --graph calls.csv --features people.csv --label churn
