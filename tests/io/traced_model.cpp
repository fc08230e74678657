#include <graphonet/graphonet.hpp>
#include <graphonet/io/traced_files.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>
#include <support/matrices.hpp>
#include <support/tensor_files.hpp>

// trace_with_torch.py recorded these models, with PyTorch's outputs.
namespace graphonet::test::traced_model_tests {

std::filesystem::path recorded(const std::string& name) { return fixture("io/traced/" + name); }

template <Real T>
TracedModel<T> checked(const std::string& name) {
  TracedModel<T> net(recorded(name + ".safetensors"));
  CHECK(net.check(recorded(name + ".check.npz")) < (std::is_same_v<T, float> ? 2e-5 : 1e-12));
  return net;
}

template <Real T>
Batch<T> with_target(TracedModel<T>& net) {
  Batch<T> batch = net.batch();
  batch.target = random_matrix<T>(net.predict().rows(), net.model().output_width(), 3);
  return batch;
}

TEST_CASE("A traced model gives PyTorch's outputs, has their gradient, and saves itself") {
  const std::string name = GENERATE("solver", "molecules", "pna", "adj_t", "loops", "meta", "gat",
                                    "equivariant", "in_place", "picks", "light_gcn");
  INFO(name);
  checked<float>(name);
  TracedModel net = checked<double>(name);
  const Batch<double> batch = with_target(net);
  CHECK(distance(predict(net.model(), net.parameters(), batch), net.predict()) < 1e-12);
  // Categories have no gradient, and in the other two a step in the input crosses a threshold.
  if (name != "molecules" && name != "light_gcn" && name != "pna" && name != "in_place") {
    const auto check = check_gradients(net.model(), net.parameters(), batch, MeanSquaredError{});
    INFO(check.worst);
    CHECK(check.error < 1e-5);
  }
  const Folder folder;
  net.save(folder / "again");
  CHECK(TracedModel<double>(folder / "again").check(recorded(name + ".check.npz")) < 1e-12);
}

TEST_CASE("A check notices another weight, and another model's file") {
  TracedModel net = checked<float>("gat");
  net.parameters() *= 1.01F;
  CHECK_THROWS_WITH(net.check(recorded("gat.check.npz")), says("differs from PyTorch's"));
  CHECK_THROWS_WITH(net.check(recorded("solver.check.npz")), says("'x'"));
  CHECK_THROWS_WITH(TracedModel(fixture("io/models/version1.model.safetensors")),
                    says("export_traced"));
}

TEST_CASE("Inputs come by name from the user's memory, and each fault is named") {
  TracedModel net(recorded("gat.safetensors"));
  CHECK(net.input_names() == std::vector<std::string>{"x", "edge_index"});
  Matrix<float> x = random_matrix<float>(3, 6, 1);
  std::vector<std::int64_t> ends{0, 2, 1, 1};
  net.set("x", x);
  CHECK_THROWS_WITH(net.predict(), says("'edge_index', which was not set"));
  net.set("edge_index", ends);
  x *= 2;
  const Graph<float> graph = from_edges(3, {{0, 1}, {2, 1}});
  CHECK(distance(net.predict(), predict(net.model(), net.parameters(), graph, x)) < 1e-6);

  CHECK_THROWS_WITH(net.set("y", x), says("it takes 'x', 'edge_index'"));
  CHECK_THROWS_WITH(net.set("x", std::span(x.data(), 7)), says("no multiple of 6"));
  const Matrix<float> turned = x.transpose();
  CHECK_THROWS_WITH(net.set("x", turned), says("3 columns, but the model takes 6"));
  CHECK_THROWS_WITH(net.set("edge_index", x), says("whole numbers"));
  net.set("x", x);
  net.set("edge_index", ends);
  ends[1] = 3;
  CHECK_THROWS_WITH(net.predict(), says("out of range"));
  ends[1] = 2;
  net.reserve({.nodes = 2, .entries = 2});
  net.set("x", x);
  net.set("edge_index", ends);
  CHECK_THROWS_WITH(net.predict(), says("nodes"));
}

TEST_CASE("Features for too few edges are refused under their own name") {
  TracedModel net = checked<float>("meta");
  const Matrix<float> one_edge = Matrix<float>::Ones(1, 3);
  net.set("edge_attr", one_edge);
  CHECK_THROWS_WITH(net.predict(), says("'edge_attr' has 1 rows"));
}

TEST_CASE("A model loads from bytes, in the precision that it was exported in") {
  const std::string bytes = contents(recorded("times.safetensors"));
  const auto view = std::as_bytes(std::span(bytes));
  CHECK(std::get<TracedModel<double>>(open_traced(view)).check(recorded("times.check.npz")) <
        1e-12);
  CHECK_THROWS_WITH(TracedModel<float>(view), says("needs TracedModel<double>"));
  CHECK_THROWS_WITH(TracedModel<double>(view.first(100)), says("cut short"));
  CHECK(std::holds_alternative<TracedModel<float>>(open_traced(recorded("gat.safetensors"))));

  TracedModel net(recorded("gat.safetensors"));
  const std::vector<std::int64_t> times(6, 1'700'000'070);
  CHECK_THROWS_WITH(net.set("x", times), says("would round"));
  CHECK_THROWS_WITH(net.predict(), says("'x', which was not set"));
}

TEST_CASE("A check of too few finite numbers fails") {
  const Matrix<float> y = Matrix<float>::Ones(8, 1);
  Vector<double> expected = Vector<double>::Constant(8, std::nan(""));
  expected[0] = 1;
  CHECK_THROWS_WITH(detail::gap_from_pytorch(const_view(y), expected), says("too few"));
  expected[1] = 2;
  CHECK(detail::gap_from_pytorch(const_view(y), expected) == 0.5);
}

TEST_CASE(
    "A model that is right for inference alone says why it cannot be trained, after a save too") {
  const Folder folder;
  checked<float>("inference").save(folder / "again");
  TracedModel net(folder / "again");
  net.read_inputs(recorded("inference.check.npz"));
  CHECK_THROWS_WITH(
      train(net.model(), net.parameters(), with_target(net), MeanSquaredError{}, Adam{}),
      says("something else in training"));
}

TEST_CASE("An assertion of the model holds in C++ too") {
  TracedModel net = checked<float>("assertion");
  CHECK(net.output_names() == std::vector<std::string>{"output"});
  net.set_copy("x", std::vector<double>{0, 1, 2, 3, 4, 60});
  CHECK_THROWS_WITH(net.predict(), says("assert x.abs().max() < 50"));
}

TEST_CASE("Gradients come by the user's names, and in the order of the user's numbers") {
  const auto [name, input, size] = GENERATE(table<std::string, std::string, Index>(
      {{"forces", "shifts", 4 * 3}, {"signals", "x", 2 * 2 * 3 * 7}}));
  TracedModel net(checked<double>(name));
  const std::vector<std::int64_t> ends{0, 1, 2, 2, 1, 0, 1, 0};
  const Matrix<double> positions = random_matrix<double>(3, 3, 2);
  net.set("edge_index", ends);
  if (name == "forces") {
    net.set("pos", positions);
    net.set_copy("batch", std::vector{0, 0, 0});
  } else {
    net.set("batch_size", 2);
  }
  Vector<double> x = random_matrix<double>(size, 1, 1);
  net.set(input, std::span(x.data(), size));
  const auto total = [&] { return net.predict().sum(); };
  net.differentiate();
  const Matrix<double> found = net.gradient(input);
  REQUIRE(found.size() == size);
  for (Index k = 0; k < size; ++k) {
    x[k] += 1e-5;
    const double above = total();
    x[k] -= 2e-5;
    CHECK(std::abs((above - total()) / 2e-5 - found.data()[k]) < 1e-7);
    x[k] += 1e-5;
  }
  CHECK_THROWS_WITH(net.gradient(input), says("backward"));
  CHECK_THROWS_WITH(net.gradient("edge_index"), says("no gradient"));
  CHECK(net.model().inputs().back().name == input);
}

/// Each tensor of a safetensors file, with its shape. The one integer is a count of 0 batches.
auto state_in(const std::filesystem::path& path) {
  std::map<std::string, std::pair<detail::TensorShape, std::vector<double>>> state;
  detail::read_safetensors(path, [&](const detail::TensorFile& file) {
    for (const auto& [key, tensor] : file.tensors()) {
      const Vector<double> numbers =
          tensor.dtype == "I64" ? Vector<double>::Zero(1) : detail::values_of<double>(tensor);
      state[key] = {tensor.shape, {numbers.begin(), numbers.end()}};
    }
  });
  return state;
}

TEST_CASE("A traced model trains further, and writes its weights as PyTorch holds them") {
  const Folder folder;
  TracedModel net = checked<float>("molecules");
  const auto original = state_in(recorded("molecules.state.safetensors"));
  net.save_state_dict(folder / "before");
  CHECK(state_in(folder / "before") == original);

  // Its convolution and its norm are used twice, and are held once.
  Index numbers = 0;
  for (const auto& [key, tensor] : original) {
    numbers += std::ssize(tensor.second);
  }
  CHECK(net.parameters().size() == numbers);

  const TrainResult run = train(net.model(), net.parameters(), with_target(net), MeanSquaredError{},
                                Adam{.learning_rate = 0.02}, {.epochs = 30});
  CHECK(run.history.back().loss < run.history.front().loss / 2);
  net.save_state_dict(folder / "after");
  for (const auto& [key, tensor] : state_in(folder / "after")) {
    INFO(key);
    const bool stays = key.starts_with("spare") || key.ends_with("eps") || key.ends_with("tracked");
    CHECK((tensor == original.at(key)) == stays);
  }
}

}  // namespace graphonet::test::traced_model_tests
