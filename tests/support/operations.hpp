#pragma once

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/batch_norm.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/dropout.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/embed.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/gradient.hpp>
#include <graphonet/ops/layer_norm.hpp>
#include <graphonet/ops/linear.hpp>
#include <graphonet/ops/reduce.hpp>
#include <graphonet/ops/shift.hpp>
#include <graphonet/ops/softmax.hpp>
#include <string>
#include <vector>

// Every public operation, in each of its forms. A row of the table is written once, and reads its
// operands from an `In`: `Traced` makes a model of it, and ops/plain.hpp works it out by loops.
namespace graphonet::test {

/// What varies between the uses of one row.
struct Form {
  Index width = 4;
  Index heads = 2;  ///< It divides the width.
  Aggregation how = Aggregation::sum;
};

/// Operands by their role, for a class that has `x`, `input` and `parameter`.
template <class Self, class V>
class Operands {
 public:
  using Result = V;
  Form form;

  V on(const Domain& domain, Index width) {
    return self().input(domain.text() + " x " + std::to_string(width), domain, width);
  }
  V on(const Domain& domain) { return on(domain, form.width); }
  V y() { return on(Domain::nodes()); }
  V column() { return on(Domain::nodes(), 1); }
  V edges() { return on(Domain::edges()); }
  V graphs() { return on(Domain::graphs()); }
  V pairs() { return on(Domain::pairs()); }
  V row(const char* name = "row") { return self().parameter({name, 1, form.width, 1}); }
  V number() { return self().parameter({"number", 1, 1, 1}); }
  V weight(Index rows) { return self().parameter({"weight", rows, form.width, 1}); }
  V statistic(const char* name) { return self().parameter({name, 1, form.width, 0, 1, false}); }
  /// Pairs from another set of nodes to the graph's.
  Domain links() {
    on(Domain::nodes("others"));
    return Domain::pairs("links", "others");
  }

 private:
  friend Self;
  explicit Operands(const Form& chosen) : form(chosen) {}

  Self& self() { return static_cast<Self&>(*this); }
};

template <Real T>
class Traced : public Operands<Traced<T>, Value<T>> {
 public:
  Traced(const Form& chosen, Builder<T>& builder)
      : Operands<Traced, Value<T>>(chosen), builder_(builder) {}

  Value<T> x() { return builder_.input(); }
  Value<T> input(const std::string& name, const Domain& domain, Index width) {
    return builder_.input(name, domain, width);
  }
  Value<T> parameter(const ParameterShape& shape) { return builder_.parameter(shape); }
  Value<T> edge_weights() { return builder_.edge_weights(); }
  template <class L>
  Value<T> apply(const L& layer, const Value<T>& value) {
    return builder_.apply(layer, value);
  }

 private:
  Builder<T>& builder_;
};

/// The model of one layer, which is `rule(Traced<T>&)`.
template <Real T, class Rule>
Model<T> model_of(const Form& form, const Rule& rule) {
  return Model<T>(form.width).add([&](Builder<T>& builder, const Value<T>& /*x*/) {
    Traced<T> in(form, builder);
    return rule(in);
  });
}

enum class Kind : std::uint8_t {
  single,
  aggregating,  ///< It is tried with each `Aggregation`.
  drawing,      ///< In training it draws by position.
};

template <class In>
struct Operation {
  const char* name;
  typename In::Result (*rule)(In& in);
  Kind kind = Kind::single;
};

template <class V>
V positive(const V& x) {
  return x * x + 0.5;
}

inline const Domain with_added_loops = Domain::edges(SelfLoops::added);

template <class In>
const std::vector<Operation<In>>& operations() {
  using enum Kind;
  static const std::vector<Operation<In>> all{
      {"exp", [](In& in) { return exp(in.x()); }},
      {"log", [](In& in) { return log(positive(in.x())); }},
      {"expm1, log1p and atan",
       [](In& in) { return concat(expm1(in.x()), log1p(positive(in.x())), atan(in.x())); }},
      {"clamp", [](In& in) { return clamp(in.x(), -0.25, 0.5); }},
      {"sqrt", [](In& in) { return sqrt(positive(in.x())); }},
      {"abs", [](In& in) { return abs(in.x()); }},
      {"sin and cos", [](In& in) { return cos(sin(in.x())); }},
      {"pow", [](In& in) { return pow(positive(in.x()), -1.5) + pow(in.x(), 3); }},
      {"at least", [](In& in) { return maximum(in.x(), 0.25); }},
      {"constants", [](In& in) { return (1 - (2 + 3 * -in.x()) / 4 - 0.5) * 2; }},
      {"reciprocal", [](In& in) { return 2 / positive(in.x()); }},

      {"activations",
       [](In& in) {
         return concat(in.apply(Tanh{}, in.x()), in.apply(Sigmoid{}, in.x()),
                       in.apply(LeakyRelu{-0.3}, in.x()));
       }},
      {"smooth ramps",
       [](In& in) {
         return concat(in.apply(Elu{0.7}, in.x()), in.apply(Gelu{}, in.x()),
                       in.apply(Silu{}, in.x()));
       }},
      {"a + b", [](In& in) { return in.x() + in.y(); }},
      {"a - b", [](In& in) { return in.x() - in.y(); }},
      {"a * b", [](In& in) { return in.x() * in.y(); }},
      {"a / b", [](In& in) { return in.x() / positive(in.y()); }},
      {"maximum", [](In& in) { return maximum(in.x(), in.y()); }},
      {"minimum", [](In& in) { return minimum(in.x(), in.y()); }},
      {"column - (a + column)", [](In& in) { return 2 * in.column() - (in.x() + in.column()); }},
      {"column / (a * column)",
       [](In& in) { return in.column() / positive(in.x() * in.column()); }},
      {"extremes with a column",
       [](In& in) { return minimum(in.column(), in.x()) * maximum(in.y(), in.column()); }},
      {"row - (a + row)", [](In& in) { return in.row("other") - (in.x() + in.row()); }},
      {"row * a / row", [](In& in) { return in.row() * in.x() / positive(in.row()); }},
      {"extremes with a row",
       [](In& in) { return minimum(in.row(), in.x()) * maximum(in.y(), in.row()); }},
      {"number * a - number", [](In& in) { return in.number() * in.x() - in.number(); }},
      {"column * row", [](In& in) { return in.column() * in.row(); }},
      {"gathered arithmetic",
       [](In& in) { return (at_source(in.x()) - at_target(in.x())) * at_target(in.column()); }},
      {"scale_heads",
       [](In& in) { return scale_heads(in.x(), in.on(Domain::nodes(), in.form.heads)); }},

      {"linear", [](In& in) { return linear(in.x(), in.weight(in.form.width)); }},
      {"linear with a bias",
       [](In& in) { return linear(in.edges(), in.weight(in.form.width), in.row()); }},
      {"linear in a function of parameters",
       [](In& in) { return linear(in.x(), in.weight(in.form.width) * in.row(), -in.row()); }},
      {"linear of a gather",
       [](In& in) { return linear(at_source(in.x()), in.weight(in.form.width), in.row()); }},
      {"linear of a concatenation",
       [](In& in) {
         return linear(concat(at_target(in.x()), in.edges(), at_source(in.x())),
                       in.weight(3 * in.form.width), in.row());
       }},
      {"linear of gathers alone",
       [](In& in) {
         return linear(concat(at_target(in.x()), at_graph(in.graphs(), Domain::edges())),
                       in.weight(2 * in.form.width), in.row());
       }},
      {"sum with a product",
       [](In& in) { return in.x() + linear(in.x(), in.weight(in.form.width), in.row()) + in.y(); }},

      {"concat", [](In& in) { return concat(in.x(), in.column(), in.x()); }},
      {"slice", [](In& in) { return slice(in.x(), in.form.width / 3, (in.form.width + 1) / 2); }},
      {"reduce_features",
       [](In& in) { return reduce_features(in.x(), in.form.how, in.form.heads); }, aggregating},
      {"reduce_heads", [](In& in) { return reduce_heads(in.x(), in.form.how, in.form.heads); },
       aggregating},
      {"row_dot", [](In& in) { return row_dot(at_source(in.x()), in.edges(), in.form.heads); }},
      {"row_dot with a row",
       [](In& in) { return row_dot(in.row(), in.x()) + row_dot(in.y(), in.row()); }},

      {"at_source", [](In& in) { return at_source(in.x()); }},
      {"at_target", [](In& in) { return at_target(in.x()); }},
      {"ends of pairs",
       [](In& in) {
         return at_source(in.x(), Domain::pairs()) * at_target(in.x(), Domain::pairs());
       }},
      {"at_graph", [](In& in) { return at_graph(in.graphs()); }},
      {"at_graph of pairs", [](In& in) { return at_graph(in.graphs(), Domain::pairs()); }},
      {"edge_weights", [](In& in) { return in.edge_weights() * in.edges(); }},
      {"without_loop_rows",
       [](In& in) { return aggregate(without_loop_rows(in.edges()), Aggregation::mean); }},
      {"with_loop_rows",
       [](In& in) {
         return aggregate(with_loop_rows(in.edges(), in.x()) * at_source(in.x(), with_added_loops),
                          Aggregation::mean);
       }},

      {"aggregate", [](In& in) { return aggregate(in.edges(), in.form.how); }, aggregating},
      {"attention",
       [](In& in) {
         const auto p = edge_softmax(in.on(Domain::edges(), in.form.heads));
         return aggregate(scale_heads(at_source(in.x()), p), Aggregation::sum);
       }},
      {"aggregate of a gather", [](In& in) { return aggregate(at_source(in.x()), in.form.how); },
       aggregating},
      {"aggregate_at_source",
       [](In& in) { return aggregate_at_source(at_target(in.x()), in.form.how); }, aggregating},
      {"between two sets",
       [](In& in) {
         const Domain links = in.links();
         return aggregate_at_source(
             at_target(in.x(), links) * at_source(in.on(Domain::nodes("others")), links),
             Aggregation::mean);
       }},
      {"aggregate of pairs", [](In& in) { return aggregate(in.pairs(), Aggregation::max); }},
      {"pool", [](In& in) { return pool(in.x(), in.form.how); }, aggregating},
      {"pool of edges and pairs",
       [](In& in) {
         return pool(in.edges(), Aggregation::mean) + pool(in.pairs(), Aggregation::min);
       }},
      {"edge_softmax", [](In& in) { return edge_softmax(in.edges()); }},
      {"edge_softmax of pairs", [](In& in) { return edge_softmax(in.pairs()); }},
      {"graph_softmax", [](In& in) { return graph_softmax(in.x()); }},

      {"shifted", [](In& in) { return shifted(in.x()); }},
      {"shifted to a mean",
       [](In& in) {
         return shifted(in.x(), {.unweighted = true,
                                 .loops = SelfLoops::removed,
                                 .normalization = Normalization::random_walk});
       }},
      {"embed",
       [](In& in) {
         return embed(in.input("categories", Domain::nodes(), 2), in.weight(7), {4, 3});
       }},
      {"layer_norm", [](In& in) { return layer_norm(in.x(), in.row(), in.row("bias"), 0.1); }},
      {"bare layer_norm", [](In& in) { return layer_norm(in.x(), {}, {}, 0.1); }},
      {"batch_norm",
       [](In& in) {
         return batch_norm(in.x(), {in.statistic("mean"), in.statistic("variance"), in.row(),
                                    in.row("bias"), 0.1});
       }},
      {"bare batch_norm",
       [](In& in) {
         return batch_norm(in.edges(),
                           {in.statistic("mean"), in.statistic("variance"), {}, {}, 0.1});
       }},
      {"dropout", [](In& in) { return dropout(in.x(), 0.3); }, drawing},
  };
  return all;
}

/// A row of the table in one form.
struct OperationCase {
  std::size_t row = 0;
  Form form;
  std::string name;
  bool draws = false;

  template <Real T>
  Model<T> model() const {
    return model_of<T>(form, operations<Traced<T>>()[row].rule);
  }
};

template <Real T = double>
std::vector<OperationCase> operation_cases(Index width, Index heads) {
  std::vector<OperationCase> cases;
  std::size_t row = 0;
  for (const auto& [name, rule, kind] : operations<Traced<T>>()) {
    for (int how = 0; how < (kind == Kind::aggregating ? 4 : 1); ++how) {
      cases.push_back({row,
                       {width, heads, static_cast<Aggregation>(how)},
                       detail::text(name, " (aggregation ", how, ", width ", width, ")"),
                       kind == Kind::drawing});
    }
    ++row;
  }
  return cases;
}

}  // namespace graphonet::test
