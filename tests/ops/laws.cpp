#include <graphonet/nn/check_gradients.hpp>
#include <ops/engine_laws.hpp>
#include <ops/reference.hpp>
#include <support/symmetry_laws.hpp>

// Each law runs on every row of support/operations.hpp.
namespace graphonet::test::laws_tests {

/// It has loops, parallel edges, isolated nodes and a graph of no nodes.
Graph<double> small_batch() { return awkward_batch({4, 0, 3}); }

Reference reference_of(const OperationCase& operation) {
  return {operation.form, operations<Worked>()[operation.row].rule, operation.model<double>()};
}

void check_in_both_precisions(const OperationCase& operation, const Graph<double>& graph,
                              bool training) {
  INFO(operation.name << (training ? ", in training" : ""));
  const Reference reference = reference_of(operation);
  const Outcome exact = reference.check(graph, training && !operation.draws);
  const Model<float> single = operation.model<float>();
  CHECK(largest_gap(outcome_of(single, lively_parameters(reference.model),
                               random_batch(single, graph.cast<float>()),
                               {.training = training && !operation.draws}),
                    exact) < rounding<float>);
}

TEST_CASE("every operation's gradient is its finite difference") {
  const Graph<double> graph = awkward_batch({3, 0, 1});
  for (const OperationCase& operation : operation_cases(4, 2)) {
    const Model<double> model = operation.model<double>();
    const GradientCheck check = check_gradients(model, lively_parameters(model),
                                                random_batch(model, graph), MeanSquaredError{});
    INFO(operation.name << ", worst: " << check.worst);
    CHECK(check.error < 1e-7);
  }
}

TEST_CASE("every operation's second derivatives are the finite differences of its first") {
  for (const OperationCase& operation : operation_cases(4, 2)) {
    INFO(operation.name);
    laws::second_derivatives(operation.form, operations<Traced<double>>()[operation.row].rule,
                             awkward_batch({4, 0, 1}), 1e-6);
  }
}

TEST_CASE("every operation gives the same rows when it is trimmed, also between two shifts") {
  for (const OperationCase& operation : operation_cases(4, 2)) {
    INFO(operation.name);
    const auto rule = operations<Traced<double>>()[operation.row].rule;
    const Model<double> model = model_of<double>(operation.form, [&](Traced<double>& in) {
      const Value<double> y = rule(in);
      return y.domain() == Domain::nodes()   ? shifted(y)
             : y.domain() == Domain::edges() ? shifted(aggregate(y, Aggregation::mean))
                                             : y;
    });
    laws::trimming(model, laws::banded_graph(14), operation.row % 2 == 0);
    laws::trimming(model, laws::banded_graph(14), operation.row % 2 == 1, 2);
  }
}

// With 2 to 16 numbers in a vector, these give rows and heads that are shorter than one, that are
// whole ones, and that end in part of one.
TEST_CASE("every operation gives what plain loops give, at ragged widths") {
  const auto [width, heads, training] = GENERATE(std::tuple(1, 1, true), std::tuple(6, 2, false),
                                                 std::tuple(32, 2, false), std::tuple(57, 3, true));
  const Graph<double> graph = width < 32 ? small_batch() : awkward_batch({3, 0, 1}, 1);
  for (const OperationCase& operation : operation_cases(width, heads)) {
    check_in_both_precisions(operation, graph, training);
  }
}

TEST_CASE("every operation runs without edges, and without nodes") {
  const Graph<double> graph =
      awkward_batch(GENERATE(std::vector<Index>{0, 2, 1, 0}, std::vector<Index>{0}));
  for (const OperationCase& operation : operation_cases(2, 2)) {
    check_in_both_precisions(operation, graph, true);
  }
}

// Whole numbers tie all the time, and a gradient that favoured the first would move with the order.
TEST_CASE("no operation depends on the numbers of nodes or the order of edges, even with ties") {
  const Graph<double> graph = awkward_batch({5, 0, 3}, 3);
  const bool ties = GENERATE(false, true);
  for (const OperationCase& operation : operation_cases(4, 2)) {
    INFO(operation.name << (ties ? ", with ties" : ""));
    const Reference reference = reference_of(operation);
    Batch<double> batch = random_batch(reference.model, graph);
    if (ties) {
      for (const ValueInfo& input : reference.model.inputs()) {
        Matrix<double> x = input_of(batch, input.name).to_dense();
        std::for_each_n(x.data(), x.size(), [](double& entry) { entry = std::round(entry); });
        input_of(batch, input.name) = std::move(x);
      }
      const Vector<double> parameters = lively_parameters(reference.model);
      CHECK(distance(predict(reference.model, parameters, batch),
                     reference.output(graph, parameters, batch, false)) < 1e-12);
    }
    laws::relabelling(reference.model, graph, batch, {.training = !operation.draws});
  }
}

TEST_CASE("every operation keeps the signals of a batch apart") {
  const Graph<double> graph = small_batch();
  for (const OperationCase& operation : operation_cases(6, 2)) {
    INFO(operation.name);
    laws::batches(operation.model<double>(), graph);
  }
}

TEST_CASE("every operation gives the same as written, on sparse inputs, and after other graphs") {
  const Graph<double> graph = small_batch();
  const Graph<double> other = awkward_batch({2, 9});
  for (const OperationCase& operation : operation_cases(4, 2)) {
    INFO(operation.name);
    const Model<double> model = operation.model<double>();
    const Vector<double> parameters = lively_parameters(model);
    Batch<double> batch = random_batch(model, graph);
    const Outcome expected = outcome_of(model, parameters, batch, {.training = true});
    Workspace written = as_written(model);
    CHECK(largest_gap(outcome_of(written, parameters, batch, {.training = true}), expected) <
          1e-12);

    Workspace reused(model);
    outcome_of(reused, parameters, random_batch(model, other, 2));
    CHECK(same_bits(outcome_of(reused, parameters, batch, {.training = true}), expected));

    Batch<double> sparse = batch;
    for (const ValueInfo& input : model.inputs()) {
      const Matrix<double> x = input_of(batch, input.name).to_dense().cwiseMax(0);
      input_of(batch, input.name) = x;
      input_of(sparse, input.name) = SparseMatrix<double>(x.sparseView());
    }
    Vector<double> from_dense;
    Vector<double> from_sparse;
    const double loss = loss_gradient(reused, parameters, batch, MeanSquaredError{}, from_dense);
    CHECK_THAT(loss_gradient(reused, parameters, sparse, MeanSquaredError{}, from_sparse),
               near(loss, 1e-12 * loss));
    CHECK(distance(from_sparse, from_dense) < 1e-12);
  }
}

// The cheapest loop counts 1 for each entry, and each thread takes 2¹⁵.
TEST_CASE("every operation gives the same bits on any number of threads") {
  const Graph<double> graph = awkward_batch({2401, 0, 900, 756}, 1);
  const Graph<float> rounded = graph.cast<float>();
  {
    const ThreadScope scope(7);
    REQUIRE(detail::piece_count(graph.size() * 57) == thread_count());
  }
  for (const OperationCase& operation : operation_cases(57, 3)) {
    INFO(operation.name);
    const Model<double> model = operation.model<double>();
    const Model<float> single = operation.model<float>();
    const Vector<double> parameters = lively_parameters(model);
    laws::threads(model, parameters, random_batch(model, graph));
    laws::threads(single, parameters, random_batch(single, rounded));
  }
}

}  // namespace graphonet::test::laws_tests
