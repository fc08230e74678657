#include <allocation/counter.hpp>
#include <graphonet/io/traced_model.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::traced_model_tests {

Index real_count(const std::string& input, Index nodes) {
  const bool has_three = input == "pos" || input == "edge_weight" || input.ends_with("values");
  const Index each = input == "edge_attr" ? 9 : (has_three ? 3 : 6);
  return input == "u" ? 2 : each * nodes;
}

TEST_CASE("After reserve, a traced model takes graphs of any size and allocates nothing") {
  const std::string name = GENERATE("solver", "molecules", "pna", "adj_t", "loops", "meta", "gat",
                                    "equivariant", "in_place", "picks");
  INFO(name);
  constexpr Index most = 200;
  TracedModel net(fixture("io/traced/" + name + ".safetensors"));
  net.reserve({.nodes = most, .entries = 3 * most, .graphs = 2});
  const std::vector<std::string> names = net.input_names();
  const Matrix<float> reals = random_matrix<float>(most, 18, 1).cwiseAbs();
  std::vector<std::int64_t> ends(6 * most);
  const std::vector<std::int64_t> zeros(3 * most);
  Random random(Key{1});
  const auto run = [&](Index nodes) {
    std::ranges::generate(ends, [&] { return random.below(nodes); });
    for (const std::string& input : names) {
      if (input.starts_with("edge_ind") || input == "adj_t" || input == "roots") {
        net.set(input, std::span(ends).first(input == "roots" ? nodes : 6 * nodes));
      } else if (input == "batch" || input == "z" || input == "edge_type") {
        net.set(input, std::span(zeros).first(input == "edge_type" ? 3 * nodes : nodes));
      } else {
        net.set(input, std::span(reals.data(), real_count(input, nodes)));
      }
    }
    net.predict();
  };
  CHECK(allocations_in([&] {
          for (const Index nodes : {Index{1}, Index{30}, most}) {
            run(nodes);
          }
        }) == 0);
}

}  // namespace graphonet::test::traced_model_tests
