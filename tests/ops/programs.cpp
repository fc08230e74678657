#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/sequence.hpp>
#include <ops/engine_laws.hpp>
#include <ops/random_program.hpp>
#include <ops/reference.hpp>
#include <string>
#include <support/symmetry_laws.hpp>

// Random programs that branch, join, and use values and parameters again. The rewrites and the
// memory plan must leave each as the plain loops have it.
namespace graphonet::test::programs_tests {

TEST_CASE("random programs give what plain loops give, with rewrites and without") {
  const Graph<double> graph = awkward_batch({4, 0, 3});
  const Form form{.width = 3};
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    const auto rule = [seed](auto& in) { return RandomProgram(in, seed).run(); };
    const Model<double> model = model_of<double>(form, rule);
    const ForwardOptions options{.training = seed % 2 == 1};
    const Outcome ours = Reference{form, rule, model}.check(graph, options.training);

    const Vector<double> parameters = lively_parameters(model);
    const Batch<double> batch = random_batch(model, graph);
    Workspace written = as_written(model);
    CHECK(largest_gap(outcome_of(written, parameters, batch, options), ours) < 1e-11);

    // Without the inputs' gradients, rules are skipped. And `backward` must spoil nothing.
    Workspace lean(model);
    lean.bind_batch(batch);
    lean.forward(parameters, batch.input, options);
    Vector<double> gradient;
    for (int again = 0; again < 2; ++again) {
      lean.backward(parameters, batch.target, gradient);
      CHECK(distance(gradient, ours[1]) < 1e-12);
    }
  }
}

TEST_CASE("random programs have second derivatives, and give the same rows when they are trimmed") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const auto rule = [seed](auto& in) { return RandomProgram(in, seed).run(); };
    laws::second_derivatives({.width = 2}, rule, awkward_batch({4}), 1e-5);
    laws::trimming(model_of<double>({.width = 3}, rule), laws::banded_graph(20), seed % 2 == 1,
                   1 + seed % 3 / 2);
  }
}

TEST_CASE("random programs give the same bits on any number of threads") {
  const Graph<double> graph = awkward_batch({5000, 0, 4000});
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const auto rule = [seed](auto& in) { return RandomProgram(in, seed).run(); };
    const Model<double> model = model_of<double>({.width = seed % 2 == 0 ? 4 : 26}, rule);
    laws::threads(model, lively_parameters(model), random_batch(model, graph));
  }
}

TEST_CASE("on many blocks of rows, random programs give what they give as written") {
  const Graph<double> graph = awkward_batch({150, 0, 113});
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const auto rule = [seed](auto& in) { return RandomProgram(in, seed).run(); };
    const Model<double> model = model_of<double>({.width = 3}, rule);
    const Vector<double> parameters = lively_parameters(model);
    const Batch<double> batch = random_batch(model, graph, 1 + seed % 2);
    Workspace written = as_written(model);
    CHECK(largest_gap(outcome_of(model, parameters, batch),
                      outcome_of(written, parameters, batch)) < 1e-9);
  }
}

// So wide that the values within the chain exceed what is kept for the backward pass, and so long
// that it takes two slabs.
TEST_CASE("a chain that computes its values again gives the gradients as written, on any threads") {
  const auto widened = [](Builder<double>& builder, const Value<double>& x) {
    const Value<double> sent = at_source(x) * builder.edge_features() + at_target(x);
    const Value<double> hidden =
        builder.apply(Sequence(Linear{.width = 301}, Tanh{}, LayerNorm{}), sent);
    return aggregate(builder.apply(Linear{.width = 3}, hidden) + at_source(x), Aggregation::sum);
  };
  const Model<double> model = Model<double>(3, 3).add(widened);
  const Vector<double> parameters = lively_parameters(model);
  const Batch<double> batch = random_batch(model, awkward_graph(900, 13001, 1));
  Workspace written = as_written(model);
  const Outcome fused = outcome_of(model, parameters, batch);
  CHECK(largest_gap(fused, outcome_of(written, parameters, batch)) < 1e-10);
  CHECK(predict(model, parameters, batch) == fused[0]);
  for (const int threads : {1, 3}) {
    const ThreadScope scope(threads);
    CHECK(same_bits(fused, outcome_of(model, parameters, batch)));
  }
}

TEST_CASE("a batch norm that is folded into its product gives what plain loops give") {
  const Form form{.width = 3};
  for (const bool has_bias : {false, true}) {
    const auto rule = [has_bias](auto& in) {
      const auto x = sin(in.x());
      return batch_norm(
          has_bias ? linear(x, in.weight(3), in.row()) : linear(x, in.weight(3)),
          {in.statistic("mean"), in.statistic("variance"), in.row(), in.row("other"), 0.1});
    };
    const Model<double> model = model_of<double>(form, rule);
    Reference{form, rule, model}.check(awkward_batch({4, 0, 3}), false);
  }
}

/// The steps of the model's forward pass, with "|" between them.
std::string steps_of(Value<double> (*rule)(Traced<double>&), bool hoists = false) {
  const Model<double> model = model_of<double>({}, rule);
  Workspace workspace(model);
  outcome_of(workspace, lively_parameters(model), random_batch(model, awkward_batch({4})),
             {.hoist = hoists});
  const detail::PassPlan& plan = detail::runner_of(workspace).executor.plan();
  std::string text;
  for (const detail::Step& step : plan.steps) {
    for (std::size_t k = 0; step.phase != detail::Phase::backward && k < step.members.size(); ++k) {
      text += text.empty() ? "" : k == 0 ? " | " : " ";
      text += step.phase == detail::Phase::hoisted ? "hoisted " : "";
      text += detail::operation_of(plan.program[step.members[k]]).name;
    }
  }
  return text;
}

TEST_CASE("the rewrites do take place") {
  using In = Traced<double>;
  CHECK(steps_of([](In& in) {
          exp(in.x());
          const Value<double> once = sin(in.x());
          return once * sin(in.x());
        }) == "sin multiply");
  CHECK(steps_of([](In& in) { return in.x() + linear(in.y(), in.weight(4)); }) == "linear");
  CHECK(steps_of([](In& in) {
          return aggregate(linear(at_source(in.x()), in.weight(4), in.row()), Aggregation::sum);
        }) == "linear | gather scatter_sum");
  CHECK(steps_of([](In& in) {
          return pool(linear(concat(at_source(in.x()), at_target(in.x())), in.weight(8)),
                      Aggregation::sum);
        }) == "linear linear | gather gather add scatter_sum");
  CHECK(steps_of([](In& in) {
          return sin(batch_norm(linear(in.x(), in.weight(4)),
                                {in.statistic("mean"), in.statistic("variance")}));
        }).ends_with("| linear sin"));
  CHECK(steps_of([](In& in) { return aggregate(at_source(in.x()), Aggregation::mean); }) ==
        "shares | weighted_sum");
  CHECK(steps_of([](In& in) { return shifted(linear(shifted(sin(in.x())), in.weight(4))); },
                 true) == "hoisted sin | hoisted shift | linear | shift");
}

}  // namespace graphonet::test::programs_tests
