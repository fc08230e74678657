#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <graphonet/data/detail/numpy/npy_header.hpp>
#include <graphonet/io/detail/json.hpp>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

// A safetensors file is the length of its header in 8 bytes, the header in JSON, and the tensors'
// bytes in C order. All numbers are little-endian.

namespace graphonet::detail {

using Metadata = std::map<std::string, std::string>;
using TensorShape = std::vector<Index>;

/// A tensor whose bytes belong to someone else.
struct Tensor {
  std::string dtype;
  TensorShape shape;
  std::string_view bytes;
};

using Tensors = std::map<std::string, Tensor>;

template <Real T>
inline constexpr const char* dtype_of = sizeof(T) == 4 ? "F32" : "F64";

/// 0 for the types that are never read as numbers.
inline Index float_bytes(std::string_view dtype) {
  if (dtype == "F16" || dtype == "BF16") {
    return 2;
  }
  if (dtype == "F32") {
    return 4;
  }
  return dtype == "F64" ? 8 : 0;
}

/// The product of the extents, or more than `max_bytes` if it is.
inline Index element_count(const TensorShape& shape) {
  Index count = 1;
  for (const Index extent : shape) {
    count = extent > 0 && count > max_bytes / extent ? max_bytes + 1 : count * extent;
  }
  return count;
}

template <Real T>
Tensor tensor_of(const T* values, TensorShape shape) {
  const std::size_t bytes = element_count(shape) * sizeof(T);
  return {dtype_of<T>, std::move(shape), {reinterpret_cast<const char*>(values), bytes}};
}

/// The entries of a floating-point tensor, in C order.
template <Real T>
Vector<T> values_of(const Tensor& tensor) {
  Vector<T> values(element_count(tensor.shape));
  const auto read_as = [&]<class Stored>(std::string_view dtype, Stored /*type*/) {
    for (Index i = 0; dtype == tensor.dtype && i < values.size(); ++i) {
      Stored value;
      std::memcpy(static_cast<void*>(&value), tensor.bytes.data() + i * sizeof(Stored),
                  sizeof(Stored));
      values[i] = static_cast<T>(value);
    }
  };
  read_as("F16", Eigen::half{});
  read_as("BF16", Eigen::bfloat16{});
  read_as("F32", float{});
  read_as("F64", double{});
  return values;
}

inline void require_little_endian() {
  require(std::endian::native == std::endian::little, "safetensors needs a little-endian machine");
}

/// The checked contents of a safetensors file. It remembers which tensors nobody has asked for.
class TensorFile {
 public:
  /// `bytes` must outlive this.
  explicit TensorFile(std::string_view bytes) {
    const std::string_view header = find_header(bytes);
    const std::string_view data = bytes.substr(8 + header.size());
    const Json entries = naming("its header", [&] { return parse_json(header); });
    for (const auto& entry : entries.get_ref<const Json::object_t&>()) {
      if (entry.first == "__metadata__") {
        read_metadata(entry.second);
      } else {
        tensors_[entry.first] = naming("the tensor " + shown(entry.first),
                                       [&] { return read_entry(entry.second, data); });
      }
    }
    require_tiling(data);
  }

  const Metadata& metadata() const { return metadata_; }
  const Tensors& tensors() const { return tensors_; }
  bool has(const std::string& key) const { return tensors_.contains(key); }

  /// The floating-point tensor `key`.
  const Tensor& take(const std::string& key) {
    const auto found = tensors_.find(key);
    require(found != tensors_.end(), "the key '", key, "' is missing");
    require(float_bytes(found->second.dtype) > 0, "'", key, "' has the type ",
            shown(found->second.dtype), "; it must be F16, BF16, F32 or F64");
    taken_.insert(key);
    return found->second;
  }

  /// The same, which must have this shape.
  const Tensor& take(const std::string& key, const TensorShape& shape) {
    const Tensor& tensor = take(key);
    require(tensor.shape == shape, "'", key, "' has the shape ", shape_text(tensor.shape),
            ", but the model needs ", shape_text(shape));
    return tensor;
  }

  void pass_over(const std::string& key) { taken_.insert(key); }

  void require_all_taken() const {
    for (const auto& entry : tensors_) {
      require(taken_.contains(entry.first), "the key ", shown(entry.first),
              " belongs to no layer of the model");
    }
  }

 private:
  static std::string_view find_header(std::string_view bytes) {
    require_little_endian();
    const bool has_header = bytes.size() > 8 && bytes[8] == '{';
    require(has_header || !(bytes.starts_with("PK") || bytes.starts_with("\x80")),
            "it is not safetensors, but looks like the work of torch.save; write it with "
            "safetensors.torch.save_file");
    require(has_header, "it is not safetensors: no JSON header starts at byte 8");
    std::uint64_t length = 0;
    std::memcpy(&length, bytes.data(), 8);
    require(std::cmp_less_equal(length, max_json_bytes), "its header takes ", length,
            " bytes; the limit is ", max_json_bytes);
    require(length <= bytes.size() - 8, "it is cut short: its header takes ", length,
            " bytes, but only ", bytes.size() - 8, " follow");
    return bytes.substr(8, length);
  }

  void read_metadata(const Json& object) {
    if (object.is_null()) {
      return;
    }
    require_json(object.is_object(), "__metadata__", object, "an object");
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
      metadata_[name] = json_as<std::string>(value, name);
    }
  }

  static TensorShape read_counts(JsonMembers& entry, const std::string& name) {
    TensorShape counts;
    for (const Json& count : entry.list(name)) {
      counts.push_back(json_as<Index>(count, name));
      require(counts.back() >= 0, "'", name, "' holds the negative number ", counts.back());
    }
    return counts;
  }

  static Tensor read_entry(const Json& object, std::string_view data) {
    JsonMembers entry(object, "its entry");
    Tensor tensor{entry.get<std::string>("dtype"), read_counts(entry, "shape"), {}};
    require(std::ssize(tensor.shape) <= max_tensor_dimensions, "it has ", tensor.shape.size(),
            " dimensions; the limit is ", max_tensor_dimensions);
    const TensorShape offsets = read_counts(entry, "data_offsets");
    require(offsets.size() == 2 && offsets[0] <= offsets[1],
            "'data_offsets' must be a start and an end, in that order");
    require(offsets[1] <= std::ssize(data), "the file is cut short: it ends at byte ", offsets[1],
            " of the data, which has ", data.size());
    tensor.bytes = data.substr(offsets[0], offsets[1] - offsets[0]);
    const Index size = float_bytes(tensor.dtype);
    require(size == 0 || element_count(tensor.shape) * size == std::ssize(tensor.bytes), "its ",
            tensor.bytes.size(), " bytes are not ", tensor.dtype, " of the shape ",
            shape_text(tensor.shape));
    return tensor;
  }

  void require_tiling(std::string_view data) const {
    std::vector<std::tuple<Index, Index, std::string_view>> spans;
    for (const auto& [key, tensor] : tensors_) {
      spans.emplace_back(tensor.bytes.data() - data.data(), tensor.bytes.size(), key);
    }
    std::sort(spans.begin(), spans.end());
    Index end = 0;
    for (const auto& [start, size, key] : spans) {
      require(start == end, "the tensor ", shown(key), " starts at byte ", start,
              ", but the data before it ends at ", end,
              "; tensors may neither overlap nor leave gaps");
      end += size;
    }
    require(end == std::ssize(data), "its last ", std::ssize(data) - end,
            " bytes belong to no tensor");
  }

  Metadata metadata_;
  Tensors tensors_;
  std::set<std::string> taken_;
};

/// Returns `parse(file)` for the `TensorFile` at `path`. Errors give the path.
template <class Parse>
auto read_safetensors(const std::filesystem::path& path, const Parse& parse) {
  return read_with(path, [&](std::string_view bytes) {
    TensorFile file(bytes);
    return parse(file);
  });
}

/// Wider numbers go first, so that each tensor is aligned.
inline std::vector<const Tensors::value_type*> in_file_order(const Tensors& tensors) {
  std::vector<const Tensors::value_type*> order;
  for (const Index size : {8, 4, 2, 0}) {
    for (const auto& entry : tensors) {
      if (float_bytes(entry.second.dtype) == size) {
        order.push_back(&entry);
      }
    }
  }
  return order;
}

/// Calls `write` with the bytes of the file, piece by piece.
template <class Write>
void emit_safetensors(const Tensors& tensors, const Metadata& metadata, const Write& write) {
  require_little_endian();
  const auto order = in_file_order(tensors);
  Json entries = {{"__metadata__", metadata}};
  std::size_t end = 0;
  for (const auto* entry : order) {
    const auto& [dtype, shape, bytes] = entry->second;
    entries[entry->first] = {
        {"dtype", dtype}, {"shape", shape}, {"data_offsets", {end, end + bytes.size()}}};
    end += bytes.size();
  }
  std::string header = json_text(entries);
  header.resize((header.size() + 7) / 8 * 8, ' ');
  require(std::ssize(header) <= max_json_bytes, "its header would take ", header.size(),
          " bytes; the limit is ", max_json_bytes);
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
  write(std::string_view(length.data(), length.size()));
  write(std::string_view(header));
  for (const auto* entry : order) {
    write(entry->second.bytes);
  }
}

template <class = void>
void write_safetensors(const std::filesystem::path& path, const Tensors& tensors,
                       const Metadata& metadata) {
  write_atomically(path, [&](PendingFile& file) {
    emit_safetensors(tensors, metadata, [&](std::string_view bytes) { file.write(bytes); });
  });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::write_safetensors)
