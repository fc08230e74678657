#pragma once

#include <algorithm>
#include <filesystem>
#include <graphonet/data/detail/collections/borders.hpp>
#include <graphonet/data/detail/text/table.hpp>
#include <graphonet/data/detail/zip.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet::detail {

/// A table of numbers, with where each row came from.
struct NumberTable {
  std::string name;
  Matrix<double> values;
  std::vector<Index> lines;

  std::string place(Index row) const { return text(name, ": line ", lines[row]); }
  PlaceOf places() const {
    return [this](Index row) { return place(row); };
  }

  /// Throws unless it has a row for each of `count` things, as the file `source` says.
  void expect_rows(Index count, std::string_view things, std::string_view source) const {
    require(values.rows() == count, name, ": it has ", values.rows(), " rows, but ", source,
            " gives ", count, " ", things);
  }

  /// Its entries, row by row. Throws unless they are counts or node numbers in `columns` columns.
  std::vector<Index> integers(Index columns) const {
    require(values.rows() == 0 || values.cols() == columns, name, ": it has ", values.cols(),
            " column(s), but needs ", columns);
    std::vector<Index> all(values.size());
    for (Index at = 0; at < values.size(); ++at) {
      all[at] = whole(values.data()[at]).value_or(-1);
      if (all[at] < 0 || all[at] > std::numeric_limits<NodeId>::max()) {
        fail(place(at / columns), ": ", values.data()[at], " must be a whole number from 0 to ",
             std::numeric_limits<NodeId>::max());
      }
    }
    return all;
  }
};

/// `text` with "nan" in each empty field, so that a row of them is not blank.
inline std::string with_gaps_filled(std::string_view text) {
  std::string filled;
  char last = '\n';
  for (const char letter : std::string(text) + '\n') {
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    if ((letter == ',' && (last == ',' || ends_line(last))) || (last == ',' && ends_line(letter))) {
      filled += "nan";
    }
    if (letter == '"' && last == '"') {  // So pandas writes an empty cell that is alone in its row.
      filled += "nan";
    }
    filled += last = letter;
  }
  return filled;
}

/// The files in a folder or a zip archive, and in the folders within it.
class FileSet {
 public:
  /// `bytes` must outlive this.
  explicit FileSet(std::string_view bytes) : zip_(bytes), names_(zip_->names()) { tidy(); }

  explicit FileSet(std::filesystem::path folder) : folder_(std::move(folder)) {
    list({});
    // The Open Graph Benchmark keeps its splits beside the folder `raw`.
    std::error_code unreadable;
    if (std::filesystem::equivalent(folder_, folder_ / "../raw", unreadable)) {
      list("../split");
    }
    tidy();
  }

  /// The names that end with `ending`, less any ".gz" and in any letter case. One that starts with
  /// a slash also matches at the top.
  std::vector<std::string> all_ending(std::string_view ending) const {
    std::vector<std::string> found;
    for (const std::string& name : names_) {
      const std::string lower = '/' + lower_case(name);
      if (lower.ends_with(lower_case(ending)) || lower.ends_with(lower_case(ending) + ".gz")) {
        found.push_back(name);
      }
    }
    return found;
  }

  /// The table in the one such file, if there is any. With `has_gaps`, a missing cell is NaN.
  std::optional<NumberTable> find(std::string_view ending, Notes& notes,
                                  bool has_gaps = false) const {
    const std::vector<std::string> found = all_ending(ending);
    if (found.empty()) {
      return std::nullopt;
    }
    require(found.size() == 1, "it holds both ", shown(found[0]), " and ", shown(found.back()),
            "; keep one collection in it");
    return table(found[0], notes, has_gaps);
  }

  /// The same, but throws if there is none.
  NumberTable get(std::string_view ending, Notes& notes) const {
    std::optional<NumberTable> found = find(ending, notes);
    require(found.has_value(), "it has no file whose name ends with ", shown(ending));
    return std::move(*found);
  }

  NumberTable table(const std::string& name, Notes& notes, bool has_gaps = false) const {
    return naming(name, [&] {
      const auto any = [](std::string_view /*start*/, Index /*size*/) {};
      const Buffer<char> bytes =
          without_gzip(zip_ ? zip_->extract(name, 0, any) : read_file(folder_ / name));
      return has_gaps ? parse_numbers(name, with_gaps_filled(as_text(bytes)), true, notes)
                      : parse_numbers(name, as_text(bytes), false, notes);
    });
  }

 private:
  static NumberTable parse_numbers(const std::string& name, std::string_view bytes, bool has_gaps,
                                   Notes& notes) {
    Notes own;
    Table table(bytes, {}, own);
    NumberTable numbers{name};
    std::vector<double> values;
    while (table.next()) {
      numbers.lines.push_back(table.line());
      for (Index column = 0; column < table.width(); ++column) {
        const bool is_gap = has_gaps && is_missing(table[column]);
        values.push_back(is_gap ? no_label : table.number<float>(column));
      }
    }
    numbers.values = ConstView<double>(values.data(), std::ssize(numbers.lines), table.width());
    for (const std::string& note : own) {
      notes.push_back(text(name, ": ", note));
    }
    return numbers;
  }

  void list(const std::filesystem::path& within) {
    constexpr int deepest = 3;
    std::error_code unreadable;
    std::filesystem::recursive_directory_iterator at(
        folder_ / within, std::filesystem::directory_options::skip_permission_denied, unreadable);
    for (; !unreadable && at != std::filesystem::end(at); at.increment(unreadable)) {
      require(std::ssize(names_) < max_folder_files, "it holds more than ", max_folder_files,
              " files, which is the limit");
      names_.push_back((within / at->path().lexically_relative(folder_ / within)).generic_string());
      if (at.depth() == deepest) {
        at.disable_recursion_pending();
      }
    }
  }

  /// macOS adds a file "._name" beside each.
  void tidy() {
    std::erase_if(names_, [](const std::string& name) {
      return name.starts_with("._") || name.find("/._") != std::string::npos;
    });
    std::ranges::sort(names_);
  }

  std::filesystem::path folder_;
  std::optional<ZipArchive> zip_;
  std::vector<std::string> names_;
};

}  // namespace graphonet::detail
