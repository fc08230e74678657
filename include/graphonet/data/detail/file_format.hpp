#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <graphonet/data/detail/numpy/npy_header.hpp>
#include <graphonet/data/detail/zip.hpp>
#include <graphonet/data/matrix_market.hpp>
#include <string_view>

namespace graphonet::detail {

enum class Format : std::uint8_t { npy, npz, matrix_market, table };

/// A format that cannot be read, and how to convert it.
struct ForeignFormat {
  std::string_view name;
  std::string_view start;      ///< Of its files, in lower case; or empty.
  std::string_view extension;  ///< Or empty.
  std::string_view remedy;
};

inline constexpr std::string_view by_networkx =
    "save an edge list, as networkx.write_edgelist does";
inline constexpr std::string_view by_numpy = "save its arrays with numpy.savez";
inline constexpr std::string_view as_csv = "save the table as CSV";
inline constexpr std::string_view by_unpacking = "decompress it, or compress it with gzip";

inline constexpr auto foreign_formats = std::to_array<ForeignFormat>({
    {"a Pajek file", "*vertices ", "",
     "read it with networkx.read_pajek, and save it with write_edgelist"},
    {"a Pajek file", "*network", "",
     "read it with networkx.read_pajek, and save it with write_edgelist"},
    {"a GraphML file", "<graphml", ".graphml", by_networkx},
    {"a GEXF file", "<gexf", ".gexf", by_networkx},
    {"an XML file", "<?xml", "", by_networkx},
    {"a GML file", "graph [", ".gml", by_networkx},
    {"a Graphviz file", "", ".dot", by_networkx},
    {"a Graphviz file", "", ".gv", by_networkx},
    {"a JSON file", "{\"", ".json", by_networkx},
    {"a PyTorch file", "", ".pt", by_numpy},
    {"a Python pickle", "", ".pkl", by_numpy},
    {"an HDF5 file", "\x89hdf", "", by_numpy},
    {"a MATLAB file", "matlab 5.0", "", by_numpy},
    {"a spreadsheet", "\xd0\xcf\x11\xe0", "", as_csv},
    {"a Parquet file", "par1\x15", "", as_csv},
    {"compressed with bzip2", "bzh91ay", "", by_unpacking},
    {"compressed with xz",
     "\xfd"
     "7zxz",
     "", by_unpacking},
    {"compressed with zstd", "(\xb5/\xfd", "", by_unpacking},
});

/// Throws, with its name, on a format that is known and cannot be read.
inline void refuse_foreign(std::string_view extension, std::string_view bytes) {
  const std::string start = lower_case(bytes.substr(0, 4096));
  Tokenizer lines(start, " ");
  bool has_line = lines.next();
  const std::string first_words =
      has_line ? text(lines.fields()[0], ' ', lines.fields().back()) : "";
  for (const ForeignFormat& format : foreign_formats) {
    const bool starts_so = !format.start.empty() && (start.starts_with(format.start) ||
                                                     first_words.starts_with(format.start));
    require(!starts_so && (extension.empty() || extension != format.extension), "it is ",
            format.name, ", which cannot be read; ", format.remedy);
  }
  while (has_line && lines.fields()[0] == "c") {
    has_line = lines.next();
  }
  const std::vector<std::string_view>& words = lines.fields();
  require(!has_line || words.size() != 4 || words[0] != "p" || looks_numeric(words[1]) ||
              !parse<Index>(words[2]) || !parse<Index>(words[3]),
          "it is a DIMACS file, which cannot be read; keep the lines that start with e or a, less "
          "that letter, as an edge list");
}

/// By content; an extension only decides which reader explains a damaged file.
inline Format find_format(const std::filesystem::path& path, std::string_view bytes,
                          bool may_be_empty = false) {
  require(may_be_empty || !bytes.empty(), "it is empty");
  const std::string extension = lower_case(path.extension().string());
  if (bytes.starts_with(npy_magic)) {
    return Format::npy;
  }
  if (is_zip(bytes)) {
    const ZipArchive zip(bytes);
    require(!zip.has("xl/workbook.xml") && !zip.has("content.xml") &&
                !is_one_of(extension, {".xlsx", ".ods"}),
            "it is a spreadsheet, which cannot be read; ", as_csv);
    require(extension != ".pt", "it is a PyTorch file, which cannot be read; ", by_numpy);
    return Format::npz;
  }
  if (!market_banner(bytes).empty() || extension == ".mtx") {
    return Format::matrix_market;
  }
  if (!bytes.starts_with("# graphonet node")) {  // Ids that we saved may be any text.
    refuse_foreign(extension, bytes);
  }
  return extension == ".npy" ? Format::npy : extension == ".npz" ? Format::npz : Format::table;
}

/// Whether text that is no edge list may be a METIS file: by its name, or since the count of edges
/// in its first line is half that of the numbers below.
inline bool may_be_metis(const std::filesystem::path& path, std::string_view bytes) {
  Tokenizer lines(bytes, " ");
  if (!lines.next() || lines.filled() < 2 || !parse<Index>(lines.fields()[0])) {
    return false;
  }
  const Index edges = parse<Index>(lines.fields()[1]).value_or(-1);
  Index numbers = 0;
  while (lines.next()) {
    numbers += lines.filled();
  }
  return is_one_of(lower_case(path.extension().string()), {".graph", ".metis"}) ||
         (numbers % 2 == 0 && numbers / 2 == edges && edges > 2);
}

}  // namespace graphonet::detail
