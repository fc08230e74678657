#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <graphonet/io/detail/json.hpp>
#include <graphonet/io/detail/torch/axis_order.hpp>
#include <graphonet/program/detail/program.hpp>
#include <string>
#include <string_view>

// An argument of a traced `forward`, and what the model makes of it. The file lists them as
// [{"name": "x", "role": "features", "as": "input"}, ...].

namespace graphonet::detail {

enum class ArgumentRole : std::uint8_t {
  features,     ///< An input of the model.
  numbers,      ///< The same, which counts the `value` nodes that the model holds a row for.
  edges,        ///< 2 × edges: the graph.
  weights,      ///< Of those edges.
  batch,        ///< The graph of each node.
  graph_count,  ///< It may be left out, and then follows from the batch.
  signals,      ///< The length of the leading axis of the inputs that are batched.
  pairs,        ///< 2 × pairs.
  picks,        ///< A list of nodes, as pairs of each with itself.
  setting,      ///< The trace holds for one `value` of it. It may be left out.
  unused,
};

struct TracedArgument {
  [[gnu::cold]] TracedArgument(const Json& object, const Network& program);

  bool is_input() const { return role <= ArgumentRole::numbers; }
  bool is_pairs() const { return role == ArgumentRole::pairs || role == ArgumentRole::picks; }
  bool takes_reals() const { return is_input() || role == ArgumentRole::weights; }
  bool is_one_number() const {
    return role == ArgumentRole::graph_count || role == ArgumentRole::signals ||
           role == ArgumentRole::setting;
  }
  /// Whether the user must give it.
  bool is_needed() const {
    return role < ArgumentRole::setting && role != ArgumentRole::numbers &&
           role != ArgumentRole::graph_count;
  }

  /// Of so many numbers, when there are so many `signals`.
  AxisOrder order(Index size, Index signals) const {
    const Index own = is_batched ? signals : 1;
    require(size % (own * width) == 0, "the input '", name, "' has ", size,
            " numbers, which is no multiple of ", own * width);
    return {own * width / inner, size / (own * width), inner, signals / own};
  }

  std::string name;
  ArgumentRole role = ArgumentRole::unused;
  std::string inner_name;
  Index number = absent;  ///< Of the model's input, or of the domain of pairs.
  Index width = 1;        ///< How many numbers a row or an edge has.
  Index axis = 0;         ///< Of its rows, in the tensor.
  Index inner = 1;        ///< How many numbers the later axes hold.
  bool is_batched = false;
  Index value = 0;
};

inline TracedArgument::TracedArgument(const Json& object, const Network& program) {
  static constexpr auto roles = std::to_array<std::string_view>(
      {"features", "numbers", "edges", "weights", "batch", "graph_count", "signals", "pairs",
       "picks", "setting", "unused"});
  JsonMembers members(object, "argument");
  name = members.get<std::string>("name");
  inner_name = members.get<std::string>("as", "");
  const auto word = members.get<std::string>("role");
  const auto* const known = std::ranges::find(roles, word);
  require(known != roles.end(), "the role ", shown(word),
          " is not known to this version of graphonet");
  role = static_cast<ArgumentRole>(known - roles.begin());
  width = role == ArgumentRole::edges || role == ArgumentRole::pairs ? 2 : 1;
  if (is_input()) {
    number = find_name(program.inputs, inner_name);
    require(number != absent, "the model has no input called ", shown(inner_name));
    width = program[program.inputs[number].value].width;
  } else if (is_pairs()) {
    number = program.find_domain(DomainKind::pairs, inner_name);
    require(number != absent, "the model has no pairs called ", shown(inner_name));
  }
  axis = members.get<Index>("axis", 0);
  inner = members.get("inner", width);
  is_batched = members.get("batched", false);
  value = members.get<Index>("value", 0);
  require(axis >= 0 && inner > 0 && width % inner == 0, "the axes of ", shown(name),
          " do not fit its width");
}

}  // namespace graphonet::detail
