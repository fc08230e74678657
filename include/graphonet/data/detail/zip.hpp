#pragma once

#include <zip.h>

#include <algorithm>
#include <graphonet/data/detail/file.hpp>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet::detail {

inline bool is_zip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

/// A zip archive in memory.
class ZipArchive {
 public:
  /// `bytes` must outlive this.
  explicit ZipArchive(std::string_view bytes) : bytes_(std::ssize(bytes)) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* const source =
        zip_source_buffer_create(std::to_address(bytes.begin()), bytes.size(), 0, &error);
    zip_.reset(source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error));
    const std::string reason = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (zip_ == nullptr) {
      zip_source_free(source);
      fail("the archive is damaged or cut short: ", reason);
    }
    // Of two files with one name the later counts, as in Python.
    for (zip_int64_t entry = 0; entry < zip_get_num_entries(zip_.get(), 0); ++entry) {
      if (const char* const name = zip_get_name(zip_.get(), entry, 0)) {
        if (entries_.insert_or_assign(name, entry).second) {
          names_.emplace_back(name);
        }
      }
    }
  }

  Index bytes() const { return bytes_; }

  bool has(const std::string& name) const { return entries_.contains(name); }
  const std::vector<std::string>& names() const { return names_; }

  /// The bytes of a file. `check(start, size)` sees the first `start_bytes` and the declared size,
  /// and may throw before the bulk is decompressed.
  template <class Check>
  Buffer<char> extract(const std::string& name, Index start_bytes, const Check& check) const {
    zip_stat_t entry;
    require(has(name) && zip_stat_index(zip_.get(), entries_.at(name), 0, &entry) == 0,
            "it is missing");
    require(entry.comp_method == ZIP_CM_STORE || entry.comp_method == ZIP_CM_DEFLATE,
            "it is compressed by method ", entry.comp_method,
            "; only stored and deflated files can be read");
    const zip_uint64_t ratio = entry.comp_method == ZIP_CM_STORE ? 1 : max_compression;
    require(std::cmp_less_equal(entry.comp_size, bytes_) && entry.size <= ratio * entry.comp_size,
            "it declares ", entry.size, " bytes, more than the archive can hold");
    const auto size = static_cast<Index>(entry.size);
    require_plausible_expansion(size, bytes_);

    const std::unique_ptr<zip_file_t, Close> file(zip_fopen_index(zip_.get(), entry.index, 0));
    if (file == nullptr) {
      fail("cannot open it: ", zip_strerror(zip_.get()));
    }
    Buffer<char> bytes;
    read_up_to(file.get(), std::min(size, start_bytes), bytes);
    check(as_text(bytes), size);
    // Reading on to the end makes libzip compare the checksum.
    read_up_to(file.get(), size + 1, bytes);
    require(std::ssize(bytes) == size, "it is damaged: it does not hold the ", size,
            " bytes that it declares");
    return bytes;
  }

 private:
  struct Close {
    void operator()(zip_t* zip) const { zip_discard(zip); }
    void operator()(zip_file_t* file) const { zip_fclose(file); }
  };

  static void read_up_to(zip_file_t* file, Index size, Buffer<char>& bytes) {
    Index filled = std::ssize(bytes);
    bytes.resize(size);
    for (Index got = 1; got > 0 && filled < size; filled += got) {
      got = zip_fread(file, bytes.data() + filled, std::min(size - filled, Index{1} << 30));
      if (got < 0 || zip_error_code_zip(zip_file_get_error(file)) != ZIP_ER_OK) {
        fail("it is damaged: ", zip_file_strerror(file));
      }
    }
    bytes.resize(filled);
  }

  Index bytes_;
  std::unique_ptr<zip_t, Close> zip_;
  std::map<std::string, zip_int64_t> entries_;
  std::vector<std::string> names_;
};

}  // namespace graphonet::detail
