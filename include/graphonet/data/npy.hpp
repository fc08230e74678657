#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <graphonet/data/detail/file.hpp>
#include <graphonet/data/detail/numpy/npy_header.hpp>
#include <type_traits>
#include <utility>

namespace graphonet {
namespace detail {

/// An NPY array, read in C order whatever the order of its bytes.
class NpyArray {
 public:
  /// `bytes` must outlive this.
  explicit NpyArray(std::string_view bytes)
      : header_(parse_npy_header(bytes, std::ssize(bytes))),
        data_(bytes.substr(header_.data_offset)) {}
  /// The same of the `data` alone, which must be as long as `header` says.
  NpyArray(NpyHeader header, std::string_view data) : header_(std::move(header)), data_(data) {}

  const std::vector<Index>& shape() const { return header_.shape; }
  Index size() const { return std::ssize(data_) / header_.item_bytes; }
  bool is_text() const { return header_.kind == 'S' || header_.kind == 'U'; }
  bool is_bool() const { return header_.kind == 'b'; }
  bool is_float() const { return header_.kind == 'f'; }

  /// A vector is one column.
  std::pair<Index, Index> rows_and_cols() const {
    require(shape().size() <= 2, "its shape is ", shape_text(shape()),
            "; it must have one or two dimensions");
    return {shape().empty() ? 1 : shape()[0], shape().size() == 2 ? shape()[1] : 1};
  }

  template <Real T>
  Matrix<T> matrix() const {
    const auto [rows, cols] = rows_and_cols();
    require_node_count(rows);
    Matrix<T> values(rows, cols);
    for_each_number([&](Index at, auto value) { values.data()[at] = static_cast<T>(value); });
    return values;
  }

  /// Every entry, whatever the shape.
  Vector<double> column() const {
    Vector<double> values(size());
    for_each_number([&](Index at, auto value) { values[at] = static_cast<double>(value); });
    return values;
  }

  /// Throws on an entry that is not a whole number.
  std::vector<Index> integers() const {
    std::vector<Index> values(size());
    for_each_number([&](Index at, auto value) {
      if constexpr (std::is_integral_v<decltype(value)>) {
        require(std::in_range<Index>(value), "entry ", at, " is ", +value, ", which is too large");
        values[at] = static_cast<Index>(value);  // NOLINT(bugprone-signed-char-misuse): a number.
      } else {
        const std::optional<Index> exact = whole(static_cast<double>(value));
        require(exact.has_value(), "entry ", at, " is ", static_cast<double>(value),
                "; it must be a whole number");
        values[at] = *exact;
      }
    });
    return values;
  }

  /// The entries as UTF-8 text; whole numbers are written out.
  std::vector<std::string> strings() const {
    std::vector<std::string> values;
    if (!is_text()) {
      for (const Index value : integers()) {
        values.push_back(std::to_string(value));
      }
      return values;
    }
    values.resize(size());
    for_each_item([&](Index at, const char* item) {
      values[at] = header_.kind == 'S' ? std::string(item, header_.item_bytes) : from_utf32(item);
      values[at].erase(values[at].find_last_not_of('\0') + 1);
    });
    return values;
  }

 private:
  template <class Stored>
  Stored load(const char* item) const {
    std::array<char, sizeof(Stored)> bytes;
    std::memcpy(bytes.data(), item, sizeof(Stored));
    if (header_.swapped) {
      std::reverse(bytes.begin(), bytes.end());
    }
    return std::bit_cast<Stored>(bytes);
  }

  std::string from_utf32(const char* item) const {
    std::u32string points;
    for (Index at = 0; at < header_.item_bytes; at += 4) {
      const auto point = load<std::uint32_t>(item + at);
      require(point < 0xd800 || (point > 0xdfff && point <= 0x10ffff), "a string holds ", point,
              ", which is not a character");
      points.push_back(point);
    }
    const std::u8string utf8 = std::filesystem::path(points).u8string();
    return {utf8.begin(), utf8.end()};
  }

  /// Calls `visit(place in C order, bytes)`.
  template <class Visit>
  void for_each_item(const Visit& visit) const {
    const Index count = size();
    const Index rows = header_.fortran_order ? rows_and_cols().first : 0;
    for (Index at = 0; at < count; ++at) {
      visit(rows == 0 ? at : at % rows * (count / rows) + at / rows,
            data_.data() + at * header_.item_bytes);
    }
  }

  template <class Visit>
  void for_each_number(const Visit& visit) const {
    require(!is_text(), "it holds text, not numbers");
    const auto read_as = [&]<class Stored>(char kind, Stored /*type*/) {
      if (kind == header_.kind && sizeof(Stored) == header_.item_bytes) {
        for_each_item([&](Index at, const char* item) { visit(at, load<Stored>(item)); });
      }
    };
    read_as('b', std::uint8_t{});
    read_as('u', std::uint8_t{});
    read_as('u', std::uint16_t{});
    read_as('u', std::uint32_t{});
    read_as('u', std::uint64_t{});
    read_as('i', std::int8_t{});
    read_as('i', std::int16_t{});
    read_as('i', std::int32_t{});
    read_as('i', std::int64_t{});
    read_as('f', Eigen::half{});
    read_as('f', float{});
    read_as('f', double{});
    if constexpr (sizeof(long double) > sizeof(double)) {
      read_as('f', 0.0L);
    }
  }

  NpyHeader header_;
  std::string_view data_;
};

}  // namespace detail

/// Writes `matrix` as a two-dimensional NPY array of its own scalar type, which may be bool or an
/// integer too. If this throws, an existing file is left as it was.
template <class Derived>
  requires std::is_arithmetic_v<typename Derived::Scalar>
void write_npy(const std::filesystem::path& path, const Eigen::DenseBase<Derived>& matrix) {
  using Scalar = typename Derived::Scalar;
  const char order = std::endian::native == std::endian::little ? '<' : '>';
  const char integer = std::same_as<Scalar, bool> ? 'b' : std::is_signed_v<Scalar> ? 'i' : 'u';
  std::string header = detail::text(
      "{'descr': '", order, std::is_integral_v<Scalar> ? integer : 'f', sizeof(Scalar),
      "', 'fortran_order': False, 'shape': (", matrix.rows(), ", ", matrix.cols(), "), }");
  // With the ten bytes before it and a line end, this aligns the data to 64 bytes as NumPy does.
  header.resize(117, ' ');
  const Matrix<Scalar> rows = matrix.derived().matrix();
  detail::write_atomically(path, [&](detail::PendingFile& file) {
    file.write(detail::text(detail::npy_magic, '\1', '\0', char{118}, '\0', header, '\n'));
    file.write({reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Scalar)});
  });
}

}  // namespace graphonet
