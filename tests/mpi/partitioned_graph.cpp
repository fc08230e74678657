#include <graphonet/graphon/sample.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/shift/leading_eigenvalue.hpp>
#include <graphonet/train/train.hpp>
#include <support/shift_laws.hpp>

#include "world.hpp"

namespace graphonet::test::partitioned_graph_tests {

using Part = mpi::PartitionedGraph<double>;

/// The parts of all ranks as one operator on whole signals, to which the laws of a shift apply.
struct Joined {
  Part part;

  Index size() const { return part.whole_size(); }
  void apply(ConstView<double> x, View<double> y) const { y = product(x, false); }
  void apply_transposed(ConstView<double> x, View<double> y) const { y = product(x, true); }
  Matrix<double> product(const ConstView<double>& x, bool transposed) const {
    const Matrix<double> own = x.middleRows(part.share().first, part.size());
    return part.gather(shift_laws::applied<double>(part, own, transposed, thread_count()));
  }
};

void check_part(const Part& part, const Matrix<double>& expected) {
  check_shift_laws<double>(Joined{part}, expected);
  for (Index node = 0; node < part.size(); ++node) {
    CHECK_THAT(part.loop_weight(node), near(expected.diagonal()[part.share().first + node], 1e-14));
  }
}

TEST_CASE("Ranks sample their rows of the single-process graph") {
  const mpi::Communicator ranks = world();
  const Index nodes = GENERATE(0, 2, 71);
  const EdgeStorage storage =
      GENERATE(EdgeStorage::bits, EdgeStorage::sparse, EdgeStorage::matrix_free);
  const SamplingOptions options{.sparsity = GENERATE(1.0, 0.05), .storage = storage};
  const auto whole = sample<double>(fading, nodes, Key{3}, options);
  const Part part = mpi::sample<double>(ranks, fading, nodes, Key{3}, options);
  CHECK((part.latents() == whole.latents().segment(part.share().first, part.size())));
  check_part(part, dense(whole.to_graph()));
}

TEST_CASE("A directed graph is partitioned from the whole, or joined from uneven rows") {
  const mpi::Communicator ranks = world();
  const Graph<double> graph = awkward_graph(23, 60, 1);
  check_part(mpi::partition(ranks, graph), dense(graph));
  const auto start = [&](Index rank) { return rank == ranks.size() ? 23 : 5 * (rank / 2); };
  const Index first = start(ranks.rank());
  const SparseMatrix<double> own =
      graph.to_sparse().middleRows(first, start(ranks.rank() + 1) - first);
  check_part(mpi::join_rows(ranks, own), dense(graph));
  CHECK_THROWS_WITH(mpi::join_rows(ranks, SparseMatrix<double>(1, 9)), says("9 columns"));
}

TEST_CASE("A shift sends all of a rank's rows if dense, and only the boundary if sparse") {
  const mpi::Communicator ranks = world();
  const auto rows_sent = [&](const AnyShift<double>& shift) {
    const Index before = ranks.bytes_sent();
    CHECK((shift * Matrix<double>::Ones(shift.size(), 3)).allFinite());
    return (ranks.bytes_sent() - before) / 24;
  };
  std::vector<Edge> ring(50);
  for (Index node = 0; node < 50; ++node) {
    ring[node] = {node, (node + 1) % 50};
  }
  CHECK(rows_sent(mpi::partition(ranks, from_edges<double>(50, ring))) ==
        (ranks.size() > 1 ? 1 : 0));
  const Part part = mpi::sample<double>(ranks, fading, 384, Key{1});
  CHECK(rows_sent(part) == part.size() * (ranks.size() - 1));
  CHECK(part.bytes() * ranks.size() == 384 * 384 / 8 + 8 * 384);
}

TEST_CASE("What a partitioned graph cannot do is refused on all ranks") {
  const mpi::Communicator ranks = world();
  const AnyShift<double> shift = mpi::sample<double>(ranks, fading, 2, Key{1});
  CHECK_THROWS_WITH(shift.to_graph(), says("partitioned"));
  CHECK_THROWS_WITH(leading_eigenvalue(shift), says("partitioned"));
  const Model<double> model = Model<double>(1).add(Linear{.width = 1});
  Vector<double> parameters = model.initialize(Key{});
  const Matrix<double> ones = Matrix<double>::Ones(shift.size(), 1);
  const Batch<double> batch{.graph = shift, .input = ones, .target = ones};
  Workspace<double> workspace(model);
  CHECK_THROWS_WITH(evaluate_loss(workspace, parameters, batch, MeanSquaredError{}),
                    says("mpi::evaluate_loss"));
  CHECK_THROWS_WITH(train(model, parameters, detail::FixedSource<double>{&batch}, FixedSize{2},
                          MeanSquaredError{}, Adam{}),
                    says("mpi::train"));
  if (ranks.size() > 1) {
    CHECK_THROWS_WITH(mpi::sample<double>(ranks, fading, 9, Key{}.child(ranks.rank())),
                      says("different keys"));
    CHECK_THROWS_WITH(mpi::sample<double>(ranks, fading, 9 + ranks.rank(), Key{}),
                      says("one has 9"));
    CHECK_THROWS_WITH(shift * Matrix<double>::Ones(shift.size(), 1 + ranks.rank()),
                      says("the size of a shift"));
  }
}

TEST_CASE("A partitioned source takes the scalar type of its signals") {
  const mpi::GraphonSource source(world(), fading,
                                  [](const Part&, Key) { return Batch<double>{}; });
  STATIC_REQUIRE(std::same_as<decltype(source), const mpi::GraphonSource<double>>);
}

TEST_CASE("Ranks that work on different graphs all throw, and can go on") {
  const mpi::Communicator ranks = world();
  if (ranks.size() == 1) {
    return;
  }
  const bool is_first = ranks.rank() == 0;
  for (const EdgeStorage storage : {EdgeStorage::sparse, EdgeStorage::bits}) {
    const Part a = mpi::sample<double>(ranks, fading, 12, Key{1}, {.storage = storage});
    const Part b = mpi::sample<double>(ranks, fading, 12, Key{2}, {.storage = storage});
    const Matrix<double> x = Matrix<double>::Ones(a.size(), 1);
    CHECK_THROWS_WITH(AnyShift(is_first ? a : b) * x, says("different graphs"));
    CHECK_THROWS_WITH((is_first ? a : b).gather(x), says("different graphs"));
    CHECK_THROWS_WITH(is_first ? a.gather(x) : AnyShift(a) * x, says("out of step"));
    CHECK(a.gather(x) == Matrix<double>::Ones(12, 1));
  }
  CHECK_THROWS_WITH(mpi::partition(ranks, awkward_graph(12, 40, is_first ? 1 : 2)),
                    says("different graphs"));
  CHECK_THROWS_WITH(mpi::sample<double>(ranks, ConstantGraphon{is_first ? 0.4 : 0.5}, 12, Key{1}),
                    says("different graphs"));
}

}  // namespace graphonet::test::partitioned_graph_tests
