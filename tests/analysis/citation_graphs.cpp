#include <graphonet/analysis/attention_family.hpp>
#include <graphonet/analysis/consensus.hpp>
#include <graphonet/data/read.hpp>
#include <map>
#include <support/catch.hpp>
#include <support/data.hpp>

namespace graphonet::test::citation_graphs_tests {

struct Interval {
  double lower;
  double upper;
};

/// Values from an independent implementation in NumPy.
struct Reference {
  const char* file;
  Index nodes;
  double lambda;
  Interval one_floor;
  Interval row_floors;
};

TEST_CASE("lambda and the attention family's gap on the citation graphs", "[.data]") {
  for (const auto& [file, nodes, lambda, one_floor, row_floors] :
       {Reference{"cora.npz", 2485, 0.996379, {8e-29, 7.1e-13}, {4e-6, 3.5e-3}},
        {"citeseer.npz", 2120, 0.998744, {4e-36, 6.6e-10}, {1e-7, 1.2e-3}},
        {"pubmed_structure.npz", 19717, 0.990520, {4e-27, 4.2e-5}, {2e-6, 9.2e-3}}}) {
    const Graph<double> graph =
        with_loops(largest_component(read_dataset<double>(data_file(file)).graph).graph);
    CHECK(graph.size() == nodes);
    CHECK_THAT(walk_mixing(graph).lambda, near(lambda, 1e-6));
    const auto check_within = [name = file](const AttentionGap& gap, Interval reference) {
      INFO(name << ": 1 - J lies in [" << gap.lower << ", " << gap.upper << "]");
      CHECK(
          (reference.lower <= gap.lower && gap.lower <= gap.upper && gap.upper <= reference.upper));
    };
    const Vector<double> degree = degrees(graph);
    check_within(attention_gap(graph, 0.5 / degree.maxCoeff()), one_floor);
    check_within(attention_gap(graph, 0.9 * degree.cwiseInverse()), row_floors);
  }
}

TEST_CASE("mu of Cora's features under the random walk", "[.data]") {
  const Dataset<double> cora = read_dataset<double>(data_file("cora.npz"));
  const auto [graph, nodes] = largest_component(cora.graph);
  const AnyShift<double> walk(normalize(with_loops(graph), Normalization::random_walk));
  Matrix<double> x(graph.size(), cora.features.cols());
  for (Index node = 0; node < graph.size(); ++node) {
    x.row(node) = cora.features.row(nodes[node]);
  }
  int steps = 0;
  for (const auto& [t, expected] :
       std::map<int, double>{{0, 206.850247}, {1, 120.386178}, {8, 53.823560}, {128, 10.598394}}) {
    for (; steps < t; ++steps) {
      x = walk * x;
    }
    CHECK_THAT(mu(x), near(expected, 1e-6));
  }
}

}  // namespace graphonet::test::citation_graphs_tests
