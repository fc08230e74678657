#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <support/layer_laws.hpp>
#include <thread>

namespace graphonet::test::workspace_tests {

Model<double> network() {
  Model<double> model(3);
  return model.add(GraphFilter{.width = 5}).add(Tanh{}).add(GraphFilter{.width = 3});
}

struct Setup {
  Model<double> model = network();
  Vector<double> parameters = model.initialize(Key{1});
  Graph<double> graph = awkward_graph(10, 30, 2);
  Matrix<double> x = random_matrix(10, 3, 3);
  Matrix<double> y = predict(model, parameters, graph, x);
  Workspace<double> workspace{model};
  Vector<double> gradient;
};

/// A user's layer, Y = a·S·X, whose backward pass may be made to forget the transpose.
struct Scaled {
  bool forgets = false;

  static LayerInfo describe(Index width) {
    return {.type = "Scaled",
            .width = width,
            .parameters = {{.name = "a", .center = 2}},
            .graph = Convention{}};
  }
  template <Real T>
  void forward(const Pass<T>& pass) const {
    const View<T> shifted = pass.saved(0, pass.rows(), pass.input_width());
    pass.shift(pass.input(), shifted);
    pass.output() = pass.parameter(0)(0) * shifted;
  }
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const ConstView<T> dy = pass.output_gradient();
    pass.gradient(0)(0) = dy.cwiseProduct(pass.saved(0, pass.rows(), pass.input_width())).sum();
    forgets ? pass.shift(dy, pass.input_gradient())
            : pass.shift_transposed(dy, pass.input_gradient());
    pass.input_gradient() *= pass.parameter(0)(0);
  }
};

TEST_CASE_METHOD(Setup, "the gradient checker passes a user's right layer and finds a wrong one") {
  CHECK(check_gradients(Model<double>(3).add(Scaled{}), Vector<double>::Ones(1), {graph, x, y},
                        MeanSquaredError{})
            .error < 1e-8);
  const auto check = check_gradients(Model<double>(3).add(Scaled{true}), Vector<double>::Ones(1),
                                     {graph, x, y}, MeanSquaredError{});
  CHECK(check.error > 0.01);
  CHECK(check.worst == "input");
}

TEST_CASE_METHOD(Setup, "parameters are one vector with a table of names") {
  CHECK(model.parameter_count() == 45 + 5 + 45 + 3);
  CHECK(model.parameter_slots()[2].name == "2.weight");
  CHECK(model.parameter(parameters, "2.weight").data() == parameters.data() + 50);
  CHECK(model.layer_as<GraphFilter>(2)->width == 3);
  CHECK(model.layer_as<GraphFilter>(1) == nullptr);
  CHECK(model.initialize(Key{2}) != parameters);
  CHECK_THROWS_WITH(model.parameter(parameters, "1.weight"), says("'1.weight'"));
  CHECK_THROWS_WITH(Model(0), says("input width = 0"));
}

TEST_CASE_METHOD(Setup, "any form of graph and input gives the same output") {
  CHECK(distance(predict(model, parameters, graph.to_sparse(), Eigen::MatrixXd(x)), y) < 1e-14);
  CHECK(distance(predict(model, parameters, Eigen::MatrixXd(dense(graph)), x.array() * 1.0), y) <
        1e-14);
  CHECK(distance(predict(model, parameters, graph, SparseMatrix<double>(x.sparseView())), y) <
        1e-14);
  CHECK(distance(predict(model, parameters, graph.cast<float>(), x.cast<float>()), y) < 1e-6);
}

TEST_CASE_METHOD(Setup, "a batch of graphs gives each graph's own output") {
  const auto other = awkward_graph(4, 6, 4);
  const auto both = random_matrix(14, 3, 5);
  const auto joined = predict(model, parameters, block_diagonal<double>({graph, other}), both);
  CHECK(distance(joined.topRows(10), predict(model, parameters, graph, both.topRows(10))) < 1e-14);
  CHECK(distance(joined.bottomRows(4), predict(model, parameters, other, both.bottomRows(4))) <
        1e-14);
}

TEST_CASE_METHOD(Setup, "temporaries, and an output fed back in, give the right result") {
  workspace.bind(awkward_graph(10, 30, 2));
  CHECK(workspace.predict(parameters, workspace.predict(parameters, x)) ==
        predict(model, parameters, graph, y));
  Vector<double> expected;
  workspace.forward(parameters, x);
  workspace.backward(parameters, y, expected);
  workspace.forward(parameters, Matrix<double>(x));
  workspace.backward(parameters, y, gradient);
  CHECK(gradient == expected);
}

TEST_CASE_METHOD(Setup, "nothing derived from a borrowed graph outlives a change to it") {
  Model<double> normalizing(3);
  normalizing.add(
      GraphFilter{.width = 2, .convention = {.normalization = Normalization::symmetric}});
  parameters = normalizing.initialize(Key{1});
  OpaqueShift borrowed{awkward_graph(10, 12, 9)};
  Workspace own(normalizing);
  own.bind(std::cref(borrowed));
  own.predict(parameters, x);
  borrowed.graph = graph;
  CHECK(distance(own.predict(parameters, x), predict(normalizing, parameters, graph, x)) < 1e-14);
}

TEST_CASE_METHOD(Setup, "every layer's output can be kept") {
  workspace.bind(graph);
  workspace.forward(parameters, x, {.keep_outputs = true});
  CHECK(distance(workspace.layer_output(1), workspace.layer_output(0).array().tanh().matrix()) <
        1e-15);
  CHECK(workspace.layer_output(2) == y);
  CHECK_THROWS_WITH(workspace.layer_output(3), says("no layer 3"));
  workspace.forward(parameters, x);
  CHECK_THROWS_WITH(workspace.layer_output(0), says("keep_outputs"));
}

TEST_CASE_METHOD(Setup, "threads share a model, its parameters and a graph") {
  Matrix<double> other;
  std::thread thread([&] { other = predict(model, parameters, graph, x); });
  const Matrix<double> own = predict(model, parameters, graph, x);
  thread.join();
  CHECK((own == y && other == y));
}

TEST_CASE_METHOD(Setup, "misuse is refused with the offending values") {
  workspace.bind(graph);
  CHECK_THROWS_WITH(workspace.backward(parameters, y, gradient), says("forward pass"));
  CHECK_THROWS_WITH(workspace.predict(parameters, x.topRows(9)),
                    says("9 rows") && says("10 nodes"));
  CHECK_THROWS_WITH(workspace.predict(parameters, x.leftCols(2)),
                    says("2 columns") && says("takes 3"));
  CHECK_THROWS_WITH(workspace.predict(parameters.head(4), x),
                    says("98 parameters") && says("holds 4"));
  workspace.forward(parameters, x);
  CHECK_THROWS_WITH(workspace.backward(parameters, y.topRows(2), gradient),
                    says("gradient is 2 x 3"));
  CHECK_THROWS_WITH(workspace.backward(parameters, y, parameters), says("overwrite"));
  CHECK_THROWS_WITH(workspace.input_gradient(), says("input_gradient set"));
  x(7, 1) = INFINITY;
  CHECK_THROWS_WITH(workspace.predict(parameters, x), says("inf at row 7, column 1"));
  CHECK_THROWS_WITH(Features<double>(x), says("inf at row 7, column 1"));
  parameters[5] = NAN;
  CHECK_THROWS_WITH(workspace.predict(parameters, y), says("parameters") && says("row 5"));
}

TEST_CASE("The input's gradient after loss_gradient is that of the mean loss") {
  Setup s;
  const Batch<double> batch{.graph = s.graph, .input = s.x, .target = random_matrix(10, 3, 4)};
  loss_gradient(s.workspace, s.parameters, batch, MeanSquaredError{}, s.gradient,
                {.input_gradient = true});
  const Matrix<double> of_loss = s.workspace.input_gradient();
  s.workspace.forward(s.parameters, s.x, {.input_gradient = true});
  s.workspace.backward(s.parameters, (s.y - batch.target) * 2 / 30, s.gradient);
  CHECK(distance(of_loss, s.workspace.input_gradient()) < 1e-14);
}

TEST_CASE("A residual connection around another is two connections") {
  Model<double> model(1);
  model.add(Residual(Residual(Tanh{})));
  const Matrix<double> x = Matrix<double>::Constant(1, 1, 0.5);
  const Matrix<double> y = predict(model, model.initialize(Key{}), from_edges<double>(1, {}), x);
  CHECK_THAT(y(0, 0), near(1 + std::tanh(0.5), 1e-12));
}

TEST_CASE("further columns are further signals only if they are asked for") {
  const Model<double> model = Model<double>(3).add(Linear{.width = 2});
  const Vector<double> parameters = model.initialize({});
  const Graph<double> graph = awkward_graph(4, 6, 1);
  Batch<double> batch{
      .graph = graph, .input = random_matrix(4, 6, 1), .target = random_matrix(4, 1, 2)};
  Workspace workspace(model);
  CHECK_THROWS_WITH(predict(model, parameters, batch), says("6 columns") && says("Batch::signals"));
  batch.target = random_matrix(4, 2, 2);
  CHECK_THROWS_WITH(evaluate_loss(workspace, parameters, batch, MeanSquaredError{}),
                    says("the target is 4 x 2"));
  CHECK_THROWS_WITH(predict(model, parameters, graph, batch.input, 3), says("3 signal"));
  batch.target = predict(model, parameters, graph, batch.input, 2);
  CHECK(evaluate_loss(workspace, parameters, batch, MeanSquaredError{}) == 0);
}

template <class S>
concept Bindable = requires(Workspace<float>& workspace, S graph) { workspace.bind(graph); };
static_assert(!Bindable<NeighborGraph<float>> && !Bindable<const NeighborGraph<float>>);
static_assert(Bindable<std::reference_wrapper<const NeighborGraph<float>>> &&
              Bindable<Graph<float>>);

}  // namespace graphonet::test::workspace_tests
