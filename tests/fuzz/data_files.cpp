#include <fuzz/harness.hpp>
#include <graphonet/data/encode_features.hpp>
#include <graphonet/data/ratings.hpp>
#include <graphonet/data/read.hpp>
#include <graphonet/data/write_edge_list.hpp>
#include <graphonet/data/xyz.hpp>
#include <sstream>

namespace graphonet::fuzz::data_files {

void check_dataset(const Dataset<float>& data) {
  const Index nodes = data.graph.size();
  const Labels<float>& labels = data.labels;
  check(data.ids.size() == nodes && data.features.rows() == nodes, "a row and an id for each node");
  check(data.features.size() > 100'000 || data.features.allFinite(), "finite features");
  const Index rows = data.label_domain == DomainKind::graphs  ? data.graph.graph_count()
                     : data.label_domain == DomainKind::edges ? data.graph.edge_count()
                                                              : nodes;
  check(labels.classes.empty() || std::ssize(labels.classes) == rows, "a class for each row");
  check(labels.targets.size() == 0 || labels.targets.rows() == rows, "a target for each row");
  check(data.edge_features.cols() == 0 || data.edge_features.rows() == data.graph.edge_count(),
        "features for each edge");
  for (const Index label : labels.classes) {
    check(label >= -1 && label < std::ssize(labels.class_names), "a name for each class");
  }
  for (const DataSplit& split : data.splits) {
    for (const auto* part : {&split.train, &split.validation, &split.test}) {
      check(part->empty() || part->back() < rows, "splits within the graph");
    }
  }
}

/// Whatever can be read and written reads back the same.
void check_round_trip(const Dataset<float>& data, const test::Folder& folder) {
  const auto saved = folder / (data.graph.entries() % 2 == 0 ? "saved" : "saved.csv");
  if (data.graph.size() > 100 || !accepts([&] { write_edge_list(saved, data.graph, data.ids); })) {
    return;
  }
  Dataset<float> again;
  check(accepts([&] { again = read_dataset(saved); }), "a saved edge list is read");
  check(detail::rows(again.graph) == detail::rows(data.graph), "the graph survives saving");
  for (Index node = 0; node < data.graph.size(); ++node) {
    const char* const side = !data.ids.has_sides()            ? ""
                             : node < data.ids.source_count() ? "source:"
                                                              : "target:";
    check(again.ids[node] == side + data.ids[node], "the ids survive saving");
  }
}

/// A line of letters for options, then an edge list, features and labels, separated by form feeds.
void text(std::string_view input, const test::Folder& folder) {
  const std::string_view letters = take_until(input, '\n');
  const auto has = [&](char letter) { return letters.find(letter) != std::string_view::npos; };
  const auto choice = [&](char yes, char no) {
    return has(yes) || has(no) ? std::optional(has(yes)) : std::nullopt;
  };
  const TableOptions table{.separator = has('s') ? "::" : "",
                           .header = choice('H', 'h'),
                           .decimal_comma = choice('D', 'd'),
                           .id_column = choice('I', 'i'),
                           .text_ids = has('t'),
                           .columns = has('c') ? std::vector<Index>{2, 0} : std::vector<Index>{}};
  const auto edges = folder.write(has('L') ? "pair.cites" : "edges", take_until(input, '\f'));
  if (has('R')) {
    const Ratings ratings = read_ratings(edges, table);
    for (const Rating& rating : ratings.entries) {
      check(ratings.users.find(ratings.users[rating.user]) == rating.user, "ids are distinct");
    }
    return;
  }
  if (has('M')) {
    read_matrix(edges, table);
    return;
  }
  DatasetOptions options{.edges = {.undirected = has('u')},
                         .nodes = has('n') ? std::optional(5) : std::nullopt,
                         .first_id = choice('1', '0'),
                         .regression = choice('G', 'g'),
                         .edge_table = table,
                         .feature_table = table,
                         .label_table = table,
                         .label_domain = has('E') ? DomainKind::edges : DomainKind::nodes,
                         .keep_edge_features = has('e'),
                         .keep_raw_columns = has('r'),
                         .sort_ids = has('o')};
  if (const std::string_view features = take_until(input, '\f'); has('L')) {
    folder.write("pair.content", features);
  } else if (!features.empty()) {
    options.features = folder.write("features", features);
  }
  options.labels =
      input.empty() ? (has('b') ? options.features : "") : folder.write("labels", input);
  Dataset data = read_dataset(edges, options);
  if (has('r')) {
    encode_features(data, std::vector<Index>(std::min<Index>(data.graph.size(), 1)));
    encode_edge_features(data, std::vector<Index>(std::min<Index>(data.edge_features.rows(), 1)));
    options.feature_columns = data.feature_columns;
    options.edge_feature_columns = data.edge_feature_columns;
    accepts([&] { check_dataset(read_dataset(edges, options)); });
  }
  check_dataset(data);
  if (has('w') && !has('E') && !has('e')) {
    check_round_trip(data, folder);
  }
}

/// As a graph, as a matrix, and as labels.
void read_every_way(const std::filesystem::path& file, const test::Folder& folder) {
  static const auto pair = folder.write("pair.txt", "0 1\n");
  accepts([&] { check_dataset(read_dataset(file)); });
  accepts([&] { check_dataset(read_dataset(file, {.label_domain = std::nullopt})); });
  if (accepts([&] { read_matrix(file); }) || file.extension() != ".mtx") {
    accepts([&] { check_dataset(read_dataset(pair, {.labels = file})); });
  }
}

void matrix_market(std::string_view input, const test::Folder& folder) {
  read_every_way(folder.write("input.mtx", input), folder);
}

void npy(std::string_view input, const test::Folder& folder) {
  read_every_way(folder.write("input.npy", input), folder);
}

void npz(std::string_view input, const test::Folder& folder) {
  read_every_way(folder.write("input.npz", input), folder);
}

/// An archive's checksums stop nearly every mutation of its arrays. So this builds a sound archive
/// from lines of "key;type;shape;values", where the type is i, f, or a dtype for raw bytes.
void npz_layouts(std::string_view input, const test::Folder& folder) {
  std::map<std::string, std::string> arrays;
  while (!input.empty()) {
    std::string_view line = take_until(input, '\n');
    const std::string key(take_until(line, ';'));
    const std::string type(take_until(line, ';'));
    const std::string shape(take_until(line, ';'));
    std::istringstream values{std::string(line)};
    arrays[key] = type == "i"
                      ? test::integers(shape, {std::istream_iterator<std::int64_t>(values), {}})
                  : type == "f" ? test::reals(shape, {std::istream_iterator<double>(values), {}})
                                : test::npy(type, shape, line);
  }
  read_every_way(folder.write_npz("input.npz", arrays), folder);
}

/// Files of a collection, separated by form feeds, each with its name on its first line.
void collections(std::string_view input, const test::Folder& folder) {
  std::map<std::string, std::string> files;
  while (!input.empty()) {
    std::string_view file = take_until(input, '\f');
    const std::string name(take_until(file, '\n'));
    files[name] = file;
  }
  check_dataset(read_collection(folder.write_zip("input.zip", files)));
}

void xyz(std::string_view input, const test::Folder& folder) {
  const std::vector<Structure> frames = read_xyz(folder.write("input.xyz", input));
  if (accepts([&] { write_xyz(folder / "again.xyz", frames); })) {
    const std::vector<Structure> again = read_xyz(folder / "again.xyz");
    check(again.size() == frames.size() && again[0].positions == frames[0].positions,
          "the same frames after a round trip");
  }
}

const bool known = enrol("xyz", xyz) && enrol("collections", collections) && enrol("text", text) &&
                   enrol("matrix_market", matrix_market) && enrol("npy", npy) &&
                   enrol("npz", npz) && enrol("npz_layouts", npz_layouts);

}  // namespace graphonet::fuzz::data_files
