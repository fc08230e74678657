source "$(dirname "$0")/../support/programs.sh"

cases=$tests/io/cases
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
predict --model model --graph edges.csv --features moved.csv --output q.csv 2>&1 | grep -q "'east'" ||
  fail 'an unseen category is not noted'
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
