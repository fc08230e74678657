#pragma once

#include <filesystem>
#include <graphonet/data/detail/coordinate_matrix.hpp>
#include <graphonet/data/detail/fields.hpp>
#include <graphonet/data/detail/file.hpp>
#include <graphonet/data/detail/text/tokenizer.hpp>

namespace graphonet {
namespace detail {

/// The words of the first line, in lower case, if it is a Matrix Market banner.
inline std::vector<std::string> market_banner(std::string_view bytes) {
  const std::string start = lower_case(bytes.substr(0, 1024));
  const std::size_t at = start.find_first_not_of("\xef\xbb\xbf \t\r\n%");
  const bool found =
      at != std::string::npos && at > 0 && start.substr(at).starts_with("matrixmarket");
  return found ? words_of(start.substr(at)) : std::vector<std::string>{};
}

class MarketReader {
 public:
  explicit MarketReader(std::string_view bytes)
      : tokens_(plain_text(bytes), " "), bytes_(std::ssize(bytes)) {
    const std::vector<std::string> banner = market_banner(bytes);
    require(banner.size() == 5 && banner[1] == "matrix",
            "line 1 must be '%%MatrixMarket matrix', then the format, the field and the symmetry");
    require(is_one_of(banner[2], {"coordinate", "array"}), "line 1: the format ", shown(banner[2]),
            " must be coordinate or array");
    is_array_ = banner[2] == "array";
    is_pattern_ = banner[3] == "pattern" && !is_array_;
    is_integer_ = is_one_of(banner[3], {"integer", "unsigned-integer"});
    require(is_pattern_ || is_integer_ || is_one_of(banner[3], {"real", "double"}),
            "line 1: the field ", shown(banner[3]),
            " must be real, integer or, in the coordinate format, pattern");
    require(is_one_of(banner[4], {"general", "symmetric", "skew-symmetric", "hermitian"}),
            "line 1: the symmetry ", shown(banner[4]),
            " must be general, symmetric or skew-symmetric");
    mirror_ = banner[4] == "general" ? 0 : banner[4] == "skew-symmetric" ? -1 : 1;
  }

  bool is_integer() const { return is_integer_; }

  /// For values that will be rounded to `T`.
  template <Real T>
  CoordinateMatrix read() {
    const Index count = naming("its line of sizes is missing, in a comment, or wrong",
                               [&] { return read_sizes(); });
    Index row = mirror_ < 0 ? 1 : 0;
    Index col = 0;
    for (Index entry = 0; entry < count; ++entry) {
      require(tokens_.next(), "it declares ", count, " entries, but ends after ", entry);
      if (is_array_) {
        expect_fields(1);
        add(row, col, value<T>(0));
        if (++row == entries_.rows) {
          ++col;
          row = mirror_ == 0 ? 0 : col + (mirror_ < 0 ? 1 : 0);
        }
      } else {
        expect_fields(is_pattern_ ? 2 : 3);
        row = integer(0, 1, entries_.rows) - 1;
        col = integer(1, 1, entries_.cols) - 1;
        add(row, col, is_pattern_ ? 1 : value<T>(2));
      }
    }
    if (tokens_.next()) {
      fail("line ", tokens_.line(), ": it goes on past the ", count, " entries that it declares");
    }
    if (above_ && below_) {
      refuse_both_halves();
    }
    return std::move(entries_);
  }

 private:
  Index read_sizes() {
    require(tokens_.next(), "it ends before the line of sizes");
    expect_fields(is_array_ ? 2 : 3);
    const Index rows = entries_.rows = integer(0, 0, std::numeric_limits<NodeId>::max());
    const Index cols = entries_.cols = integer(1, 0, std::numeric_limits<NodeId>::max());
    require(mirror_ == 0 || rows == cols, "line ", tokens_.line(),
            ": a symmetric matrix cannot be ", rows, " x ", cols);
    const Index all = mirror_ == 0 ? rows * cols : rows * (rows + mirror_) / 2;
    const Index count = is_array_ ? all : integer(2, 0, std::numeric_limits<Index>::max());
    require(count <= bytes_ / 2, "line ", tokens_.line(), ": it declares ", count,
            " entries, more than its ", bytes_, " bytes can hold");
    entries_.list.reserve(mirror_ == 0 ? count : 2 * count);
    return count;
  }

  void expect_fields(Index count) const {
    require(std::ssize(tokens_.fields()) == count, "line ", tokens_.line(), " has ",
            tokens_.fields().size(), " fields, not ", count);
  }

  Index integer(Index field, Index low, Index high) const {
    const std::optional<Index> number = parse_whole(tokens_.fields()[field]);
    if (!number || *number < low || *number > high) {
      fail("line ", tokens_.line(), ": ", shown(tokens_.fields()[field]),
           " must be a whole number from ", low, " to ", high);
    }
    return *number;
  }

  template <Real T>
  double value(Index field) const {
    const std::optional<double> number = parse<double>(tokens_.fields()[field]);
    if (!number || !is_finite(*number) || (is_integer_ && *number != std::floor(*number))) {
      fail("line ", tokens_.line(), ": ", shown(tokens_.fields()[field]), " is not a ",
           is_integer_ ? "whole" : "finite", " number");
    }
    return for_rounding<T>(*number, tokens_.fields()[field]);
  }

  void add(Index row, Index col, double number) {
    if (is_array_ && number == 0) {
      return;
    }
    require(mirror_ >= 0 || row != col || number == 0, "line ", tokens_.line(),
            ": the diagonal of a skew-symmetric matrix is zero");
    entries_.add(row, col, number);
    if (mirror_ != 0 && row != col) {
      entries_.add(col, row, mirror_ * number);
      (row < col ? above_ : below_) = true;
    }
  }

  /// Either half of a symmetric matrix will do, but a pair in both would be counted twice.
  void refuse_both_halves() const {
    std::vector<std::pair<Index, Index>> listed;
    for (Index at = 0; at < std::ssize(entries_.list); ++at) {
      if (const Edge& entry = entries_.list[at]; entry.source != entry.target) {
        listed.emplace_back(entry.source, entry.target);
        ++at;  // Its mirror image.
      }
    }
    std::sort(listed.begin(), listed.end());
    for (const auto& [row, col] : listed) {
      require(!std::binary_search(listed.begin(), listed.end(), std::pair(col, row)),
              "it lists both ", row + 1, " ", col + 1, " and ", col + 1, " ", row + 1,
              ", but a symmetric file holds one half; if it holds both, line 1 must say 'general'");
    }
  }

  Tokenizer tokens_;
  Index bytes_;
  bool is_array_ = false;
  bool is_pattern_ = false;
  bool is_integer_ = false;
  int mirror_ = 0;  // The factor from an entry to its mirror image.
  bool above_ = false;
  bool below_ = false;
  CoordinateMatrix entries_;
};

}  // namespace detail

/// Writes the adjacency matrix of `graph` in Matrix Market's coordinate format, with a row for
/// each source as SciPy and NetworkX expect: that is Sᵀ. Weights read back exactly, and parallel
/// edges stay apart. If this throws, an existing file is left as it was.
template <Real T>
void write_matrix_market(const std::filesystem::path& path, const Graph<T>& graph) {
  detail::write_atomically(path, [&](detail::PendingFile& file) {
    file.write(detail::text("%%MatrixMarket matrix coordinate real general\n", graph.size(), ' ',
                            graph.size(), ' ', graph.entries(), '\n'));
    const detail::Csr<T>& rows = detail::rows(graph);
    std::string line;
    rows.for_each([&](Index target, Index entry) {
      line = std::to_string(rows.columns[entry] + 1) + ' ' + std::to_string(target + 1) + ' ';
      detail::append_number(line, rows.weights[entry]);
      file.write(line += '\n');
    });
  });
}

}  // namespace graphonet

GRAPHONET_COMPILE(write_matrix_market)
