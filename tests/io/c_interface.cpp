#include <graphonet/c/graphonet.h>

#include <array>
#include <graphonet/io/traced_model.hpp>
#include <memory>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::c_interface_tests {

using Handle = std::unique_ptr<graphonet_model, void (*)(graphonet_model*)>;

TEST_CASE("The C interface gives what TracedModel does, from any type of number") {
  const std::string bytes = contents(fixture("io/traced/gat.safetensors"));
  graphonet_model* model = nullptr;
  REQUIRE(graphonet_open_bytes(bytes.data(), bytes.size(), &model) == 0);
  const Handle closing(model, graphonet_close);
  const Matrix<double> x = random_matrix<double>(3, 6, 1);
  const std::array<std::int32_t, 4> ends{0, 2, 1, 1};
  CHECK(graphonet_set_input(model, "x", GRAPHONET_DOUBLE, x.data(), x.size()) == 0);
  CHECK(graphonet_set_input(model, "edge_index", GRAPHONET_INT32, ends.data(), 4) == 0);
  REQUIRE(graphonet_differentiate(model) == 0);

  TracedModel net(fixture("io/traced/gat.safetensors"));
  net.set_copy("x", std::span(x.data(), x.size()));
  net.set_copy("edge_index", ends);
  const Matrix<float> expected = net.differentiate();
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  REQUIRE(graphonet_output_shape(model, "output", &rows, &columns) == 0);
  Matrix<float> y(rows, columns);
  Matrix<double> slopes(3, 6);
  CHECK(graphonet_get_output(model, "output", GRAPHONET_FLOAT, y.data(), y.size()) == 0);
  CHECK(graphonet_get_gradient(model, "x", GRAPHONET_DOUBLE, slopes.data(), slopes.size()) == 0);
  CHECK(y == expected);
  CHECK(slopes == net.gradient("x").cast<double>());
}

TEST_CASE("Each fault comes out of the C interface as a status and a message") {
  graphonet_model* model = nullptr;
  const auto fails = [&](int status, const std::string& words) {
    CHECK(status == 1);
    CHECK_THAT(graphonet_error(model), says(words));
  };
  fails(graphonet_run(nullptr), "null");
  fails(graphonet_open("nowhere", &model), "nowhere: cannot open");
  fails(graphonet_run(model), "not opened");
  graphonet_close(model);
  fails(graphonet_open_bytes("PK", 2, &model), "not safetensors");
  graphonet_close(model);

  REQUIRE(graphonet_open(fixture("io/traced/gat.safetensors").c_str(), &model) == 0);
  const Handle closing(model, graphonet_close);
  std::array<float, 8> numbers{};
  fails(graphonet_run(model), "'x', which was not set");
  fails(graphonet_set_input(model, nullptr, GRAPHONET_FLOAT, numbers.data(), 6), "'name' is null");
  fails(graphonet_set_input(model, "x", GRAPHONET_FLOAT, nullptr, 6), "'numbers' is null");
  fails(graphonet_set_input(model, "x", GRAPHONET_FLOAT, numbers.data(), -6), "-6");
  fails(graphonet_set_input(model, "edge_index", GRAPHONET_FLOAT, numbers.data(), 2), "whole");
  fails(graphonet_get_output(model, "output", GRAPHONET_FLOAT, numbers.data(), 8), "needs a pass");
  fails(graphonet_reserve(model, 0, 0, 1, 1, 0), "0 nodes");
  CHECK(graphonet_set_input(model, "x", GRAPHONET_FLOAT, numbers.data(), 6) == 0);
  CHECK(graphonet_set_input(model, "edge_index", GRAPHONET_INT64, nullptr, 0) == 0);
  CHECK(graphonet_run(model) == 0);
  CHECK(std::string(graphonet_error(model)).empty());
  fails(graphonet_get_output(model, "output", GRAPHONET_FLOAT, numbers.data(), 7), "room for 7");
  fails(graphonet_get_gradient(model, "x", GRAPHONET_FLOAT, numbers.data(), 6), "backward");
}

}  // namespace graphonet::test::c_interface_tests
