#include <graphonet/c/graphonet.h>

#include <allocation/counter.hpp>
#include <graphonet/core/types.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <vector>

namespace graphonet::test::c_interface_tests {

TEST_CASE("After reserve, the C interface allocates nothing, for gradients and signals too") {
  // The file, how many numbers go in and come out for each node, and the number of signals.
  const auto file = GENERATE(table<std::string, Index, Index, std::int64_t>(
      {{"../docs/tutorial-data/net.safetensors", 3, 2, 1},
       {"io/traced/signals.safetensors", 3 * 14, 3 * 10, 3}}));
  const Index in = std::get<1>(file);
  const Index out = std::get<2>(file);
  const std::int64_t signals = std::get<3>(file);
  constexpr Index most = 100;
  graphonet_model* model = nullptr;
  REQUIRE(graphonet_open(fixture(std::get<0>(file)).c_str(), &model) == 0);
  REQUIRE(graphonet_reserve(model, most, 3 * most, 1, signals, 1) == 0);
  std::vector<double> numbers(most * in, 0.5);
  std::vector<std::int32_t> ends(6 * most);
  int faults = 0;
  const auto run = [&](Index nodes) {
    for (std::size_t k = 0; k < ends.size(); ++k) {
      ends[k] = static_cast<std::int32_t>(k * k / 7 % nodes);
    }
    faults +=
        signals > 1 ? graphonet_set_input(model, "batch_size", GRAPHONET_INT64, &signals, 1) : 0;
    faults += graphonet_set_input(model, "x", GRAPHONET_DOUBLE, numbers.data(), nodes * in);
    faults += graphonet_set_input(model, "edge_index", GRAPHONET_INT32, ends.data(), 6 * nodes);
    faults += graphonet_run(model);
    faults += graphonet_get_output(model, "output", GRAPHONET_DOUBLE, numbers.data(), nodes * out);
    faults += graphonet_differentiate(model);
    faults += graphonet_get_gradient(model, "x", GRAPHONET_DOUBLE, numbers.data(), nodes * in);
  };
  CHECK(allocations_in([&] {
          for (const Index nodes : {Index{1}, Index{30}, most}) {
            run(nodes);
          }
        }) == 0);
  CHECK(faults == 0);
  graphonet_close(model);
}

}  // namespace graphonet::test::c_interface_tests
