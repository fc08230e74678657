#include <algorithm>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test::sample_rows_tests {

void check_ranges(const detail::EdgeModel& model) {
  const Index n = model.size();
  const Matrix<double> whole(detail::to_eigen(detail::sample_sparse_rows(model, 0, n, 1.0), n));
  const Matrix<double> x = random_matrix(n, 9, 1);
  const Matrix<double> product = whole * x;
  for (const auto& [first, last] : {std::pair<Index, Index>{0, 0},
                                    {0, 5},
                                    {37, 38},
                                    {45, 45},
                                    {64, 128},
                                    {70, 231},
                                    {201, n}}) {
    CAPTURE(first, last);
    const Index rows = last - first;
    const detail::Csr<double> sparse = detail::sample_sparse_rows(model, first, last, 1.0);
    const detail::BitRows bits = detail::sample_bit_rows(model, first, last);
    CHECK((Matrix<double>(detail::to_eigen(sparse, n)) == whole.middleRows(first, rows)));
    CHECK((detail::to_csr(bits, 1.0) == sparse));
    CHECK(detail::count_drawn(model, first, last) == sparse.entries());

    Matrix<double> y(rows, x.cols());
    detail::multiply_bits(bits, 1.0, const_view(x), view(y));
    CHECK(distance(y, product.middleRows(first, rows)) < rounding<double>);
    detail::multiply_drawn(model, first, 2.0, const_view(x), view(y));
    CHECK(distance(y, 2 * product.middleRows(first, rows)) < rounding<double>);
  }
  CHECK_THROWS_WITH(detail::sample_bit_rows(model, 5, n + 1), says("rows 5 to 301"));
}

TEST_CASE("Any range of rows can be drawn alone") {
  const BlockGraphon blocks(Matrix<double>{{0.9, 0.1}, {0.1, 0.5}}, {1, 2});
  for (const double sparsity : {1.0, 0.05}) {
    CAPTURE(sparsity);
    check_ranges({blocks, 300, Key{1}, {.sparsity = sparsity}});
    check_ranges({ProductGraphon{}, 300, Key{1}, {.sparsity = sparsity}});
  }
}

TEST_CASE("The graphon is called in proportion to the edges of the rows drawn") {
  constexpr Index n = 40'000;
  std::atomic<Index> calls = 0;
  const auto w = [&](double, double) {
    ++calls;
    return 1e-4;
  };
  const detail::EdgeModel model(w, n, Key{1}, {.bound = 2e-4});
  CHECK(calls < n / 10);
  calls = 0;
  const Index entries = detail::count_drawn(model, n / 2, n / 2 + n / 10);
  CHECK_THAT(entries, near(16'000, 700));
  CHECK_THAT(calls.load(), near(32'000, 1000));
}

TEST_CASE("Rows of any length are sorted") {
  for (const Index count : {0, 1, 31, 32, 33, 256, 257}) {
    const std::vector<Index> order = Random(Key{1}).permutation(count);
    std::vector<detail::NodeId> nodes(order.begin(), order.end());
    detail::sort_distinct(nodes.data(), count);
    CHECK(std::is_sorted(nodes.begin(), nodes.end()));
    CHECK(std::is_permutation(nodes.begin(), nodes.end(), order.begin()));
  }
}

}  // namespace graphonet::test::sample_rows_tests
