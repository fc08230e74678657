#pragma once

#include <graphonet/data/detail/zip.hpp>
#include <graphonet/data/npy.hpp>
#include <initializer_list>
#include <optional>
#include <set>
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
  std::string listing() const { return keys().empty() ? "no NPY arrays" : shown_list(keys()); }

  /// The keys that nothing has opened so far.
  std::vector<std::string> unread() const {
    std::vector<std::string> rest = keys();
    std::erase_if(rest, [&](const std::string& key) { return opened_.contains(key); });
    return rest;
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
    opened_.insert(key);
    return zip_.extract(key + ".npy", 2 * max_npy_header_bytes, parse_npy_header);
  }

  ZipArchive zip_;
  mutable std::set<std::string> opened_;
};

inline void note_unread(const NpzArchive& archive, std::vector<std::string>& notes) {
  std::vector<std::string> keys = archive.unread();
  std::erase(keys, "_is_array");  // SciPy's note to itself.
  if (!keys.empty()) {
    notes.push_back(text(keys.size() > 1 ? "the keys " : "the key ", shown_list(keys, 100),
                         keys.size() > 1 ? " are" : " is", " left out"));
  }
}

inline std::optional<std::string> first_key(const NpzArchive& archive,
                                            std::initializer_list<std::string> keys) {
  const auto* const key =
      std::find_if(keys.begin(), keys.end(), [&](const std::string& k) { return archive.has(k); });
  return key == keys.end() ? std::nullopt : std::optional(*key);
}

}  // namespace graphonet::detail
