#pragma once

#include <array>
#include <cstdint>
#include <graphonet/program/detail/operations/definitions.hpp>
#include <graphonet/program/detail/operations/derivatives.hpp>
#include <string_view>

// The table of operations. Checking, saving, differentiating, trimming, fusing and the
// oversmoothing report all read it. `Operation` says what the columns are.
namespace graphonet::detail {

/// A function of each entry, whose settings are `a` and `b`.
constexpr Operation entrywise(std::string_view name, const char* fields, std::string_view needs,
                              Rule derivative, Cause cause = Cause::activation) {
  return {name, fields, shapes::unary, Reach::entry, Work::rows, cause, needs, derivative, nullptr};
}

/// A function of two entries: see `shapes::binary`.
constexpr Operation arithmetic(std::string_view name, std::string_view needs, Rule derivative) {
  return {name,        "heads", shapes::binary, Reach::entry, Work::any_rows,
          Cause::skip, needs,   derivative,     nullptr};
}

/// What only rules and rewrites emit.
constexpr Operation internal(std::string_view name, ShapeRule shape, Reach reach, Work work,
                             std::string_view needs, Rule derivative, Rule definition = nullptr) {
  return {name, nullptr, shape, reach, work, Cause::none, needs, derivative, definition};
}

// clang-format off
inline constexpr std::array operation_table{
  // Given values. `first` is the number of an input, or a parameter's place in the flat vector.
  // What these need, every model has.
  internal("input", shapes::given, Reach::row, Work::none, "add affine densify fill resize", no_derivative),
  internal("parameter", shapes::given, Reach::row, Work::none, "deposit", no_derivative),
  internal("fill", shapes::given_and_transient, Reach::row, Work::rows, "", no_derivative),
  // Adds its input to the flat gradient, from place `first` on.
  internal("deposit", shapes::given, Reach::all, Work::whole, "", no_derivative),

  // Functions of each entry.
  entrywise("affine", "scale=1 offset=0", "", [](const Site& s) { return s.record.a * s.g; }, Cause::weights),
  entrywise("pow", "exponent=1", "", derivatives::pow),
  entrywise("exp", "", "", [](const Site& s) { return s.g * s.y; }),
  entrywise("expm1", "", "", [](const Site& s) { return s.g * (s.y + 1); }),
  entrywise("log1p", "", "divide", [](const Site& s) { return s.g / (s.x() + 1); }),
  entrywise("log", "", "divide", [](const Site& s) { return s.g / s.x(); }),
  entrywise("sqrt", "", "inverse", [](const Site& s) { return 0.5 * s.g * s.y.then("inverse"); }),
  entrywise("inverse", "", "", [](const Site& s) { return -s.g * s.y * s.y; }),  // And 0 at 0.
  entrywise("abs", "", "gate subtract", [](const Site& s) { return gate(s.g, s.x(), 0) - gate(s.g, -s.x(), 0); }),
  entrywise("sin", "", "cos", [](const Site& s) { return s.g * s.x().then("cos"); }),
  entrywise("cos", "", "sin", [](const Site& s) { return -s.g * s.x().then("sin"); }),
  entrywise("atan", "", "divide", [](const Site& s) { return s.g / (s.x() * s.x() + 1); }),
  // Both give the larger of x and the floor. At the floor, only the first has a slope.
  entrywise("clamp", "floor=0", "equal mask", [](const Site& s) { return join("mask", s.g, join("equal", s.x(), s.y)); }),
  entrywise("at_least", "floor=0", "gate", [](const Site& s) { return gate(s.g, s.y, s.record.a); }),
  entrywise("leaky_relu", "negative_slope=0.01", "gate", derivatives::leaky_relu),
  entrywise("tanh", "", "tanh_gradient", [](const Site& s) { return apply("tanh_gradient", s.g, s.y); }),
  internal("tanh_gradient", shapes::as_first, Reach::entry, Work::rows, "", nullptr,
           [](const Site& s) { return s.x(0) * (1 - s.x(1) * s.x(1)); }),
  entrywise("sigmoid", "", "", [](const Site& s) { return s.g * (s.y * (1 - s.y)); }),
  entrywise("elu", "alpha=1", "at_least subtract", derivatives::elu),
  entrywise("gelu", "", "normal_cdf", derivatives::gelu),
  entrywise("normal_cdf", nullptr, "exp", [](const Site& s) { return s.g * derivatives::normal_density(s.x()); }),
  entrywise("silu", "", "sigmoid", derivatives::silu),
  internal("gate", shapes::as_first, Reach::entry, Work::rows, "",
           [](const Site& s) { return s.k == 0 ? s.again("gate", {s.g, s.x(1)}) : Term{}; }),

  // Functions of two entries. Comparisons give 1 or 0, and a mask gives A where B is not 0, and
  // elsewhere 0 even if A is not finite.
  arithmetic("add", "dot formula", [](const Site& s) { return summed_to(s.x(s.k), s.g); }),
  arithmetic("subtract", "", derivatives::subtract),
  arithmetic("multiply", "", [](const Site& s) { return summed_to(s.x(s.k), s.g, s.x(1 - s.k)); }),
  arithmetic("divide", "", derivatives::divide),
  arithmetic("maximum", "equal greater", [](const Site& s) { return derivatives::extreme(s, true); }),
  arithmetic("minimum", "equal greater", [](const Site& s) { return derivatives::extreme(s, false); }),
  arithmetic("greater", "", no_derivative),
  arithmetic("equal", "", no_derivative),
  arithmetic("mask", "", [](const Site& s) { return s.k == 0 ? summed_to(s.x(), join("mask", s.g, s.x(1))) : Term{}; }),
  // Several of these as one, which a plan makes last of all: see `formulas.hpp`.
  internal("formula", shapes::given, Reach::entry, Work::any_rows, "", nullptr),

  // Within rows. A reduction is over the features of each head, or `across` the heads.
  Operation{"reduce", "aggregation heads across", shapes::reduce, Reach::row, Work::rows, Cause::activation,
            "concat equal inverse", derivatives::reduce, nullptr},
  Operation{"dot", "heads", shapes::dot, Reach::row, Work::any_rows, Cause::activation,
            "linear multiply", derivatives::dot, nullptr},
  Operation{"concat", "", shapes::concat, Reach::row, Work::any_rows, Cause::skip,
            "slice", derivatives::concat, nullptr},
  Operation{"slice", "first count", shapes::slice, Reach::row, Work::rows, Cause::weights,
            "concat", derivatives::slice, nullptr},
  // As a strided view: out[i, j, …] = in[first + i·strides[0] + j·strides[1] + …] within each row.
  // Of a fixed value it takes the whole matrix, and gives `count` rows.
  Operation{"rearrange", "first extents strides rows=1", shapes::rearrange, Reach::row, Work::whole, Cause::weights,
            "", [](const Site& s) { return s.transposed("rearrange", {s.g}); }, nullptr},
  // One fixed row, for each row of a domain.
  Operation{"repeat", "domain", shapes::repeat, Reach::row, Work::none, Cause::weights,
            "gather", nullptr, definitions::repeat},
  // The first rows of its input, and zeros past the end of that.
  internal("resize", shapes::given_and_transient, Reach::row, Work::rows, "",
           [](const Site& s) { return s.transposed("resize", {s.g}); }),

  // Products: X·W + B, Aᵀ·B, and X·W for the entries of the sparse input number `first`.
  Operation{"linear", "", shapes::linear, Reach::row, Work::rows, Cause::weights,
            "outer rearrange sparse_product", derivatives::linear, nullptr},
  internal("outer", shapes::outer, Reach::all, Work::sum, "",
           [](const Site& s) { return product(s.x(1 - s.k), s.g, s.k == 0); }),
  internal("sparse_product", shapes::given, Reach::row, Work::whole, "",
           [](const Site& s) { return s.transposed("sparse_product", {s.x(), s.g}); }),
  internal("densify", shapes::given, Reach::row, Work::whole, "", no_derivative),
  // The sum of the rows of a table that the columns name, each among `extents` of its own.
  Operation{"embed", "counts", shapes::embed, Reach::row, Work::rows, Cause::weights, "embed_gradient",
            [](const Site& s) { return s.k == 1 ? s.transposed("embed_gradient", {s.x(), s.g}) : Term{}; }, nullptr},
  internal("embed_gradient", shapes::given, Reach::all, Work::whole, "",
           [](const Site& s) { return s.k == 1 ? s.again("embed", {s.x(), s.g}) : Term{}; }),

  // Along links. A row that is linked to none gathers zeros, and a group of no rows gives zeros.
  Operation{"gather", "relation=source domain", shapes::gather, Reach::linked, Work::rows, Cause::graph,
            "scatter_sum", [](const Site& s) { return along("scatter_sum", s.g, s.record.map); }, nullptr},
  Operation{"aggregate", "relation aggregation", shapes::of_groups, Reach::group, Work::none, Cause::graph,
            "scatter_max shares", nullptr, definitions::aggregate},
  Operation{"softmax", "relation", shapes::within_groups, Reach::group, Work::none, Cause::graph,
            "divide exp mask scatter_max subtract", derivatives::softmax, definitions::softmax},
  internal("scatter_sum", shapes::of_groups, Reach::group, Work::scatter, "gather weighted_sum",
           [](const Site& s) { return along("gather", s.g, s.record.map); }),
  internal("scatter_max", shapes::of_groups, Reach::group, Work::scatter, "equal gather inverse", derivatives::scatter_max),
  // What each row counts for in the mean of its group.
  internal("shares", shapes::shares, Reach::group, Work::whole, "", no_derivative),
  // scatter_sum(P ∘ gather(X)) for a P with a column for each head, with no row formed for an edge.
  internal("weighted_sum", shapes::weighted_sum, Reach::group, Work::whole, "", derivatives::weighted_sum),
  Operation{"edge_weights", "edges", shapes::edge_weights, Reach::row, Work::whole, Cause::none,
            "gather", no_derivative, nullptr},

  // By a graph's matrix S, under a convention. Dropout takes each entry of S with the chance `a`.
  Operation{"shift", "convention along", shapes::shift, Reach::neighbors, Work::whole, Cause::graph,
            "", [](const Site& s) { return s.transposed("shift", {s.g}); }, nullptr},
  Operation{"shift_with_dropout", "convention along rate=0", shapes::shift, Reach::neighbors, Work::none, Cause::graph,
            "dropped_shift shift", nullptr, definitions::shift_with_dropout},
  internal("dropped_shift", shapes::shift, Reach::all, Work::whole, "",
           [](const Site& s) { return s.transposed("dropped_shift", {s.g}); }),
  // 1 over the largest entry of the Laplacian of S.
  Operation{"chebyshev_scale", "convention along", shapes::chebyshev_scale, Reach::hops, Work::whole, Cause::none,
            "", no_derivative, nullptr},

  // Norms, whose `a` is epsilon. A batch norm reads X, the running mean and variance, w and b.
  Operation{"layer_norm", "epsilon=1e-5", shapes::layer_norm, Reach::row, Work::rows, Cause::norm,
            "layer_norm_gradient", derivatives::layer_norm, definitions::layer_norm},
  internal("layer_norm_gradient", shapes::as_first, Reach::row, Work::rows, "", nullptr, definitions::layer_norm_gradient),
  Operation{"batch_norm", "epsilon=1e-5 momentum=0.1", shapes::batch_norm, Reach::row, Work::none, Cause::norm,
            "check_sign shares sqrt subtract track_moments", nullptr, definitions::batch_norm},
  // These hand their input on. One notes a variance for the batch norm number `first`, and one
  // refuses a negative variance or degree.
  internal("track_moments", shapes::as_first, Reach::all, Work::whole, "", unchanged),
  Operation{"check_sign", "", shapes::unary, Reach::all, Work::whole, Cause::none, "", unchanged, nullptr},

  // Dropout draws row by row, or `across` column by column.
  Operation{"dropout", "rate=0.5 by_columns", shapes::dropout, Reach::entry, Work::none, Cause::none,
            "drop_entries", nullptr, definitions::dropout},
  internal("drop_entries", shapes::unary, Reach::entry, Work::rows, "",
           [](const Site& s) { return s.again("drop_entries", {s.g}); }),
  // It begins a `Thinning`, which later records name.
  Operation{"drop_edges", "rate=0.5", shapes::dropout, Reach::entry, Work::none, Cause::none,
            "", nullptr, first_input},

  // Derivatives within a layer: see `rewrites/gradients.hpp`. They need the definitions of kernels.
  Operation{"gradient", "", shapes::gradient, Reach::all, Work::none, Cause::activation,
            "reduce sqrt subtract", nullptr, nullptr},
  Operation{"detach", "", shapes::unary, Reach::entry, Work::none, Cause::none,
            "", no_derivative, first_input},
  internal("anchor", shapes::unary, Reach::entry, Work::none, "", unchanged, first_input),
  // Shows the value that was written as number `first` to whoever watches a pass.
  internal("watch", shapes::unary, Reach::entry, Work::whole, "", unchanged),

  // The hand-written code number `first`: a layer, or a function of each row. Its first `count`
  // inputs are signals, and the others parameters.
  internal("layer", shapes::given, Reach::unknown, Work::whole, "layer_gradient layer_result", derivatives::layer),
  internal("layer_gradient", shapes::given, Reach::all, Work::whole, "", nullptr),
  internal("layer_result", shapes::given, Reach::all, Work::whole, "", nullptr),
  internal("function", shapes::given, Reach::row, Work::rows, "function_gradient slice", derivatives::function),
  internal("function_gradient", shapes::given, Reach::row, Work::rows, "", nullptr),
};
// clang-format on

/// The place of the operation called `name`, or the table's size if there is none.
constexpr std::size_t place_in_table(std::string_view name) {
  std::size_t place = 0;
  while (place < operation_table.size() && operation_table[place].name != name) {
    ++place;
  }
  return place;
}

/// A kind by its name, which is looked up when the code is compiled: `record.kind == "linear"`.
struct KindName {
  Kind kind;

  consteval KindName(const char* name)  // NOLINT(google-explicit-constructor): it is a literal.
      : KindName(static_cast<Kind>(&operation_table.at(place_in_table(name)) -
                                   operation_table.data())) {}
  constexpr explicit KindName(Kind known) : kind(known) {}
};
constexpr bool operator==(Kind kind, KindName name) { return kind == name.kind; }

constexpr const Operation& operation_of(Kind kind) {
  return operation_table[static_cast<std::size_t>(kind)];
}
inline const Operation& operation_of(const Record& record) { return operation_of(record.kind); }

/// Takes the first word off `words`.
constexpr std::string_view next_word(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

/// Files hold these as one operation, "arithmetic", with the name as its "operator".
inline bool is_arithmetic(Kind kind) {
  return operation_of(kind).cause == Cause::skip && operation_of(kind).reach == Reach::entry;
}
inline bool is_hand_written(const Record& record) {
  return record.kind == "layer" || record.kind == "function";
}
/// Whether the columns of `value` are the weights of heads, which sum to 1 at each node.
inline bool is_attention(const Program& program, Index value) {
  const Record& record = program[value];
  return record.kind == "softmax" && record.link == Link::target &&
         program.domain_of(value).is_edges();
}

}  // namespace graphonet::detail
