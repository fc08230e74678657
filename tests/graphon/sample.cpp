#include <graphonet/graphon/array_graphon.hpp>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <limits>
#include <support/shift_laws.hpp>
#include <thread>
#include <vector>

namespace graphonet::test::sample_tests {

constexpr std::array storages{EdgeStorage::sparse, EdgeStorage::bits, EdgeStorage::matrix_free};

BlockGraphon communities() {
  return BlockGraphon(Matrix<double>{{0.9, 0.1, 0}, {0.1, 0.5, 0.2}, {0, 0.2, 1}}, {2, 3, 1});
}

/// Calls `check(w, sparsity)` for each way of drawing: with or without blocks, and skips.
template <class Check>
void for_each_method(const Check& check) {
  for (const double sparsity : {1.0, 0.05}) {
    CAPTURE(sparsity);
    check(ExponentialGraphon{0.8, 2}, sparsity);
    check(communities(), sparsity);
  }
}

template <Real T>
bool same(const Graph<T>& a, const Graph<T>& b) {
  return detail::rows(a) == detail::rows(b);
}

TEST_CASE("A sampled graph is a shift in every storage") {
  for (const EdgeStorage storage : storages) {
    for (const Index n : {0, 1, 37, 130}) {
      for (const double sparsity : {1.0, 0.05}) {
        CAPTURE(storage, n, sparsity);
        const SamplingOptions options{.sparsity = sparsity, .storage = storage};
        const auto graph = sample<double>(communities(), n, Key{1}, options);
        const Matrix<double> s = dense(graph.adjacency()) / (sparsity * static_cast<double>(n));
        check_shift_laws<double>(graph, s);
        check_shift_laws<float>(sample(communities(), n, Key{1}, options), s);
      }
    }
  }
}

TEST_CASE("One key gives one simple graph, whatever the storage or thread count") {
  for_each_method([](const auto& w, double sparsity) {
    const Index n = sparsity == 1 ? 333 : 2100;
    const auto reference = sample(w, n, Key{2}, {.sparsity = sparsity}).adjacency();
    detail::Csr<float> transposed;
    detail::transpose(detail::rows(reference), n, transposed);
    CHECK((transposed == detail::rows(reference)));
    const SparseMatrix<float> a = reference.to_sparse();
    CHECK(a.nonZeros() == reference.entries());
    CHECK(a.diagonal().sum() == 0);
    for (const EdgeStorage storage : storages) {
      for (const int threads : {1, 3}) {
        const ThreadScope scope(threads);
        const auto graph = sample(w, n, Key{2}, {.sparsity = sparsity, .storage = storage});
        CHECK(graph.storage() == storage);
        CHECK(graph.entries() == reference.entries());
        CHECK(same(graph.adjacency(), reference));
      }
    }
    CHECK(!same(sample(w, n, Key{3}, {.sparsity = sparsity}).adjacency(), reference));
  });
}

TEST_CASE("A larger graph begins with the smaller one") {
  for_each_method([](const auto& w, double sparsity) {
    const auto large = sample(w, 500, Key{4}, {.sparsity = sparsity});
    const Matrix<float> a = dense(large.adjacency());
    for (const Index n : {2, 31, 64, 257}) {
      const auto small = sample(w, n, Key{4}, {.sparsity = sparsity});
      CHECK((small.latents() == large.latents().head(n)));
      CHECK((dense(small.adjacency()) == a.topLeftCorner(n, n)));
    }
  });
}

TEST_CASE("Latents lie on a grid or where they are given") {
  CHECK(sample(ProductGraphon{}, 4, Key{}, {.latents = LatentRule::grid}).latents() ==
        Vector<double>{{0, 0.25, 0.5, 0.75}});
  const Vector<double> u{{0.9, 0, 1, 0.1}};
  const auto graph = sample(GeometricGraphon{0.2}, 4, Key{}, {.latents = u});
  CHECK(graph.latents() == u);
  CHECK(dense(graph.to_graph()) ==
        Matrix<float>{{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}} / 4);
}

TEST_CASE("Certain and impossible edges are exact") {
  CHECK(sample(ConstantGraphon{1}, 70, Key{}).entries() == 70 * 69);
  CHECK(sample(ConstantGraphon{0}, 70, Key{}).entries() == 0);
  CHECK(sample(ConstantGraphon{1e-320}, 70, Key{}).entries() == 0);
  const BlockGraphon cliques(Matrix<double>::Identity(20, 20));
  CHECK(sample(cliques, 160, Key{}, {.latents = LatentRule::grid}).entries() == 160 * 7);
}

TEST_CASE("Storage follows density, and memory follows storage") {
  const auto bits = sample(ConstantGraphon{0.1}, 1024, Key{});
  CHECK(bits.storage() == EdgeStorage::bits);
  CHECK_THAT(bits.bytes(), near(1024 * (128 + 16), 100));
  const auto sparse = sample(GeometricGraphon{0.005}, 1024, Key{});
  CHECK(sparse.storage() == EdgeStorage::sparse);
  CHECK_THAT(sparse.bytes(), near(8 * sparse.entries() + 24 * 1024, 100));
  CHECK(sample(ConstantGraphon{0.1}, 1024, Key{}, {.storage = EdgeStorage::matrix_free}).bytes() <
        17 * 1024);
}

TEST_CASE("Threads may shift on one graph at once") {
  const Matrix<float> x = random_matrix<float>(200, 17, 1);
  for (const EdgeStorage storage : storages) {
    const AnyShift shift = sample(ProductGraphon{}, 200, Key{5}, {.storage = storage});
    std::vector<Matrix<float>> results(3);
    std::vector<std::thread> threads;
    threads.reserve(results.size());
    for (Matrix<float>& result : results) {
      threads.emplace_back([&] { result = shift * x; });
    }
    for (std::size_t i = 0; i < threads.size(); ++i) {
      threads[i].join();
      CHECK((results[i] == shift * x));
    }
  }
}

TEST_CASE("A bad graphon is an error that gives u and v") {
  using Function = std::function<double(double, double)>;
  const auto spoiled = [](double value) -> Function {
    return [=](double u, double v) { return u + v == 0.75 && u * v == 0.125 ? value : 0.5; };
  };
  for (const EdgeStorage storage : storages) {
    const SamplingOptions options{.latents = LatentRule::grid, .bound = 0.6, .storage = storage};
    const auto where = says("u = 0.5, v = 0.25");
    CHECK_THROWS_WITH(
        sample(spoiled(std::numeric_limits<double>::quiet_NaN()), 256, Key{}, options),
        where && says("nan"));
    CHECK_THROWS_WITH(sample(spoiled(1.5), 256, Key{}, options), where && says("[0, 1]"));
    CHECK_THROWS_WITH(sample(spoiled(-0.1), 256, Key{}, options), where && says("-0.1"));
    CHECK_THROWS_WITH(sample(spoiled(0.7), 256, Key{}, options), where && says("bound of 0.6"));
  }
  const Function one_pair = [](double u, double v) { return u == 0.5 && v == 0.25 ? 1 : 0; };
  CHECK_THROWS_WITH(sample(one_pair, 32, Key{}, {.latents = LatentRule::grid}),
                    says("not symmetric") && says("0.25") && says("0.5"));
  const Function lopsided = [](double u, double v) { return u > 0.9 && v < 0.5 ? 1 : 0; };
  CHECK_THROWS_WITH(sample(lopsided, 5000, Key{}, {.sparsity = 1e-6}), says("not symmetric"));
  CHECK_THROWS_WITH(sample(ConstantGraphon{2}, 5, Key{}), says("is 2 at u = "));
}

TEST_CASE("Sampling refuses options out of range") {
  const ConstantGraphon w;
  CHECK_THROWS_WITH(sample(w, -1, Key{}), says("-1"));
  CHECK_THROWS_WITH(sample(w, 5, Key{}, {.sparsity = 0}), says("sparsity is 0"));
  CHECK_THROWS_WITH(sample(w, 5, Key{}, {.sparsity = 1.5}), says("sparsity is 1.5"));
  CHECK_THROWS_WITH(sample(w, 5, Key{}, {.sparsity = 1e-60}), says("overflow"));
  CHECK_THROWS_WITH(sample(w, 5, Key{}, {.bound = -1}), says("bound is -1"));
  CHECK_THROWS_WITH(sample(w, 5, Key{}, {.latents = Vector<double>{{0, 1}}}),
                    says("2 latents are given for 5"));
  CHECK_THROWS_WITH(sample(w, 2, Key{}, {.latents = Vector<double>{{0, 3}}}), says("node 1 is 3"));
}

TEST_CASE("a formula on arrays samples the graph that it samples on numbers") {
  const auto on_arrays =
      array_graphon([](float u, const auto& v) { return 0.8F * (-2 * (v - u).abs()).exp(); });
  CHECK(std::abs(on_arrays(0.25, 0.75) - 0.8 / std::exp(1)) < 1e-7);
  for (const Index nodes : {1, 17, 101}) {
    for (const double sparsity : {1.0, 0.05}) {
      const SamplingOptions options{.sparsity = sparsity, .bound = 0.8};
      CHECK(same(sample(on_arrays, nodes, Key{1}, options).to_graph(),
                 sample(ExponentialGraphon{0.8, 2}, nodes, Key{1}, options).to_graph()));
    }
  }
}

}  // namespace graphonet::test::sample_tests
