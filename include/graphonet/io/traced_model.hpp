#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <graphonet/io/detail/torch/traced_inputs.hpp>
#include <graphonet/io/detail/torch/traced_outputs.hpp>
#include <graphonet/io/model_file.hpp>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace graphonet {

/// A PyTorch model, as `export_traced` wrote it. It takes the arguments of `forward` by their
/// names, from the user's own memory. Give each thread its own.
///
///     TracedModel net("net.safetensors");
///     net.set("x", features);         // std::vector<float>: row after row
///     net.set("edge_index", ends);    // std::vector<std::int64_t>: all sources, then all targets
///     const ConstView<float> y = net.predict();
///
/// This header needs no libzip. `read_inputs` and `check` do, and come with `<graphonet/io.hpp>`.
template <Real T = float>
class TracedModel {
 public:
  /// Throws as `load_model` does, if the model was not traced, and if `T` is `float` but the model
  /// is right only in doubles.
  explicit TracedModel(const std::filesystem::path& path);
  /// The same from the bytes of such a file, which it does not keep.
  explicit TracedModel(std::span<const std::byte> bytes);

  /// Whether it was exported in doubles, whatever `T` is.
  bool was_exported_in_doubles() const { return state_->in_doubles; }

  /// The operations, for `train` and the reports.
  const Model<T>& model() const { return state_->loaded.model; }
  /// The weights that `predict` uses. Training may change them in place.
  Vector<T>& parameters() { return state_->loaded.parameters; }
  /// The same, read-only.
  const Vector<T>& parameters() const { return state_->loaded.parameters; }
  /// The inputs that must be set: the arguments of `forward`, or attributes of its `Data`, that it
  /// uses.
  std::vector<std::string> input_names() const { return state_->inputs.names(); }
  /// Its results, of which the first is "output".
  std::vector<std::string> output_names() const { return state_->outputs.names(); }

  /// Allocates now all that `set` and `predict` need up to `capacity`, and makes `predict` throw
  /// past that. `nodes` and `entries` hold for each set of nodes and each list of edges. Set the
  /// inputs after this.
  void reserve(const Capacity& capacity) { reserve(capacity, false); }
  /// The same, and what `differentiate` needs.
  void reserve_for_gradients(const Capacity& capacity) { reserve(capacity, true); }

  /// Gives the input `name` the numbers of a tensor, in C order, as `T` or `std::int64_t`. They are
  /// borrowed, and read by each `predict`; only whole numbers that stand for features, such as
  /// categories, are copied now. Throws if there is no such input, if its rows are not whole, and
  /// on a whole number that `T` would round.
  template <std::ranges::contiguous_range Numbers>
    requires std::ranges::borrowed_range<Numbers>
  void set(std::string_view name, Numbers&& numbers) {
    state_->inputs.set(name, std::span<const std::ranges::range_value_t<Numbers>>(numbers));
  }
  /// The same for a matrix. Throws also if it holds features, and is not as wide as they are.
  void set(std::string_view name, const Matrix<T>& rows) { state_->inputs.set(name, rows); }
  /// Refused: the numbers would be gone before `predict`.
  void set(std::string_view name, Matrix<T>&& rows) = delete;
  /// The same for a copy of numbers of any type.
  template <std::ranges::contiguous_range Numbers>
  void set_copy(std::string_view name, const Numbers& numbers) {
    state_->inputs.set_copy(name, std::span<const std::ranges::range_value_t<Numbers>>(numbers));
  }
  /// The same for one number, such as "batch_size".
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void set(std::string_view name, Number number) {
    set_copy(name, std::span(&number, 1));
  }

  /// Sets every input from the array of its name in an NPZ file. Throws, naming the key, on one
  /// that is missing or has another shape.
  void read_inputs(const std::filesystem::path& npz);

  /// What `forward` returns, or the first of its results: the numbers of PyTorch's tensor in C
  /// order, as a matrix with a row for each node, edge or graph. Any axes before those repeat the
  /// rows. It lasts until the next call. Throws on an input that is not set, that is not finite or
  /// out of range, whose size does not fit the others, or that fails an `assert` of the model.
  ConstView<T> predict();
  /// A further result of the last `predict`: "output.1" for the second of a tuple, or a key of a
  /// dictionary. Throws if there is none.
  ConstView<T> output(std::string_view name) const {
    return state_->outputs.get(name, state_->workspace);
  }

  /// As `predict`, and finds the gradient of the sum of that result. Throws also, with the reason,
  /// if the gradient would not be PyTorch's.
  ConstView<T> differentiate();
  /// That gradient for the input `name`, in the order of its numbers. Throws unless it holds
  /// features, and the last call was `differentiate`.
  ConstView<T> gradient(std::string_view name) const {
    return state_->inputs.gradient(name, state_->workspace);
  }

  /// A copy of the inputs, to train on once it has a target. Throws as `predict` does.
  Batch<T> batch() { return state_->inputs.batch(); }

  /// Runs the model on the inputs of the check file that `export_traced` wrote beside it, which
  /// stay set. Returns the largest difference from PyTorch's outputs, as a share of the largest of
  /// them. Throws if that is more than rounding explains, or if too few of PyTorch's are finite.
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
    explicit State(std::span<const std::byte> bytes);

    detail::Json listed(const std::string& key, const char* fallback = nullptr) const {
      const auto found = loaded.usage.metadata.find(key);
      const bool is_there = found != loaded.usage.metadata.end();
      detail::require(is_there || fallback != nullptr,
                      "it is not a model that export_traced wrote");
      return detail::naming(
          key, [&] { return detail::parse_json(is_there ? found->second : fallback); });
    }

    LoadedModel<T> loaded;
    detail::TracedInputs<T> inputs{listed("torch.arguments"), loaded.model};
    detail::Json facts = listed("torch.export", R"({"inner": {}})");
    detail::TracedOutputs<T> outputs{detail::JsonMembers(facts, "torch.export").at("inner"),
                                     loaded.model};
    Workspace<T> workspace{loaded.model};
    detail::Buffer<T> ones;
    bool in_doubles = false;
  };

  void reserve(Capacity capacity, bool for_gradients);

  detail::UniqueHolder<State> state_;
};

// Files of release 1.1 show their precision only by their tensors.
template <Real T>
[[gnu::cold]] TracedModel<T>::State::State(std::span<const std::byte> bytes)
    : loaded(model_from_bytes<T>(bytes)) {
  detail::JsonMembers members(facts, "torch.export");
  in_doubles = members.get("in_doubles", detail::holds_doubles(bytes));
  const auto reason = members.get<std::string>("needs_doubles", "");
  detail::require(reason.empty() || std::same_as<T, double>,
                  "the model needs TracedModel<double>: ", reason);
}

template <Real T>
[[gnu::cold]] TracedModel<T>::TracedModel(std::span<const std::byte> bytes)
    : state_(std::make_unique<State>(bytes)) {}

template <Real T>
[[gnu::cold]] TracedModel<T>::TracedModel(const std::filesystem::path& path)
    : state_(detail::read_with(path, [](std::string_view bytes) {
        return std::make_unique<State>(std::as_bytes(std::span(bytes)));
      })) {}

template <Real T>
[[gnu::cold]] void TracedModel<T>::reserve(Capacity capacity, bool for_gradients) {
  capacity.pairs = std::max(capacity.pairs, capacity.entries);
  if (for_gradients) {
    state_->workspace.reserve(capacity, {.input_gradient = true});
    state_->ones.reserve(detail::most_rows(model().output_domain(), capacity) * capacity.batch *
                         model().output_width());
  } else {
    state_->workspace.reserve(capacity);
  }
  state_->inputs.reserve(capacity, for_gradients);
  state_->outputs.reserve(capacity);
}

template <Real T>
ConstView<T> TracedModel<T>::predict() {
  Workspace<T>& workspace = state_->workspace;
  const ConstView<T> x = state_->inputs.bind(workspace);
  workspace.predict(parameters(), x);
  state_->outputs.require_assertions(workspace);
  return output("output");
}

template <Real T>
ConstView<T> TracedModel<T>::differentiate() {
  Workspace<T>& workspace = state_->workspace;
  const ConstView<T> x = state_->inputs.bind(workspace);
  const ConstView<T> y = workspace.forward(parameters(), x, {.input_gradient = true});
  state_->outputs.require_assertions(workspace);
  state_->ones.assign(y.size(), T{1});
  workspace.backward(parameters(), ConstView<T>(state_->ones.data(), y.rows(), y.cols()));
  return output("output");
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

/// A traced model in either precision.
using AnyTracedModel = std::variant<TracedModel<float>, TracedModel<double>>;

/// The model in those `bytes`, in the precision that it was exported in, or else `in_doubles`.
/// Throws as `TracedModel` does.
template <class = void>
[[gnu::cold]] AnyTracedModel open_traced(std::span<const std::byte> bytes,
                                         bool in_doubles = false) {
  TracedModel<double> net(bytes);
  return in_doubles || net.was_exported_in_doubles() ? AnyTracedModel(std::move(net))
                                                     : AnyTracedModel(TracedModel<float>(bytes));
}

/// The same from a file.
template <class = void>
AnyTracedModel open_traced(const std::filesystem::path& path, bool in_doubles = false) {
  return detail::read_with(path, [&](std::string_view bytes) {
    return open_traced(std::as_bytes(std::span(bytes)), in_doubles);
  });
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(TracedModel)
