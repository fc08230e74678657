#pragma once

#include <array>
#include <graphonet/io/detail/torch/keys.hpp>
#include <graphonet/io/model_file.hpp>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// `name` without the level that `torch.compile` puts around a module.
inline std::string uncompiled(std::string name) {
  constexpr std::string_view level = "_orig_mod.";
  for (std::size_t at = name.find(level); at != std::string::npos; at = name.find(level, at)) {
    name.erase(at, level.size());
  }
  return name;
}

/// Finds tensors under the keys that any version of PyTorch Geometric has given them.
class StateDict {
 public:
  explicit StateDict(TensorFile& file) : file_(file) {
    for (const auto& entry : file.tensors()) {
      keys_.emplace(uncompiled(entry.first), entry.first);
    }
  }

  const Tensor& take(const TorchTensor& wanted) {
    const Tensor* first = nullptr;
    std::string first_key;
    for (const std::string& spelling : spellings(wanted)) {
      const auto key = keys_.find(uncompiled(spelling));
      if (key == keys_.end()) {
        continue;
      }
      const Tensor& tensor = file_.take(key->second, wanted.shape());
      require(first == nullptr || first->bytes == tensor.bytes, "'", first_key, "' differs from '",
              spelling, "', but the layer shares its weights");
      first = &tensor;
      first_key = spelling;
    }
    const auto has = [&](const char* key) {
      return keys_.contains(uncompiled(wanted.prefix + key));
    };
    require(
        first != nullptr, "the key '", wanted.slot.name, "' is missing",
        wanted.slot.name.starts_with(wanted.prefix + "lin") && (has("weight") || has("lin.weight"))
            ? "; the module's keys look like those of PyTorch Geometric before 2.0"
            : "");
    return *first;
  }

 private:
  static std::vector<std::string> spellings(const TorchTensor& wanted) {
    // Those of GATConv: "src" and "dst" in versions 2.0 to 2.4, and "l" and "r" before.
    static constexpr auto older = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"lin.weight", "lin_src.weight"},
         {"lin.weight", "lin_dst.weight"},
         {"lin.weight", "lin_l.weight"},
         {"lin.weight", "lin_r.weight"},
         {"lin_src.weight", "lin_l.weight"},
         {"lin_dst.weight", "lin_r.weight"},
         {"att_src", "att_l"},
         {"att_dst", "att_r"}});
    std::vector<std::string> all{wanted.slot.name};
    if (!wanted.alias.empty()) {
      all.push_back(wanted.alias);
    }
    for (const auto& [now, before] : older) {
      if (wanted.is_gat && wanted.slot.name == text(wanted.prefix, now)) {
        all.push_back(text(wanted.prefix, before));
      }
    }
    return all;
  }

  TensorFile& file_;
  std::map<std::string, std::string> keys_;
};

template <Real T>
Vector<T> read_state_dict(TensorFile& file, const Model<T>& model,
                          const std::vector<std::string>& names) {
  require(!file.metadata().contains(own_key("kind")),
          "graphonet saved it, so it describes itself and is not a state_dict");
  StateDict state(file);
  // Every shape is checked first, so that the vector is no longer than the file justifies.
  visit_torch_tensors(model, names, [&](const TorchTensor& wanted) { state.take(wanted); });
  file.require_all_taken();
  Vector<T> parameters(model.parameter_count());
  visit_torch_tensors(model, names, [&](const TorchTensor& wanted) {
    const auto& [key, offset, rows, cols] = wanted.slot;
    const Vector<T> values = values_of<T>(state.take(wanted));
    const bool flips = wanted.is_transposed();
    const ConstView<T> matrix(values.data(), flips ? cols : rows, flips ? rows : cols);
    require_finite(matrix, "'" + key + "'");
    View<T> place(parameters.data() + offset, rows, cols);
    if (flips) {
      place = matrix.transpose();
    } else {
      place = matrix;
    }
  });
  return parameters;
}

}  // namespace graphonet::detail
