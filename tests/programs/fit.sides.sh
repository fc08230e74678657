# Also runs: predict inspect
source "$(dirname "$0")/../support/programs.sh"
programs=$(dirname "$program")

# A generator that every awk runs alike.
draw='function draw(count) { state = (state * 16807) % 2147483647; return int(state / 7) % count } BEGIN { state = 1 }'

# Each user likes films of one of four kinds. Users and films both count from 0.
awk "$draw"'BEGIN { print "userId,movieId"
  for (u = 0; u < 120; ++u) for (k = 0; k < 12; ++k) print u "," 4 * draw(20) + u % 4 }' > likes.csv
"$programs/inspect" likes.csv --json 2> /dev/null | jq -e '.sides == [120, 80] and .relations == 1' > /dev/null ||
  fail "the sides are miscounted"
small=(--width 32 --epochs 60)
expect '.score > 0.7 and .baseline < 0.3' --graph likes.csv --metric recall@10 "${small[@]}" --save model --output best.csv
awk -F, 'NR > 1 && NR < 100 { gsub(/"/, ""); if (($1 - $2) % 4) exit 1 }' best.csv || fail "the best links mix the kinds"

top() { "$programs/predict" --model model --graph "$1" --top 3 --output "$2" > /dev/null 2>&1; }
top likes.csv top.csv
[[ $(wc -l < top.csv) == 361 && $(head -1 top.csv) == source,target,score ]] || fail "each user needs three films"
! tr -d '"' < top.csv | cut -d, -f1,2 | grep -qxFf likes.csv || fail "a known link is recommended"
(head -1 likes.csv && tail -n +2 likes.csv | sort -r) > shuffled.csv
top shuffled.csv again.csv
cmp top.csv again.csv || fail "the order of the rows matters"
"$programs/predict" --model model --graph likes.csv --pairs top.csv --output scored.csv > /dev/null 2>&1
paste -d, top.csv scored.csv | awk -F, 'NR > 1 && ($1 != $4 || $2 != $5 || ($3 - $6) ^ 2 > 1e-8) { exit 1 }' ||
  fail "--pairs scores otherwise than --top"

sed '2,$s/\(.*\),/u\1,m/' likes.csv > named.csv
(head -1 named.csv && tail -n +2 named.csv | sort -r) > shuffled.csv
for order in named shuffled; do
  expect '.task == "links"' --graph $order.csv --width 4 --epochs 2 --output $order.links.csv
done
cmp named.links.csv shuffled.links.csv || fail "the order of rows with text ids matters"

# A new user is known by their films. One who is not in the graph is refused.
printf '999,%s\n' 1 5 9 13 17 | cat likes.csv - > later.csv
top later.csv later_top.csv
grep '^999,' later_top.csv | awk -F, '$2 % 4 != 1 { exit 1 } END { exit NR != 3 }' || fail "the new user gets other films"
printf 'userId,movieId\n1,100\n' > unknown.csv
(program=("$programs/predict") && refuses "no target '100'" --model model --graph likes.csv --pairs unknown.csv --output p.csv)

# Each side has a table, beside its learnt rows.
awk 'BEGIN { print "id,age"; for (u = 0; u < 120; ++u) print u "," 20 + u % 4 }' > users.csv
awk 'BEGIN { print "id,genre"; for (i = 0; i < 80; ++i) print i ",g" i % 4 }' > films.csv
tables=(--graph likes.csv --features users.csv --target-features films.csv)
expect '.score > 0.7' "${tables[@]}" --metric recall@10 "${small[@]}" --save model --output best.csv
"$programs/predict" "${tables[@]}" --model model --output again.csv > /dev/null 2>&1
cmp <(head -9 best.csv | cut -d, -f1,2) <(head -9 again.csv | cut -d, -f1,2) || fail "predict lists other links than fit"

# Random links cannot be predicted, if the negatives cross the sides too.
awk "$draw"'BEGIN { print "% bip unweighted"; for (k = 0; k < 3000; ++k) print 1 + draw(200), 1 + draw(100) }' > random.txt
expect '.metric == "roc_auc" and .score > 0.42 and .score < 0.58' --graph random.txt "${small[@]}"
awk "$draw"'BEGIN { print "source,target"; for (k = 0; k < 12000; ++k) print "u" k % 8000 ",i" draw(5000) }' > large.csv
expect '.task == "links"' --graph large.csv --width 2 --epochs 1 --link-score mlp --output across.csv --top 50
[[ $(grep -c '^"u[0-9]*","i' across.csv) == 50 ]] || fail "a proposed link lies within one side"

# The label says whether more of a node's edges come in by the first type than by the second.
awk "$draw"'BEGIN { print "head,relation,tail" > "triples.csv"; print "id,label" > "labels.csv"
  for (k = 0; k < 2000; ++k) { type = draw(3); tail = k % 400; lead[tail] += (type == 0) - (type == 1)
    print "e" draw(400) ",r" type ",e" tail > "triples.csv" }
  for (node = 0; node < 400; ++node) print "e" node "," (lead[node] > 0 ? "yes" : "no") > "labels.csv" }'
typed=(--graph triples.csv --labels labels.csv --metric accuracy --width 8 --epochs 6)
expect '.score > 0.95 and (.recipe | contains("rgcn"))' "${typed[@]}" --save model --output fitted.csv
"$programs/predict" --model model --graph triples.csv --output again.csv > /dev/null 2>&1
cmp <(cut -d, -f1,2 fitted.csv | sort) <(cut -d, -f1,2 again.csv | sort) || fail "predict reads the types otherwise"
expect '.score < 0.8' "${typed[@]}" --model gcn
expect '.task == "links" and (.recipe | contains("rgcn"))' --graph triples.csv --width 4 --epochs 2 --output links.csv
tail -n +2 triples.csv | tr -d er | tr , ' ' > numbers.txt
expect '.task == "links"' --graph numbers.txt --relation 1 --model gcn --width 4 --epochs 2 --save plain --output links.csv
"$programs/predict" --model plain --graph numbers.txt --output again.csv > /dev/null 2>&1
cmp links.csv again.csv || fail "predict reads other columns as the ends"
echo "e1,r9,e2" >> triples.csv
(program=("$programs/predict") && refuses "type 'r9'" --model model --graph triples.csv --output p.csv)
refuses 'needs types' --graph likes.csv --model rgcn
refuses 'recall@K' --graph likes.csv --metric recall@0
echo "Sides and types hold from the files to the predictions."
