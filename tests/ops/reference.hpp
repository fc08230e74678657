#pragma once

#include <functional>
#include <graphonet/nn/layers/activations.hpp>
#include <memory>
#include <numeric>
#include <ops/plain.hpp>
#include <support/catch.hpp>
#include <support/operations.hpp>
#include <support/trials.hpp>

// Holds a model against the plain loops, and against itself without rewrites.
namespace graphonet::test {

inline double activate(Tanh /*layer*/, double x) { return std::tanh(x); }
inline double activate(Sigmoid /*layer*/, double x) { return 1 / (1 + std::exp(-x)); }
inline double activate(LeakyRelu layer, double x) { return x > 0 ? x : layer.negative_slope * x; }
inline double activate(Elu layer, double x) { return x > 0 ? x : layer.alpha * std::expm1(x); }
inline double activate(Gelu /*layer*/, double x) { return x * std::erfc(-x / std::sqrt(2.0)) / 2; }
inline double activate(Silu /*layer*/, double x) { return x * activate(Sigmoid{}, x); }

/// Gives a rule the numbers that its model is given.
class Worked : public Operands<Worked, plain::Table> {
 public:
  Worked(const Form& chosen, const plain::World& world, const Model<double>& model,
         const Vector<double>& parameters, Batch<double>& batch)
      : Operands(chosen), world_(world), model_(model), parameters_(parameters), batch_(batch) {}

  plain::Table x() { return input("input", Domain::nodes(), form.width); }
  plain::Table input(const std::string& name, const Domain& domain, Index width) {
    const Matrix<double> m = input_of(batch_, name).to_dense();
    return {&world_, domain, m.rows(), width, {m.data(), m.data() + m.size()}};
  }
  plain::Table parameter(const ParameterShape& shape) {
    const ConstView<double> m = model_.parameter(parameters_, "0." + shape.name);
    return {&world_,
            {.kind = DomainKind::fixed, .rows = m.rows()},
            m.rows(),
            m.cols(),
            {m.data(), m.data() + m.size()}};
  }
  plain::Table edge_weights() { return plain::edge_weights(&world_); }
  template <class L>
  static plain::Table apply(const L& layer, const plain::Table& x) {
    return plain::like(x, x.cols, [&](Index i, Index j) { return activate(layer, x(i, j)); });
  }

 private:
  const plain::World& world_;
  const Model<double>& model_;
  const Vector<double>& parameters_;
  Batch<double>& batch_;
};

struct Reference {
  Form form;
  std::function<plain::Table(Worked&)> rule;
  Model<double> model;

  Matrix<double> output(const Graph<double>& graph, const Vector<double>& parameters,
                        Batch<double> batch, bool training) const {
    const auto& members = detail::rows(graph).members;
    const plain::World world{
        edge_list(graph),    members ? members->graph_of_node : std::vector<Index>(graph.size()),
        graph.graph_count(), rows_of(Domain::nodes("others"), batch.graph),
        batch.pairs,         training};
    Worked in(form, world, model, parameters, batch);
    const plain::Table y = rule(in);
    return ConstView<double>(y.numbers.data(), y.rows, y.cols);
  }

  /// Checks each kind of pass, and the gradients along one direction in all that has one.
  Outcome check(const Graph<double>& graph, bool training) const {
    const Vector<double> parameters = lively_parameters(model);
    const Batch<double> batch = random_batch(model, graph);
    Workspace workspace(model);
    Outcome ours = outcome_of(workspace, parameters, batch, {.training = training});
    const Matrix<double> expected = output(graph, parameters, batch, training);
    CHECK(distance(ours[0], expected) < 1e-12);
    if (!training) {
      CHECK(distance(workspace.predict(parameters, batch.input), expected) < 1e-12);
    }
    constexpr double step = 1e-7;  // Some random programs are steep.
    const auto [above, promised] = moved_by(step, graph, ours, training);
    const double difference = (above - moved_by(-step, graph, ours, training).first) / (2 * step);
    CHECK_THAT(promised / step, near(difference, 1e-6 * std::max(1.0, std::abs(difference))));
    return ours;
  }

 private:
  /// The plain loss a `step` away, and how much the gradients say that it has changed.
  std::pair<double, double> moved_by(double step, const Graph<double>& graph, const Outcome& ours,
                                     bool training) const {
    double change = 0;
    std::uint64_t seed = 20;
    const auto move = [&](double* x, const double* gradient, Index count) {
      const Matrix<double> direction = noise<double>(count, 1, ++seed);
      for (Index i = 0; i < count; ++i) {
        x[i] += step * direction.data()[i];
        change += step * direction.data()[i] * gradient[i];
      }
    };
    Vector<double> parameters = lively_parameters(model);
    const Vector<double> before = parameters;
    move(parameters.data(), ours[1].data(), parameters.size());
    // The gradient of a statistic must be 0, so it has added nothing to the change.
    for (Index i = 0; const bool trained : trained_places(model)) {
      parameters[i] = trained ? parameters[i] : before[i];
      ++i;
    }
    Batch<double> batch = random_batch(model, graph);
    std::size_t k = 2;
    for (const ValueInfo& input : model.inputs()) {
      Matrix<double> x = input_of(batch, input.name).to_dense();
      move(x.data(), ours[k++].data(), x.size());
      input_of(batch, input.name) = std::move(x);
    }
    const Matrix<double> y = output(graph, parameters, batch, training);
    return {std::inner_product(y.data(), y.data() + y.size(), batch.target.data(), 0.0), change};
  }
};

/// A workspace that runs `model` with its products as written, and with definitions in place of the
/// kernels that have one.
inline Workspace<double> as_written(const Model<double>& model) {
  Workspace<double> workspace(model);
  detail::Executor<double>& executor = detail::runner_of(workspace).executor;
  executor.request.is_plain = true;
  detail::provide<"gradient">(executor.pass.kernels);  // That needs the same definitions.
  return workspace;
}

}  // namespace graphonet::test
