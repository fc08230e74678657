source "$(dirname "$0")/../support/programs.sh"

printf 'source,target,weight\na,b,2\na,b,1\nb,b,0.5\nc,d,4\nd,c,5\n' > edges.csv
has_usage edges.csv
counts='.nodes == 4 and .entries == 4 and .weight_sum == 12.5 and .components == 2'
expect "$counts" edges.csv
expect '.entries == 5 and .weight_sum == 15.5' edges.csv --undirected
expect '.weight_sum == 5' edges.csv --columns 0,1
prints 'largest component' edges.csv

for saved in saved.mtx saved.tsv; do
  expect "$counts" edges.csv --output "$saved"
  expect "$counts" "$saved"
done
expect "$counts" <(cat edges.csv)

printf '1 2\n' > pair.txt
printf '0.5\n1.5\n2.5\n' > features.txt
refuses 'set the option --first-id,' pair.txt --features features.txt
expect '.nodes == 3 and .isolated_nodes == 1 and .last_id == "3" and (.notes | length) == 2' \
  pair.txt --features features.txt --first-id 1

printf '1 2\n2 3\n3\n4 1\n' > short.txt
refuses 'short.txt: line 3' short.txt
refuses 'missing.npz' missing.npz
refuses 'also the file of FILE' edges.csv --output ./edges.csv
refuses 'is a folder' edges.csv --output .

cases=$tests/data/cases
expect '.features == 4 and (.notes | any(test("categories")))' "$cases/tri.csv" --features "$cases/cat_features.csv"
expect '.features == 2 and (.notes | any(test("filled")))' "$cases/tri.csv" --features "$cases/nan_features.csv"
expect '.features == 2 and .classes == 2' "$cases/tri.csv" --features "$cases/musae_target.csv" --id new_id --label mature
expect '.entries == 2' "$cases/three_directed.npz" --directed
expect '.weight_sum == 5' edges.csv --columns Target,Source
expect '.graphs == 20 and .labeled_graphs == 20 and .edge_features == 1' "$tests/release/programs/rings"
refuses '--label' "$cases/tri.csv" --labels "$cases/xy_nodes.csv"

# A message names the flag for the file that it speaks of, and that flag settles it.
printf '0,1\n1,2\n' > path.csv
printf '0,1,2\n0.5,1.5,2.5\n1.5,2.5,3.5\n2.5,3.5,4.5\n' > numbered.csv
refuses 'set the option --feature-header yes|no' path.csv --features numbered.csv
refuses 'set the option --label-header yes|no' path.csv --labels numbered.csv
expect '.features == 3' path.csv --features numbered.csv --feature-header yes
printf '4 3\n1 2\n2 3\n3 4\n' > counted.txt
refuses '--header to yes to skip it, or --header to no' counted.txt
expect '.entries == 3' counted.txt --header yes
refuses "'\`nodes\`'" edges.csv --columns 'source,`nodes`'
