#pragma once

#include <graphonet/io/detail/zip.hpp>
#include <graphonet/io/npy.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace graphonet::detail {

/// An archive of NPY arrays, each of which is touched only when it is asked for.
class NpzArchive {
 public:
  /// `bytes` must outlive this.
  explicit NpzArchive(std::string_view bytes) : zip_(bytes) {}

  Index bytes() const { return zip_.bytes(); }

  bool has(const std::string& key) const { return zip_.has(key + ".npy"); }

  std::vector<std::string> keys() const {
    std::vector<std::string> keys;
    for (const std::string& name : zip_.names()) {
      if (name.ends_with(".npy")) {
        keys.push_back(name.substr(0, name.size() - 4));
      }
    }
    return keys;
  }

  /// The first keys, for a message.
  std::string listing() const {
    const std::vector<std::string> all = keys();
    std::string list = all.empty() ? "no NPY arrays" : shown(all[0]);
    for (std::size_t i = 1; i < std::min<std::size_t>(all.size(), 12); ++i) {
      list += ", " + shown(all[i]);
    }
    return list;
  }

  /// Returns `use(array)`. Errors give the key.
  template <class Use>
  auto with(const std::string& key, const Use& use) const {
    return naming("key " + shown(key), [&] { return use(NpyArray(as_text(extract(key)))); });
  }

  std::vector<Index> integers(const std::string& key) const {
    return with(key, [](const NpyArray& array) { return array.integers(); });
  }
  std::vector<std::string> strings(const std::string& key) const {
    return with(key, [](const NpyArray& array) { return array.strings(); });
  }

 private:
  Buffer<char> extract(const std::string& key) const {
    if (!has(key)) {
      fail("it is missing; the archive holds ", listing());
    }
    return zip_.extract(key + ".npy", 2 * max_npy_header_bytes, parse_npy_header);
  }

  ZipArchive zip_;
};

inline std::optional<std::string> first_key(const NpzArchive& archive,
                                            std::initializer_list<std::string> keys) {
  const auto* const key =
      std::find_if(keys.begin(), keys.end(), [&](const std::string& k) { return archive.has(k); });
  return key == keys.end() ? std::nullopt : std::optional(*key);
}

}  // namespace graphonet::detail
