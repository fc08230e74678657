# Also runs: predict
source "$(dirname "$0")/../support/programs.sh"

# Rings of eleven, in which one node tells the class.
awk 'BEGIN { print "id,a,b,label" > "nodes.csv"
  for (i = 0; i < 220; ++i) { ring = int(i / 11); told = i % 11 ? -1 : ring % 2
    print i "," 11 * ring + (i + 1) % 11 > "edges.csv"
    print i "," (told == 0) "," (told == 1) "," (ring % 2 ? "odd" : "even") > "nodes.csv" } }'
data=(--graph edges.csv --undirected --features nodes.csv --epochs 8)

expect '.search.trials == 5 and .search.winner > 1 and .validation > .search.default_validation
  and (.search.ends | add == 5) and .baseline < .score' \
  "${data[@]}" --width 4 --search-trials 5 --out plots --save found --checkpoint run
has_plot plots/search
recipe=$("$program" "${data[@]}" --width 4 --search-trials 5 --checkpoint run --json | jq --raw-output .recipe)
prints "$recipe" "${data[@]}" --width 4 --search-trials 5 --checkpoint run
expect 'has("score")' "${data[@]}" $recipe --save repeated
cmp found repeated

expect 'has("score")' "${data[@]}" --input-dropout 0.5 --save dropped
"$(dirname "$program")/predict" --model dropped --graph edges.csv --features nodes.csv --output p.csv \
  > /dev/null || fail 'predict cannot run a model with dropout on its input'

expect '.search.trials >= 1 and (.scores | length == 2)' "${data[@]}" --search 0.2 --runs 2
refuses '--search' "${data[@]}" --search 0
refuses '--search-megabytes needs' "${data[@]}" --search-megabytes 100
refuses 'seed was 1' "${data[@]}" --width 4 --search-trials 6 --checkpoint run --seed 2
