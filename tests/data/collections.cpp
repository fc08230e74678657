#include <graphonet/data/read.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>

namespace graphonet::test::collections_tests {

using Files = std::map<std::string, std::string>;
using Numbers = std::vector<Index>;

Files changed(Files files, const Files& changes) {
  for (const auto& [name, bytes] : changes) {
    files[name] = bytes;
  }
  return files;
}

// In each layout: an edge, a lone node, and a path of three.
const Files tu{{"set/T_A.txt", "1, 2\n4, 5\n6, 5\n2, 1\n5, 4\n5, 6\n"},
               {"set/T_graph_indicator.txt", "1\n1\n2\n3\n3\n3\n"},
               {"set/T_graph_labels.txt", "1\n-1\n1\n"},
               {"set/T_node_labels.txt", "0\n1\n2\n3\n4\n5\n"},
               {"set/T_edge_labels.txt", "7\n8\n9\n7\n8\n9\n"},
               {"__MACOSX/set/._T_A.txt", "?"}};
const Files ogb{{"raw/edge.csv", "0,1\n0,1\n2,1\n"},         {"raw/num-node-list.csv", "2\n1\n3\n"},
                {"raw/num-edge-list.csv", "1\n0\n2\n"},      {"raw/graph-label.csv", "1\n0\n1\n"},
                {"raw/node-feat.csv", "0\n1\n2\n3\n4\n5\n"}, {"raw/edge-feat.csv", "7\n8\n9\n"},
                {"split/scaffold/train.csv", "2\n"},         {"split/scaffold/valid.csv", "0\n"},
                {"split/scaffold/test.csv", "1\n"}};
const Files npz{{"edge_index", integers("2, 3", {0, 3, 5, 1, 4, 4})},
                {"x", integers("6, 1", {0, 1, 2, 3, 4, 5})},
                {"edge_attr", integers("3,", {7, 8, 9})},
                {"y", reals("3,", {1, 0, 1})},
                {"split", integers("3,", {1, 2, 0})}};
const Files pointers = changed(
    npz, {{"node_ptr", integers("4,", {0, 2, 3, 6})}, {"edge_ptr", integers("4,", {0, 1, 1, 3})}});

void check_collection(const Dataset<float>& data) {
  CHECK(data.label_domain == DomainKind::graphs);
  CHECK(graph_sizes(data.graph) == Numbers{2, 1, 3});
  CHECK(data.labels.classes == Numbers{1, 0, 1});
  CHECK(data.features == Matrix<float>{{0}, {1}, {2}, {3}, {4}, {5}});
  CHECK(data.edge_features.topRows(3) == Matrix<float>{{7}, {8}, {9}});
  CHECK(data.edge_features.rows() == data.graph.edge_count());
  CHECK(edge_list(data.graph)[2].source == 5);
  CHECK(with_reverse_edges(data.graph).entries() == 6);
  CHECK((data.splits.empty() || data.splits[0].train == Numbers{2}));
}

Dataset<float> from_folder(const Files& files, const std::string& within = "") {
  const Folder folder;
  for (const auto& [name, bytes] : files) {
    folder.write(name, bytes);
  }
  return read_collection(folder / within);
}

Dataset<float> from_npz(const Files& arrays) {
  return read_collection(Folder().write_npz("set.npz", arrays));
}

TEST_CASE("every layout of a collection gives the same graphs") {
  const Folder folder;
  for (const Files& files : {tu, ogb}) {
    check_collection(from_folder(files));
    check_collection(read_collection(folder.write_zip("set.zip", files)));
    check_collection(read_dataset(folder / "set.zip", {.label_domain = std::nullopt}));
    CHECK_THROWS_WITH(read_dataset(folder / "set.zip"), says("read_collection"));
  }
  CHECK(from_folder(ogb, "raw").splits.size() == 1);
  CHECK(from_folder(ogb).graph.is_symmetric());
  check_collection(from_folder(changed(
      tu, {{"set/T_A.txt", "from;to\r\n1;2\r\n\r\n4;5\r\n6;5\r\n2;1\r\n5;4\r\n5;6\r\n;\r\n"}})));
  check_collection(from_npz(pointers));
  check_collection(from_npz(changed(npz, {{"batch", integers("6,", {0, 0, 1, 2, 2, 2})}})));
  check_collection(
      from_npz(changed(pointers, {{"edge_index", integers("2, 3", {0, 0, 2, 1, 1, 1})}})));
  CHECK(from_npz(pointers).splits.at(0).test == Numbers{1});
  Files listed = changed(pointers, {{"train_idx", integers("2,", {2, 0})}});
  listed.erase("split");
  CHECK(from_npz(listed).splits.at(0).train == Numbers{0, 2});
}

TEST_CASE("a collection may have attributes, gaps in its labels, and labels in another file") {
  const Dataset wide = from_folder(
      changed(tu, {{"set/T_node_attributes.txt", "0.5, 1\n0, 0\n0, 0\n0, 0\n0, 0\n0, 2\n"}}));
  CHECK(wide.features.row(5) == Matrix<float>{{5, 0, 2}});

  const Matrix<float> gaps =
      from_folder(changed(ogb, {{"raw/graph-label.csv", "1,,\n,,\n,0,1"}})).labels.targets;
  CHECK(gaps.array().isNaN().select(9, gaps) == Matrix<float>{{1, 9, 9}, {9, 9, 9}, {9, 0, 1}});

  CHECK(from_folder(changed(ogb, {{"raw/graph-label.csv", "1\n\"\"\n0\n"}})).labels.classes ==
        Numbers{1, -1, 0});

  const Folder folder;
  const auto labels = folder.write("labels.csv", "graph_id,label\n3,c\n1,a\n2,b\n");
  CHECK(read_collection(folder.write_zip("set.zip", tu), {.labels = labels}).labels.classes ==
        Numbers{0, 1, 2});
}

TEST_CASE("a collection whose parts disagree is refused with the file and the place") {
  for (const auto& [name, bytes, message] : std::vector<std::array<std::string, 3>>{
           {"set/T_A.txt", "1, 2\n\n2, 4\n", "T_A.txt: line 3: the edge joins graphs 1 and 3"},
           {"set/T_A.txt", "1, 7\n", "T_A.txt: line 1: there is no node 7"},
           {"set/T_A.txt", "1, 2.5\n", "T_A.txt: line 1: 2.5 must be a whole number"},
           {"set/T_graph_indicator.txt", "1\n2\n1\n", "indicator.txt: line 3 names graph 1"},
           {"set/T_graph_labels.txt", "1\n1\n", "labels.txt: it has 2 rows, but set/T_graph_ind"},
           {"set/T_edge_labels.txt", "1\n", "gives 6 edges"},
           {"set/U_A.txt", "1, 2\n", "keep one collection"},
           {"raw/edge.csv", "0,1\n0,1\n3,1\n", "edge.csv: line 3: the edge is one of graph 2"},
           {"raw/num-edge-list.csv", "1\n0\n3\n", "edge.csv: it has 3 rows, but raw/num-edge"},
           {"raw/node-feat.csv", "0\n", "gives 6 nodes"},
           {"split/scaffold/test.csv", "3\n",
            "test.csv: line 1: 3 is listed twice, or is not from 0 to 2"}}) {
    CHECK_THROWS_WITH(from_folder(changed(name.starts_with("set") ? tu : ogb, {{name, bytes}})),
                      says(message));
  }
  for (const auto& [key, bytes, message] : std::vector<std::array<std::string, 3>>{
           {"edge_index", integers("2, 3", {0, 3, 5, 1, 4, 0}), "key 'edge_index': entry 2"},
           {"node_ptr", integers("4,", {0, 3, 2, 6}), "key 'node_ptr': entry 2"},
           {"node_ptr", integers("4,", {0, 2, 3, 7}), "key 'node_ptr' give 7 nodes"},
           {"edge_ptr", integers("4,", {0, 1, 1, 4}), "key 'edge_ptr': it ends with 4"},
           {"edge_attr", integers("2,", {7, 8}), "key 'edge_attr': it has 2 rows for 3"},
           {"y", integers("2,", {1, 0}), "the labels give 2 graphs"},
           {"split", integers("3,", {0, 1, 3}), "key 'split': entry 2"}}) {
    CHECK_THROWS_WITH(from_npz(changed(pointers, {{key, bytes}})),
                      says("set.npz") && says(message));
  }
  CHECK_THROWS_WITH(from_npz({{"edge_index", integers("2, 3", {0, 0, 0, 1, 1, 1})},
                              {"node_ptr", integers("4,", {0, 2, 4, 6})}}),
                    says("'edge_ptr'"));
  CHECK_THROWS_WITH(from_npz(npz), says("'node_ptr' or 'batch'"));
  CHECK_THROWS_WITH(from_npz(changed(npz, {{"batch", integers("6,", {0, 1, 1, 2, 2, 2})}})),
                    says("0 -> 1 joins graphs 0 and 1"));
  CHECK_THROWS_WITH(read_collection(Folder().write("edges", "0 1\n")), says("one graph"));
}

#ifdef GRAPHONET_ZLIB
TEST_CASE("gzip is undone, also in several parts, and refused if cut short") {
  // What `printf '0,1\n' | gzip -n` writes.
  const std::string row(
      "\x1f\x8b\x08\0\0\0\0\0\0\x03\x33\xd0\x31\xe4\x02\x00\x95\x76\xb0\xc6\x04\x00\x00\x00", 24);
  const Folder folder;
  CHECK(read_matrix(folder.write("m.gz", row + row)) == Matrix<float>{{0, 1}, {0, 1}});
  CHECK_THROWS_WITH(read_dataset(folder.write("cut.gz", row.substr(0, 20))), says("cut short"));
  Files files = changed(ogb, {{"raw/edge.csv.gz", row + row + row}});
  files.erase("raw/edge.csv");
  CHECK(from_folder(files).graph.edge_count() == 3);
}
#endif

TEST_CASE("the published collections have their published sizes", "[.data]") {
  const Dataset mutag = read_collection(data_file("MUTAG.zip"));
  CHECK(Numbers{mutag.graph.graph_count(), mutag.graph.size(), mutag.edge_features.rows()} ==
        Numbers{188, 3371, 7442});
  CHECK(std::ranges::count(mutag.labels.classes, 1) == 125);
  const Dataset esol = read_collection(data_file("esol.npz"));
  CHECK(esol.labels.targets.rows() == 1128);
  CHECK(esol.splits.at(0).train.size() == 902);
}

}  // namespace graphonet::test::collections_tests
