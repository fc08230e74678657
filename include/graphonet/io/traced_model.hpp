#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <graphonet/io/detail/torch/traced_inputs.hpp>
#include <graphonet/io/model_file.hpp>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet {

/// A PyTorch model, as `export_traced` wrote it. It takes the arguments of `forward` by their
/// names, from the user's own memory. Give each thread its own.
///
///     TracedModel net("net.safetensors");
///     net.set("x", features);         // std::vector<float>: row after row
///     net.set("edge_index", ends);    // std::vector<std::int64_t>: all sources, then all targets
///     const ConstView<float> y = net.predict();
template <Real T = float>
class TracedModel {
 public:
  /// Throws as `load_model` does, and if the model was not traced.
  explicit TracedModel(const std::filesystem::path& path);

  /// The operations, for `train` and the reports.
  const Model<T>& model() const { return state_->loaded.model; }
  /// The weights that `predict` uses. Training may change them in place.
  Vector<T>& parameters() { return state_->loaded.parameters; }
  /// The same, read-only.
  const Vector<T>& parameters() const { return state_->loaded.parameters; }
  /// The inputs that must be set: the arguments of `forward`, or attributes of its `Data`, that it
  /// uses.
  std::vector<std::string> input_names() const { return state_->inputs.names(); }

  /// Allocates now all that `set` and `predict` need up to `capacity`, and makes `predict` throw
  /// past that. `nodes` and `entries` hold for each set of nodes and each list of edges. Set the
  /// inputs after this.
  void reserve(Capacity capacity);

  /// Gives the input `name` the numbers of a tensor, in C order, as `T` or `std::int64_t`. They are
  /// borrowed, and read by each `predict`; only whole numbers that stand for features, such as
  /// categories, are copied now. Throws if there is no such input, or its rows are not whole.
  template <std::ranges::contiguous_range Numbers>
    requires std::ranges::borrowed_range<Numbers>
  void set(std::string_view name, Numbers&& numbers) {
    state_->inputs.set(name, std::span<const std::ranges::range_value_t<Numbers>>(numbers));
  }
  /// The same for a matrix. Throws also if it holds features, and is not as wide as they are.
  void set(std::string_view name, const Matrix<T>& rows) { state_->inputs.set(name, rows); }
  /// Refused: the numbers would be gone before `predict`.
  void set(std::string_view name, Matrix<T>&& rows) = delete;

  /// Sets every input from the array of its name in an NPZ file. Throws, naming the key, on one
  /// that is missing or has another shape.
  void read_inputs(const std::filesystem::path& npz);

  /// What `forward` returns, or the first of its results, as a matrix with a row for each node,
  /// edge or graph. It lasts until the next call. Throws on an input that is not set, that is not
  /// finite or out of range, or whose size does not fit the others.
  ConstView<T> predict();
  /// A further result of the last `predict`: "output.1" for the second of a tuple, or a key of a
  /// dictionary. Throws if there is none.
  ConstView<T> output(std::string_view name) const { return state_->workspace.output(name); }

  /// A copy of the inputs, to train on once it has a target. Throws as `predict` does.
  Batch<T> batch() { return state_->inputs.batch(); }

  /// Runs the model on the inputs of the check file that `export_traced` wrote beside it, which
  /// stay set. Returns the largest difference from PyTorch's outputs, as a share of the largest of
  /// them. Throws if that is more than rounding explains.
  double check(const std::filesystem::path& npz);

  /// Writes a file that this class reads, with the present weights. Throws as `save_model` does.
  void save(const std::filesystem::path& path) const {
    save_model(path, model(), parameters(), state_->loaded.usage);
  }
  /// Writes the present weights as a safetensors file that the PyTorch model's `load_state_dict`
  /// accepts. Throws as `save_model` does.
  void save_state_dict(const std::filesystem::path& path) const;

 private:
  struct State {
    LoadedModel<T> loaded;
    detail::TracedInputs<T> inputs{listed("torch.arguments"), loaded.model};
    Workspace<T> workspace{loaded.model};

    detail::Json listed(const std::string& key) const {
      const auto found = loaded.usage.metadata.find(key);
      detail::require(found != loaded.usage.metadata.end(),
                      "it is not a model that export_traced wrote");
      return detail::naming(key, [&] { return detail::parse_json(found->second); });
    }
  };

  detail::UniqueHolder<State> state_;
};

template <Real T>
[[gnu::cold]] TracedModel<T>::TracedModel(const std::filesystem::path& path)
    : state_([&] {
        LoadedModel<T> loaded = load_model<T>(path);
        return detail::naming(path.string(),
                              [&] { return std::unique_ptr<State>(new State{std::move(loaded)}); });
      }()) {}

template <Real T>
[[gnu::cold]] void TracedModel<T>::reserve(Capacity capacity) {
  capacity.pairs = std::max(capacity.pairs, capacity.entries);
  state_->workspace.reserve(capacity);
  state_->inputs.reserve(capacity);
}

template <Real T>
[[gnu::cold]] void TracedModel<T>::read_inputs(const std::filesystem::path& npz) {
  detail::read_with(
      npz, [&](std::string_view bytes) { state_->inputs.read(detail::NpzArchive(bytes)); });
}

template <Real T>
ConstView<T> TracedModel<T>::predict() {
  const ConstView<T> x = state_->inputs.bind(state_->workspace);
  return state_->workspace.predict(parameters(), x);
}

template <Real T>
[[gnu::cold]] double TracedModel<T>::check(const std::filesystem::path& npz) {
  return detail::read_with(npz, [&](std::string_view bytes) {
    const detail::NpzArchive file(bytes);
    const auto numbers = [&](const std::string& key) {
      return file.with(key, [](const detail::NpyArray& array) { return array.column(); });
    };
    state_->inputs.read(file);
    predict();
    const Vector<double> tolerance = numbers("expected tolerance");
    detail::require(tolerance.size() == 1, "it must hold one tolerance");
    double worst = 0;
    for (const ValueInfo& info : model().outputs()) {
      const Vector<double> expected = numbers("expected " + info.name);
      const ConstView<T> y = output(info.name);
      detail::require(y.size() == expected.size(), "'", info.name, "' has ", y.size(),
                      " numbers, but PyTorch gave ", expected.size());
      double largest = std::numeric_limits<float>::min();
      double gap = 0;
      for (Index k = 0; k < y.size(); ++k) {
        if (detail::is_finite(expected[k])) {
          detail::require(detail::is_finite(y.data()[k]), "'", info.name, "' is ", y.data()[k],
                          " where PyTorch gave ", expected[k]);
          largest = std::max(largest, std::abs(expected[k]));
          gap = std::max(gap, std::abs(y.data()[k] - expected[k]));
        }
      }
      detail::require(gap <= tolerance[0] * largest, "'", info.name, "' differs from PyTorch's by ",
                      gap / largest, " of its largest entry; rounding explains ", tolerance[0]);
      worst = std::max(worst, gap / largest);
    }
    return worst;
  });
}

// The file lists the keys as [{"key": "lin.weight", "shape": [4, 3], "slot": "0.lin.weight",
// "transposed": true}, ...]. Keys of a shared weight name one slot, and an empty tensor none.
template <Real T>
[[gnu::cold]] void TracedModel<T>::save_state_dict(const std::filesystem::path& path) const {
  detail::require_parameters(model(), parameters());
  const detail::Json keys = state_->listed("torch.state");
  std::map<std::pair<std::string, bool>, Matrix<T>> values;
  detail::Tensors tensors;
  for (const detail::Json& object : keys) {
    detail::JsonMembers members(object, "key");
    detail::TensorShape shape;
    for (const detail::Json& extent : members.list("shape")) {
      shape.push_back(std::max<Index>(detail::json_as<Index>(extent, "shape"), 0));
    }
    const std::pair place(members.get<std::string>("slot", ""), members.get("transposed", false));
    const auto [kept, is_new] = values.try_emplace(place);
    if (is_new && !place.first.empty()) {
      const ConstView<T> slot = model().parameter(parameters(), place.first);
      kept->second = place.second ? Matrix<T>(slot.transpose()) : Matrix<T>(slot);
    }
    const auto key = members.get<std::string>("key");
    detail::require(detail::element_count(shape) == kept->second.size(), "the shape ",
                    detail::shape_text(shape), " of ", detail::shown(key),
                    " does not fit its slot");
    tensors[key] = detail::tensor_of(kept->second.data(), shape);
  }
  detail::write_safetensors(path, tensors, {{"format", "pt"}});
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(TracedModel)
