// run_traced FOLDER: does with FOLDER/model.safetensors all that trace_with_torch.py compares with
// PyTorch, and prints what came of each part as JSON.

#include <filesystem>
#include <graphonet/io.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <variant>

namespace graphonet::test::run_traced {

/// The message of the `Error` that `action` throws, or "".
template <class Action>
std::string refusal_of(const Action& action) {
  try {
    action();
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

/// Moves each weight that training would by up to a twentieth. False if there is none.
template <Real T>
bool change_weights(TracedModel<T>& net) {
  Random random(Key{1});
  bool has_weights = false;
  for (Index next = 0; const ParameterShape& shape : net.model().layers()[0].parameters) {
    for (Index k = 0; k < shape.rows * shape.cols; ++k, ++next) {
      net.parameters()[next] *= static_cast<T>(shape.trained ? random.uniform(0.95, 1.05) : 1);
      has_weights |= shape.trained;
    }
  }
  return has_weights;
}

/// One step of gradient descent, of length 1, on half the sum of the output's squares.
void take_step(TracedModel<double>& net) {
  const Batch<double> batch = net.batch();
  Workspace workspace(net.model());
  workspace.bind_batch(batch);
  const Matrix<double> y = workspace.forward(net.parameters(), batch.input, {.training = true});
  Vector<double> gradient;
  workspace.backward(net.parameters(), y, gradient);
  net.parameters() -= gradient;
}

nlohmann::json run(const std::filesystem::path& folder) {
  nlohmann::json report;
  AnyTracedModel as_exported = open_traced(folder / "model.safetensors");
  std::visit(
      [&](auto& net) {
        const auto check = [&] { net.check(folder / "model.check.npz"); };
        report["check"] = refusal_of(check);
        report["passes_other_weights"] = change_weights(net) && refusal_of(check).empty();
      },
      as_exported);

  TracedModel<double> net(folder / "model.safetensors");
  report["predict"] = refusal_of([&] {
    net.read_inputs(folder / "inputs.npz");
    net.predict();
    for (const std::string& name : net.output_names()) {
      write_npy(folder / (name + ".npy"), net.output(name));
    }
  });
  report["differentiate"] = refusal_of([&] { net.differentiate(); });
  for (const std::string& name : net.input_names()) {
    report["gradients"][name] =
        refusal_of([&] { write_npy(folder / ("gradient " + name + ".npy"), net.gradient(name)); });
  }
  report["train"] = refusal_of([&] {
    take_step(net);
    net.save_state_dict(folder / "state.safetensors");
  });
  return report;
}

}  // namespace graphonet::test::run_traced

int main(int argc, char** argv) {
  try {
    std::cout << graphonet::test::run_traced::run(argc == 2 ? argv[1] : ".") << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
