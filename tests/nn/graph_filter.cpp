#include <graphonet/nn/layers/graph_filter.hpp>
#include <support/layer_laws.hpp>

namespace graphonet::test::graph_filter_tests {

Matrix<double> plain_filter(const Matrix<double>& s, Matrix<double> x, const Model<double>& model,
                            const Vector<double>& parameters) {
  const auto weight = model.parameter(parameters, "0.weight");
  Matrix<double> y = model.parameter(parameters, "0.bias").replicate(x.rows(), 1);
  for (Index first = 0; first < weight.rows(); first += x.cols()) {
    y += x.lazyProduct(weight.middleRows(first, x.cols()));
    x = s.lazyProduct(x).eval();
  }
  return y;
}

TEST_CASE("a graph filter is the sum of shifted and mixed inputs") {
  const auto [inputs, outputs] = GENERATE(table<Index, Index>({{1, 7}, {5, 5}, {33, 2}, {17, 40}}));
  const Index taps = GENERATE(1, 2, 4);
  const auto graph = awkward_graph(23, 60, 1);
  Model<double> model(inputs);
  model.add(GraphFilter{.width = outputs, .taps = taps});
  const auto parameters = model.initialize(Key{2});
  const auto x = random_matrix(23, inputs, 3);
  CHECK(distance(predict(model, parameters, graph, x),
                 plain_filter(dense(graph), x, model, parameters)) < 1e-12);
}

TEST_CASE("a convention gives the filter of the normalised graph") {
  const auto normalization =
      GENERATE(Normalization::none, Normalization::symmetric, Normalization::random_walk,
               Normalization::laplacian, Normalization::normalized_laplacian);
  const auto loops = GENERATE(SelfLoops::as_given, SelfLoops::removed, SelfLoops::added);
  const bool out_degree = GENERATE(false, true);
  const bool unweighted = GENERATE(false, true);
  const Matrix<double> a = dense(awkward_graph(11, 30, 4));
  Matrix<double> edited = unweighted ? Matrix<double>(a.array().sign()) : a;
  for (Index i = 0; i < a.rows(); ++i) {
    if (loops == SelfLoops::removed || (loops == SelfLoops::added && a(i, i) == 0)) {
      edited(i, i) = loops == SelfLoops::added ? 2 : 0;
    }
  }
  const Matrix<double> s =
      out_degree
          ? Matrix<double>(dense(normalize(Graph(edited.transpose()), normalization)).transpose())
          : dense(normalize(Graph(edited), normalization));
  Model<double> model(2);
  model.add(
      GraphFilter{.width = 3, .convention = {unweighted, loops, 2, normalization, out_degree}});
  const auto parameters = model.initialize(Key{2});
  const auto x = random_matrix(11, 2, 3);
  CHECK(distance(predict(model, parameters, Graph(a), x), plain_filter(s, x, model, parameters)) <
        1e-12);
  CHECK(distance(predict(model, parameters, a, x), plain_filter(s, x, model, parameters)) < 1e-12);
}

TEST_CASE("graph filters and linear layers obey the layer laws") {
  check_layer_laws(3, Linear{.width = 5});
  check_layer_laws(5, Linear{.width = 2, .bias = false});
  check_layer_laws(2, GraphFilter{.width = 5, .taps = 4});
  check_layer_laws(3, GraphFilter{.width = 3, .taps = 3, .bias = false});
  check_layer_laws(5, GraphFilter{.width = 2, .taps = 2});
  check_layer_laws(2, GraphFilter{.width = 3, .taps = 1});
  for (const auto normalization :
       {Normalization::random_walk, Normalization::normalized_laplacian}) {
    check_layer_laws(
        3, GraphFilter{.width = 3,
                       .convention = {.loops = SelfLoops::added, .normalization = normalization}});
  }
}

TEST_CASE("a filter refuses settings that make no sense") {
  Model model(2);
  CHECK_THROWS_WITH(model.add(GraphFilter{.width = 0}), says("GraphFilter has width = 0"));
  CHECK_THROWS_WITH(model.add(GraphFilter{.width = 1, .taps = -1}), says("taps = -1"));
  CHECK_THROWS_WITH(
      model.add(GraphFilter{.width = 1, .convention = {.normalization = Normalization::by_size}}),
      says("normalize the graph"));
  CHECK(model.depth() == 0);
}

}  // namespace graphonet::test::graph_filter_tests
