#include <fstream>
#include <graphonet/data/read.hpp>
#include <nlohmann/json.hpp>
#include <release/cases.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>
#include <support/matrices.hpp>
#include <support/tensor_files.hpp>

// Compares with what release 1.0 recorded. A failure here is a broken promise, never a stale
// fixture.
namespace graphonet::test::release {

const nlohmann::json& recorded() {
  static const auto all =
      nlohmann::json::parse(std::ifstream(fixture("release/fixtures/results.json")));
  return all;
}

std::filesystem::path saved(const std::string& name, const std::string& kind) {
  return fixture("release/fixtures/" + name + '.' + kind + ".safetensors");
}

double gap(const std::vector<double>& actual, const std::vector<double>& expected) {
  return distance(ConstView<double>(actual.data(), std::ssize(actual), 1),
                  ConstView<double>(expected.data(), std::ssize(expected), 1));
}

TEST_CASE("Layers, slots and first draws are those of release 1.0") {
  for (const auto& [name, model] : layer_models()) {
    INFO(name);
    const nlohmann::json& then = recorded().at("layers").at(name);
    CHECK(layout(model) == then.at("layout").get<std::vector<std::string>>());
    CHECK(gap(listed(model.initialize(Key{4})), then.at("initial")) < 1e-15);
  }
}

TEST_CASE(
    "Each layer's model file opens, predicts the same, and is written the same but for a "
    "checksum") {
  const Folder folder;
  const Batch<double> batch = small_batch();
  for (const auto& [name, built] : layer_models()) {
    INFO(name);
    const auto path = saved(name, "model");
    const auto [model, parameters, usage] =
        is_custom(name) ? LoadedModel<double>{built, load_parameters(path, built)}
                        : load_model<double>(path);
    CHECK(layout(model) == layout(built));
    CHECK(gap(listed(predict(model, parameters, batch.graph, batch.input)),
              recorded().at("layers").at(name).at("output")) < 1e-12);
    if (name == "Attention") {
      continue;  // Its operations are written today, where the release knew it only from outside.
    }
    save_parameters(folder / name, built, parameters);
    CHECK((contents(edited(folder / name, folder / "unsealed", [](auto&, auto&) {})) ==
           contents(path)));
  }
}

TEST_CASE("Each layer trains as in release 1.0, from the start or from its checkpoint") {
  const Folder folder;
  for (const auto& [name, model] : layer_models()) {
    INFO(name);
    const Vector<double> expected = load_parameters(saved(name, "model"), model);
    const TrainState<double> half = load_checkpoint(saved(name, "checkpoint"), model);
    REQUIRE(std::ssize(half.history) == planned_epochs / 2);
    const TrainState<double> fresh = train_until(model, planned_epochs);
    CHECK(fresh.settings == half.settings);
    // Where a gradient is 0 but for rounding, Adam divides that rounding by its epsilon.
    CHECK(distance(fresh.parameters, expected) < 1e-7);
    CHECK(distance(train_until(model, planned_epochs, half).parameters, expected) < 1e-7);
    save_checkpoint(folder / name, model, half);
    const TrainState<double> again = load_checkpoint(folder / name, model);
    CHECK((again.parameters == half.parameters && again.settings == half.settings &&
           again.optimizer.moments == half.optimizer.moments));
    CHECK(again.history.back().nodes_seen == fresh.history[half.history.size() - 1].nodes_seen);
  }
}

TEMPLATE_TEST_CASE("Short runs on growing graphs end as in release 1.0", "", float, double) {
  constexpr bool is_float = std::same_as<TestType, float>;
  for (const auto& [name, run] : short_runs<TestType>()) {
    const nlohmann::json& then = recorded().at(is_float ? "float" : "double").at(name);
    CHECK(run.settings == then.at("settings").template get<Settings>());
    if (name == "fixed") {
      continue;  // Regions are drawn otherwise now, but its checkpoint's settings still hold.
    }
    for (const auto& [what, numbers] : run.numbers) {
      INFO(name << ": " << what);
      CHECK(gap(numbers, then.at("numbers").at(what)) < (is_float ? 1e-4 : 1e-10));
    }
  }
}

TEST_CASE("A checkpoint of release 1.1 keeps the meaning that nested layers had then") {
  const auto path = fixture("release/programs/nested.checkpoint.safetensors");
  const Model<double> model = load_checkpoint_model<double>(path);
  const Matrix<double> x{{1}, {2}, {4}};
  CHECK(distance(predict(model, load_checkpoint(path, model).parameters,
                         from_edges<double>(3, {{0, 1}, {1, 2}}), x),
                 read_matrix<double>(fixture("release/programs/nested.output.npy"))) < 1e-12);
}

}  // namespace graphonet::test::release
