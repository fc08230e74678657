source "$(dirname "$0")/../support/programs.sh"

echo '{"matrices": [[[0.6, 0], [0.2, 0.6]], [[0.6, -0.6], [0, -0.2]]]}' > pair.json
has_usage pair.json
expect '.lower <= 0.6596924 and .upper >= 0.6596789 and .upper <= .lower * 1.001' pair.json
expect '.converged and .upper <= .lower * 1.000001 and (.product | length == 13 and add == 1)' \
  pair.json --tolerance 1e-6
prints 'A0^12 A1' pair.json --tolerance 1e-6

# No arithmetic can meet this tolerance, so only the clock ends the search.
expect '(.converged | not) and .lower <= 0.6596924 and .upper >= 0.6596789' \
  pair.json --tolerance 1e-30 --seconds 0.1
prints 'not met' pair.json --seconds 0

echo '{"matrices": []}' > none.json
echo '{"matrices": [[[1]], [[1, 0], [0, 1]]]}' > unequal.json
refuses 'at least one matrix' none.json
refuses 'matrix 1 is 2 x 2' unequal.json
refuses 'missing.json' missing.json
refuses '--tolerance' pair.json --tolerance 0
