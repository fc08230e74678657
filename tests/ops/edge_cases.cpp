#include <graphonet/graph/edit.hpp>
#include <ops/reference.hpp>
#include <support/symmetry_laws.hpp>

// What finite differences and random numbers cannot show.
namespace graphonet::test::edge_cases_tests {

using In = Traced<double>;
using Rule = Value<double> (*)(In&);
using Numbers = std::vector<double>;

/// The output and the input's gradient, where the output's is all ones.
std::pair<Numbers, Numbers> run(Rule rule, const Graph<double>& graph, const Numbers& x,
                                const ForwardOptions& options = {}) {
  const Index width = std::ssize(x) / graph.size();
  const Model<double> model = model_of<double>({.width = width}, rule);
  Batch<double> batch = random_batch(model, graph);
  batch.input = Matrix<double>(ConstView<double>(x.data(), graph.size(), width));
  batch.target.setOnes();
  const Outcome all = outcome_of(model, {}, batch, options);
  return {{all[0].data(), all[0].data() + all[0].size()},
          {all[2].data(), all[2].data() + all[2].size()}};
}

std::pair<Numbers, Numbers> both(const Numbers& output, const Numbers& gradient) {
  return {output, gradient};
}

Graph<double> apart(Index nodes) { return from_edges<double>(nodes, {}); }

TEST_CASE("those that tie in a maximum or a minimum share its gradient equally") {
  const Graph<double> star = from_edges<double>(4, {{1, 0}, {2, 0}, {2, 0}, {3, 0}, {0, 0}},
                                                {.duplicates = DuplicatePolicy::keep});
  // A best value of 0 is also what an empty group gives.
  CHECK(run([](In& in) { return aggregate(at_source(in.x()), Aggregation::max); }, star,
            {-1, 0, 0, 0}) == both({0, 0, 0, 0}, {0, 0.25, 0.5, 0.25}));
  CHECK(run([](In& in) { return pool(in.x(), Aggregation::min); }, star, {2, 3, 2, 5}) ==
        both({2}, {0.5, 0, 0.5, 0}));
  CHECK(run([](In& in) { return reduce_features(in.x(), Aggregation::max, 2); }, apart(1),
            {1, 1, 2, 3}) == both({1, 3}, {0.5, 0.5, 0, 1}));
  CHECK(run([](In& in) { return reduce_heads(in.x(), Aggregation::min, 2); }, apart(1),
            {1, 2, 1, 3}) == both({1, 2}, {0.5, 1, 0.5, 0}));
  CHECK(run([](In& in) { return maximum(slice(in.x(), 0, 2), slice(in.x(), 2, 2)); }, apart(1),
            {1, 2, 1, 3}) == both({1, 3}, {0.5, 0, 0.5, 1}));
}

TEST_CASE("a root, a modulus and a floor have slope 0 at their kinks") {
  CHECK(run([](In& in) { return sqrt(in.x()); }, apart(1), {0, 4}) == both({0, 2}, {0, 0.25}));
  CHECK(run([](In& in) { return abs(in.x()); }, apart(1), {0, -2}) == both({0, 2}, {0, -1}));
  CHECK(run([](In& in) { return maximum(in.x(), 1); }, apart(1), {1, 2}) == both({1, 2}, {0, 1}));
  CHECK(run([](In& in) { return pow(in.x(), 0); }, apart(1), {0, 2}) == both({1, 1}, {0, 0}));
}

TEST_CASE("a softmax does not overflow") {
  const Numbers p = run([](In& in) { return graph_softmax(in.x()); }, awkward_batch({2, 2}),
                        {1e4, 1e4, -1e4, -2e4})
                        .first;
  CHECK(distance(ConstView<double>(p.data(), 1, 4), Matrix<double>{{0.5, 0.5, 1, 0}}) < 1e-15);
}

TEST_CASE("dropout keeps its share, by the key, and each use draws anew") {
  const Rule once = [](In& in) { return dropout(in.x(), 0.75); };
  const Rule twice = [](In& in) { return dropout(dropout(in.x(), 0.5), 0.5); };
  const Numbers ones(4000, 1);
  for (const Rule rule : {once, twice}) {
    const auto [y, dx] = run(rule, apart(100), ones, {.training = true});
    CHECK(y == dx);
    CHECK(std::ranges::count(y, 0) + std::ranges::count(y, 4) == 4000);
    CHECK(std::abs(std::ranges::count(y, 4) - 1000) < 110);  // Four deviations.
    CHECK(run(rule, apart(100), ones, {.training = true, .key = Key{1}}).first != y);
  }
}

TEST_CASE("a group that is long enough to be summed in parts gives the same on any threads") {
  const Rule rule = [](In& in) {
    return at_graph(pool(graph_softmax(in.x()) * in.x(), Aggregation::mean));
  };
  const Form form{.width = 19};
  const Model<double> model = model_of<double>(form, rule);
  const Graph<double> graph = batch_graphs(apart(9001), {5000, 0, 4001});
  const Batch<double> batch = random_batch(model, graph);
  laws::threads(model, {}, batch);
  // Many empty graphs beside them make the groups short on average, which takes the other way.
  Batch<double> padded = batch;
  padded.graph = batch_graphs(apart(9001), {5000, 0, 4001, 0, 0, 0, 0, 0});
  CHECK(largest_gap(outcome_of(model, {}, batch), outcome_of(model, {}, padded)) < 1e-13);
}

TEST_CASE("edges keep the listed order through mirroring, added loops and removed ones") {
  const Model<double> model =
      model_of<double>({.width = 1}, Rule([](In& in) {
                         return at_target(aggregate(in.input("edge_features", Domain::edges(), 1),
                                                    Aggregation::sum));
                       }));
  const std::vector<Edge> edges{{2, 1}, {1, 1}, {0, 1}, {2, 0}};
  const Graph<double> graph = from_edges<double>(3, edges);
  const auto heard = [&](const Graph<double>& edited) {
    const Matrix<double> y = predict(model, {},
                                     {.graph = edited,
                                      .input = noise<double>(3, 1, 1),
                                      .edge_features = Matrix<double>{{1}, {10}, {100}, {1000}}});
    return Numbers(y.data(), y.data() + y.size());
  };
  CHECK(heard(graph) == Numbers{111, 111, 111, 1000});
  CHECK(heard(with_reverse_edges(graph)) == Numbers{111, 111, 111, 1100});
  CHECK(heard(with_loops(graph)) == Numbers{111, 111, 111, 1000});
  CHECK(heard(without_loops(graph)) == Numbers{101, 0, 101, 1000});
}

}  // namespace graphonet::test::edge_cases_tests
