#include <fuzz/harness.hpp>
#include <graphonet/io/checkpoint.hpp>
#include <graphonet/io/torch.hpp>
#include <graphonet/io/traced_model.hpp>
#include <graphonet/nn/workspace.hpp>
#include <support/tensor_files.hpp>

namespace graphonet::fuzz::model_files {

/// Whether running the model costs little.
bool is_small(const Model<float>& model) {
  const detail::Program& program = detail::data_of(model).program;
  return model.parameter_count() <= 1000 && program.size() <= 1000 &&
         std::ranges::all_of(program.records,
                             [](const detail::Record& record) { return record.width <= 100; });
}

/// Forward and back, with three rows in every domain.
void run(const LoadedModel<float>& loaded) {
  Batch<float> batch{
      .graph = loaded.prepare(batch_graphs(from_edges(3, {{1, 1}, {0, 1}, {1, 0}}), {2, 0, 1}))};
  for (const auto& [name, domain, width] : loaded.model.inputs()) {
    batch.inputs[name] = Matrix<float>::Ones(3, width);
  }
  for (const Domain& domain : detail::data_of(loaded.model).program.domains) {
    batch.pairs[domain.name] = {{0, 1}, {2, 1}, {2, 2}};
    batch.relations[domain.name] = Relation<float>(3, 3, {{0, 1}, {2, 1}, {2, 2}});
  }
  Workspace workspace(loaded.model);
  workspace.bind_batch(batch);
  workspace.predict(loaded.parameters, batch.inputs.at("input"));
  const Matrix<float> y = workspace.forward(loaded.parameters, batch.inputs.at("input"),
                                            {.training = true, .input_gradient = true});
  Vector<float> gradient;
  workspace.backward(loaded.parameters, y, gradient);
}

/// A model that was accepted runs, and describes itself in a way that reads back the same.
void check_model(const LoadedModel<float>& loaded) {
  const detail::Json described = detail::architecture_json(loaded.model);
  detail::Json again;
  accepts([&] { again = detail::architecture_json(detail::parse_architecture<float>(described)); });
  check(again == described, "the architecture survives saving");
  if (is_small(loaded.model)) {
    run(loaded);
  }
}

void open_every_way(std::string_view bytes, const test::Folder& folder) {
  if (!accepts([&] { detail::TensorFile{bytes}; })) {
    return;
  }
  static const Model small = Model(2).add(GraphFilter{.width = 1, .taps = 2}).add(Dropout{});
  const auto path = folder.write("input", bytes);
  accepts([&] {
    const LoadedModel loaded = load_model(path);
    check(2 * loaded.parameters.size() <= std::ssize(bytes), "no more parameters than were stored");
    check_model(loaded);
  });
  accepts([&] { TracedModel(path).save_state_dict(folder / "state"); });
  accepts([&] { check(load_parameters(path, small).allFinite(), "finite parameters"); });
  accepts([&] { check(load_torch_parameters(path, small, {"c"}).allFinite(), "finite weights"); });
  accepts([&] {
    const TrainState state = load_checkpoint(path, small);
    check(state.parameters.size() == small.parameter_count(), "a state that fits the model");
    check(state.best_epoch.value_or(-1) < std::ssize(state.history), "a best epoch that was run");
  });
}

/// The header's length and the checksum stop nearly every mutation of a whole file. So the input is
/// also read as a header, a line end and the data, from which both are worked out.
void safetensors(std::string_view input, const test::Folder& folder) {
  open_every_way(input, folder);
  const std::string_view header = take_until(input, '\n');
  std::string bytes = test::safetensors(header, input);
  if (header.find("checksum") != std::string_view::npos && input.size() >= 4) {
    bytes.resize(bytes.size() - 4);
    bytes.append(std::bit_cast<std::array<char, 4>>(detail::crc32_of(bytes)).data(), 4);
  }
  open_every_way(bytes, folder);
}

void layer_list(std::string_view input, const test::Folder& folder) {
  const detail::ListedModel<float> listed(detail::parse_layer_list(input, true), 2);
  const auto list = folder.write("list", input);
  if (!is_small(listed.model)) {
    import_torch(folder.write("weights", test::safetensors("{}")), list, {.input_width = 2});
    return;
  }
  const Vector<float> parameters = listed.model.initialize({});
  save_torch_parameters(folder / "weights", listed.model, parameters, listed.names);
  const ImportedModel imported = import_torch(folder / "weights", list, {.input_width = 2});
  check(imported.parameters == parameters, "the parameters survive export and import");
  check_model(imported);
}

const bool known = enrol("safetensors", safetensors) && enrol("layer_list", layer_list);

}  // namespace graphonet::fuzz::model_files
