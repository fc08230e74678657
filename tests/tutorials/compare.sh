# compare.sh PROGRAM PAGE: the program prints the words of the page's first text block. Training
# rounds differently on each processor, so numbers may differ by 0.03 or by a fifth.
page=$(realpath "$2")
source "$(dirname "$0")/../support/programs.sh"

cp "$(dirname "$page")"/tutorial-data/* .
"${program[@]}" > output.txt
awk '/^```text/ { inside = 1; next } inside && /^```/ { exit } inside' "$page" > shown.txt
words() { tr -s ' \n' '\n' < "$1" | sed 's/[.,:]$//'; }
paste <(words shown.txt) <(words output.txt) | awk -F '\t' '
  function size(x) { return x < 0 ? -x : x }
  $1 == $2 { next }
  $1 + 0 == $1 && $2 + 0 == $2 && size($1 - $2) <= 0.03 + size($1) / 5 { next }
  { wrong = 1 }
  END { exit wrong || NR == 0 }' || fail "the page does not show this:"$'\n'"$(< output.txt)"
