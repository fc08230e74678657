source "$(dirname "$0")/../support/programs.sh"

# The noisy input itself has a relative error of 1.4, and an output of zeros has 1.
prints 'relative error: '
awk '{ exit !($3 > 0 && $3 < 0.3) }' output.txt || fail "it did not learn: $(cat output.txt)"
