#pragma once

#include <array>
#include <bit>
#include <graphonet/data/detail/fields.hpp>
#include <graphonet/data/detail/limits.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graphonet::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  char kind = 0;  ///< NumPy's letter: b, i, u, f, S or U.
  Index item_bytes = 0;
  bool swapped = false;  ///< The bytes of a number are not in this machine's order.
  bool fortran_order = false;
  std::vector<Index> shape;
  Index data_offset = 0;
};

/// Reads the Python dictionary in an NPY header.
class NpyDictionary {
 public:
  NpyDictionary(std::string_view literal, NpyHeader& header) : rest_(literal) {
    std::vector<std::string_view> keys;
    expect("{");
    while (!take("}")) {
      const std::string_view key = string();
      expect(":");
      require(std::find(keys.begin(), keys.end(), key) == keys.end(), "the header repeats ",
              shown(key));
      keys.push_back(key);
      if (key == "descr") {
        require(!take("["), "it is an array of records; save each field as its own array");
        set_type(string(), header);
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        expect(header.fortran_order ? "" : "False");
      } else {
        require(key == "shape", "the header has the unknown key ", shown(key));
        header.shape = tuple();
      }
      take(",");
    }
    require(keys.size() == 3, "the header must give 'descr', 'fortran_order' and 'shape'");
  }

 private:
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
    const bool found = rest_.starts_with(token);
    rest_.remove_prefix(found ? token.size() : 0);
    return found;
  }

  void expect(std::string_view token) {
    if (!take(token)) {
      fail("the header is damaged: ", shown(token), " should come before ", shown(rest_));
    }
  }

  std::string_view string() {
    const std::string_view quote = take("\"") ? "\"" : "'";
    expect(quote == "'" ? quote : "");
    const std::string_view inside = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(inside.size());
    expect(quote);
    return inside;
  }

  std::vector<Index> tuple() {
    std::vector<Index> sizes;
    expect("(");
    while (!take(")")) {
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const std::optional<Index> size = parse<Index>(digits);
      require(size && sizes.size() < 64, "the header's shape is damaged at ", shown(rest_));
      sizes.push_back(*size);
      rest_.remove_prefix(digits.size());
      take("L");  // Python 2 marks long integers.
      take(",");
    }
    return sizes;
  }

  /// `numpy.dtype` also takes a type's letter or its name.
  static std::string_view usual_spelling(std::string_view type) {
    constexpr auto spellings =
        std::to_array<std::array<std::string_view, 4>>({{"b1", "?", "bool", "bool_"},
                                                        {"i1", "b", "int8", "byte"},
                                                        {"u1", "B", "uint8", "ubyte"},
                                                        {"i2", "h", "int16", "short"},
                                                        {"u2", "H", "uint16", "ushort"},
                                                        {"i4", "i", "int32", "intc"},
                                                        {"u4", "I", "uint32", "uintc"},
                                                        {"i8", "q", "int64", "l"},
                                                        {"u8", "Q", "uint64", "L"},
                                                        {"f2", "e", "float16", "half"},
                                                        {"f4", "f", "float32", "single"},
                                                        {"f8", "d", "float64", "double"},
                                                        {"i8", "int", "long", "longlong"},
                                                        {"f8", "float", "float", "float"},
                                                        {"O", "object", "object", "object"}});
    const auto* const row = std::ranges::find_if(
        spellings, [&](const auto& own) { return std::ranges::count(own, type) > 0; });
    return row == spellings.end() ? type : row->front();
  }

  static void set_type(std::string_view descr, NpyHeader& header) {
    std::string_view type = descr;
    if (is_one_of(type.substr(0, 1), {"<", ">", "|", "="})) {
      header.swapped = type[0] == (std::endian::native == std::endian::little ? '>' : '<');
      type.remove_prefix(1);
    }
    type = usual_spelling(type);
    require(!type.starts_with('O'),
            "it is an array of Python objects, which only pickle can read;"
            " save it with a numeric or string dtype");
    header.kind = type.empty() ? '\0' : type[0];
    const Index size = type.empty() ? 0 : parse<int>(type.substr(1)).value_or(0);
    const bool is_string = (header.kind == 'S' || header.kind == 'U') && size > 0;
    const bool is_long_double = type == "f16" && sizeof(long double) == 16;
    require(is_string || is_long_double ||
                is_one_of(type,
                          {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}),
            "its dtype is ", shown(descr), "; it must be a bool, integer, float or string type");
    header.item_bytes = header.kind == 'U' ? 4 * size : size;
  }

  std::string_view rest_;
};

/// "(2, 5)".
inline std::string shape_text(const std::vector<Index>& shape) {
  std::string sizes;
  for (const Index size : shape) {
    sizes += text(sizes.empty() ? "" : ", ", size);
  }
  return "(" + sizes + ")";
}

/// The header of an NPY file of `total` bytes, of which `bytes` is a start that holds any header
/// within the limit. Throws unless the data that it declares fill the rest exactly.
inline NpyHeader parse_npy_header(std::string_view bytes, Index total) {
  require(bytes.starts_with(npy_magic), "it does not start as an NPY file does");
  require(bytes.size() >= 12, "it is cut short inside its header");
  const int version = static_cast<unsigned char>(bytes[6]);
  require(version >= 1 && version <= 3, "it is of NPY version ", version, "; 1 to 3 can be read");
  const Index start = version == 1 ? 10 : 12;
  Index length = 0;
  for (Index at = start - 1; at >= 8; --at) {
    length = 256 * length + static_cast<unsigned char>(bytes[at]);
  }
  require(length <= max_npy_header_bytes, "its header takes ", length, " bytes; the limit is ",
          max_npy_header_bytes);
  require(start + length <= std::ssize(bytes), "it is cut short inside its header");
  NpyHeader header{.data_offset = start + length};
  const NpyDictionary dictionary(bytes.substr(start, length), header);

  // An empty array's other sizes are bounded too, so that no product of them can overflow.
  Index declared = header.item_bytes;
  bool is_empty = false;
  for (const Index size : header.shape) {
    require(size <= max_bytes / declared, "its shape ", shape_text(header.shape),
            " passes the limit of ", max_bytes, " bytes");
    declared *= std::max<Index>(size, 1);
    is_empty = is_empty || size == 0;
  }
  const Index present = total - header.data_offset;
  declared = is_empty ? 0 : declared;
  require(declared == present, "its shape ", shape_text(header.shape), " needs ", declared,
          " bytes of data, but ", present, " are present");
  return header;
}

}  // namespace graphonet::detail
