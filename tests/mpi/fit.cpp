#include <fstream>
#include <graphonet/data/npy.hpp>
#include <graphonet/data/write_edge_list.hpp>
#include <graphonet/mpi/fit.hpp>
#include <support/files.hpp>

#include "world.hpp"

namespace graphonet::test::fit_tests {

/// A ring whose labels go by thirds, with shuffled numbers. A node's own features say little.
Dataset<double> ring(Index nodes) {
  const std::vector<Index> id = Random(Key{1}).permutation(nodes);
  Dataset<double> data{.features = 2 * random_matrix(nodes, 3, 2)};
  data.labels.classes.resize(nodes);
  data.labels.class_names = {"0", "1", "2"};
  std::vector<Edge> edges;
  for (Index place = 0; place < nodes; ++place) {
    data.labels.classes[id[place]] = 3 * place / nodes;
    data.features(id[place], 3 * place / nodes) += 2;
    for (Index step = 1; step <= 4; ++step) {
      edges.push_back({id[place], id[(place + step) % nodes]});
    }
  }
  data.graph = from_edges<double>(nodes, edges, {.undirected = true});
  return data;
}

/// The predictions of rank 0, on every rank.
Matrix<double> output_of(const mpi::Communicator& ranks, const std::optional<FitResult>& result) {
  Matrix<double> output = result ? result->predictions.output : Matrix<double>();
  Index rows = output.rows();
  Index cols = output.cols();
  detail::from_root(ranks.channel(), rows);
  detail::from_root(ranks.channel(), cols);
  output.conservativeResize(rows, cols);
  ranks.channel().broadcast(std::span(output.data(), output.size()));
  return output;
}

const FitOptions whole_graph{.model = Convolution::gat,
                             .width = 8,
                             .dropout = 0,
                             .training = Training::full,
                             .epochs = 8,
                             .baseline = false,
                             .predicts = true};

TEST_CASE("a fit on a partition predicts what a plain fit does, and so does its model") {
  const mpi::Communicator ranks = world();
  Dataset<double> data = ring(120);
  FitOptions options = whole_graph;
  if (GENERATE(false, true)) {  // Real targets on the edges, which have features.
    data.label_domain = DomainKind::edges;
    data.edge_features = random_matrix(data.graph.edge_count(), 2, 3);
    data.labels = {.targets = 1000 + data.edge_features.col(0).array().sin() * 5};
    options.model = Convolution::gine;
  }
  options.epochs = 1;  // After one step, the average of the parameters is the parameters.
  Index reads = 0;
  const auto read = [&] {
    ++reads;
    return data;
  };
  const std::optional<FitResult> result = mpi::fit(ranks, read, options);
  CHECK(result.has_value() == (ranks.rank() == 0));
  CHECK(reads == (ranks.rank() == 0 ? 1 : 0));
  if (result) {
    const FitResult plain = fit(data, options);
    CHECK((result->predictions.output - plain.predictions.output).norm() < 1e-2);
    CHECK((result->model.predict(data).output - result->predictions.output).norm() < 1e-2);
    CHECK(result->predictions.pairs.size() == plain.predictions.pairs.size());
    CHECK_THAT(*result->score, near(*plain.score, 1e-3));
  }
}

TEST_CASE("a fit resumes on other ranks to the same end, and refuses other data") {
  const mpi::Communicator ranks = world();
  const Folder folder;
  const auto read = [] { return ring(120); };
  FitOptions options = whole_graph;
  options.dropout = 0.3;
  const Matrix<double> expected = output_of(ranks, mpi::fit(ranks, read, options));
  options.checkpoint = folder / "run.safetensors";
  FitOptions begun = options;
  begun.epochs = 3;
  mpi::fit(mpi::Communicator(MPI_COMM_SELF), read, begun);
  CHECK(distance(output_of(ranks, mpi::fit(ranks, read, options)), expected) < 1e-3);
  const auto other = [] {
    Dataset<double> data = ring(120);
    data.features(7, 1) += 1;
    return data;
  };
  CHECK_THROWS_WITH(mpi::fit(ranks, other, options), says("rank 0: cannot resume: source.input"));
}

TEST_CASE("features that are read by rows give the same fit") {
  const mpi::Communicator ranks = world();
  const Folder folder;
  Dataset<double> data = ring(120);
  const int kind = GENERATE(0, 1, 2, 3);
  if (kind == 1 || kind == 2) {  // A bag of words, perhaps with one rare column of large numbers.
    data.features = (random_matrix(120, 40, 4).array() > 1.8).cast<double>();
    data.features.col(3) *= kind == 1 ? 1 : 1e5;
  } else if (kind == 3) {  // A gap needs the whole column.
    data.features(5, 1) = std::numeric_limits<double>::quiet_NaN();
  }
  write_edge_list(folder / "edges.csv", data.graph);
  write_npy(folder / "x.npy", data.features);
  write_npy(folder / "y.npy", ConstView<Index>(data.labels.classes.data(), 120, 1));
  const DatasetOptions reading{.features = folder / "x.npy", .labels = folder / "y.npy"};
  const auto read = [&] { return read_for_fit(folder / "edges.csv", reading); };
  CHECK(detail::FeaturesByRow::open(folder / "edges.csv", reading, whole_graph).has_value() ==
        (kind < 3));
  FitOptions begun = whole_graph;  // Its checkpoint is of the features as a whole.
  begun.epochs = 2;
  begun.checkpoint = folder / "run.safetensors";
  mpi::fit(ranks, read, begun);
  begun.epochs = whole_graph.epochs;
  CHECK(distance(output_of(ranks, mpi::fit(ranks, folder / "edges.csv", reading, begun)),
                 output_of(ranks, mpi::fit(ranks, read, whole_graph))) < 1e-3);
}

TEST_CASE("ranks that each hold the data learn from their own draws, unless it differs") {
  const mpi::Communicator ranks = world();
  const FitOptions options{.model = Convolution::sage,
                           .width = 8,
                           .training = Training::neighbors,
                           .size = 16,
                           .epochs = 8};
  const std::optional<FitResult> result = mpi::fit(ranks, [] { return ring(600); }, options);
  CHECK((!result || result->score > 0.9));
  const std::optional<FitResult> links =
      mpi::fit(ranks, [] { return ring(120); },
               {.task = TaskKind::links, .width = 8, .training = Training::full, .epochs = 30});
  CHECK((!links || links->score > 0.7));
  if (ranks.size() > 1) {
    CHECK_THROWS_WITH(mpi::fit(
                          ranks, [&] { return ring(600 + ranks.rank()); }, options),
                      says("rank 1: the ranks have read different data"));
  }
}

}  // namespace graphonet::test::fit_tests
