// Writes the fixtures into the working folder. record.sh builds it with the release's headers.

#include <fstream>
#include <nlohmann/json.hpp>
#include <release/cases.hpp>

int main() {
  using namespace graphonet;
  using namespace graphonet::test::release;
  nlohmann::json all;
  const Batch<double> batch = small_batch();
  for (const auto& [name, model] : layer_models()) {
    const TrainState<double> half = train_until(model, planned_epochs / 2);
    const Vector<double> trained = train_until(model, planned_epochs).parameters;
    save_checkpoint(name + ".checkpoint.safetensors", model, half);
    save_model(name + ".model.safetensors", model, trained);
    all["layers"][name] = {{"layout", layout(model)},
                           {"initial", listed(model.initialize(Key{4}))},
                           {"output", listed(predict(model, trained, batch.graph, batch.input))}};
  }
  const auto add_runs = [&](const std::string& scalar, const std::map<std::string, Run>& runs) {
    for (const auto& [name, run] : runs) {
      all[scalar][name] = {{"numbers", run.numbers}, {"settings", run.settings}};
    }
  };
  add_runs("float", short_runs<float>());
  add_runs("double", short_runs<double>());
  std::ofstream("results.json") << all.dump() << '\n';
}
