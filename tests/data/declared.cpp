#include <data/listing.hpp>
#include <graphonet/data/write_edge_list.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>

// Graphs whose files say, by quotes, headers or keys, how they are to be read.
namespace graphonet::test::declared_tests {

Dataset<float> read_case(const std::string& name, const DatasetOptions& options = {}) {
  return read_dataset(fixture("data/cases/" + name), options);
}

TEST_CASE("quotes and NetworkX's braces are opaque, and a blank does not cut an id") {
  CHECK(listing(read_case("quoted_semicolon.csv")) == "0>1:0.5 1>2:0.5 2>0:0.5");
  CHECK(listing(read_bytes("\"a;b\",\"c|d\"\n\"c|d\",\"e\tf\"\n")) == "a;b>c|d c|d>e\tf");
  CHECK(listing(read_bytes("\" a\",\"a\"\n\"a\",\"a \"\n").ids) == Strings{" a", "a", "a "});
  CHECK(listing(read_bytes("\" 1\",\"2 \"\n")) == "1>2");
  CHECK(listing(read_case("blank_in_id.csv")) == "Store 1>20 Store 2>21 Store 3>20");
  CHECK(listing(read_bytes("from,to\nBig Store 1,20\nBig Store 2,21\n")) ==
        "Big Store 1>20 Big Store 2>21");
  CHECK(listing(read_bytes("from,to,note\n1,2,x; y\n2,3,x; z\n")) == "1>2 2>3");
  CHECK(listing(read_case("nx_two.edgelist")) == "0>1:2 1>2:3");
  CHECK(listing(read_bytes(
            "a,b,{'kind': 'x', 'weight': np.float64(2.5)}\nb,c,{}\nc,a,{'kind': 'y'}\n")) ==
        "a>b:2.5 b>c c>a");
}

TEST_CASE("a file's word on direction is believed, unless the user overrules it") {
  CHECK(listing(read_case("konect_sym.txt")) == "1>2 2>1 2>3 3>2");
  CHECK(listing(read_case("konect_bip.txt", {.one_sided = true})) == "1>3 1>4 2>3 3>1 3>2 4>1");
  CHECK(listing(read_bytes("% asym unweighted\n1 2\n")) == "1>2");
  CHECK(listing(read_bytes("# Undirected graph: x.txt\n1\t2\n")) == "1>2 2>1");
  CHECK(listing(read_case("gephi_undirected.csv")) == "a>b:2 b>a:2 b>c:3 c>b:3");
  CHECK(listing(read_case("gephi_undirected.csv", {.edges = {.undirected = true}})) ==
        "a>b:2 b>a:2 b>c:3 c>b:3");
  CHECK(listing(read_bytes("Source,Target,Type\n1,2,Directed\n2,3,Undirected\n")) == "1>2 2>3 3>2");
  CHECK_THAT(notes(read_case("three_directed.npz")), says("`directed`"));
  for (const char* const name : {"three_directed.npz", "konect_sym.txt", "gephi_undirected.csv"}) {
    CHECK(read_case(name).graph.entries() == 4);
    CHECK(read_case(name, {.directed = true}).graph.entries() == 2);
  }
  CHECK_THROWS_WITH(read_case("konect_sym.txt", {.edges = {.undirected = true}, .directed = true}),
                    says("both directed and undirected"));
}

TEST_CASE("times are no weights, and a line of counts is no edge") {
  const Dataset timed = read_case("snap_temporal.txt");
  CHECK(listing(timed) == "2>7 5>2:2");
  CHECK_THAT(notes(timed), says("holds times"));
  CHECK(listing(read_bytes("a,b,sent\n1,2,1600000000000\n")) == "1>2");
  CHECK(listing(read_bytes("a,b,weight\n1,2,1600000000\n")) == "1>2:1.6e+09");
  CHECK_THROWS_WITH(read_case("count_line.txt"), says("line 1") && says("`header`"));
  CHECK(listing(read_case("count_line.txt", {.edge_table = {.header = true}})) == "0>1 1>2 2>3");
  CHECK_THROWS_WITH(read_bytes("4 4 3\n1 2 1\n2 3 1\n3 4 1\n"), says("counts"));
  CHECK(listing(read_bytes("x,y,z\n1,2,3\n", {.edge_table = {.headings = {"Z", "x"}}})) == "3>1");
  CHECK(listing(read_case("edges.txt.gz").ids).size() == 3);
}

TEST_CASE("a format that cannot be read is named") {
  for (const auto& [name, format] :
       std::map<std::string, std::string>{{"ragged.graph", "METIS"},
                                          {"path3.net", "Pajek"},
                                          {"dimacs.col", "DIMACS"},
                                          {"adjacency5.csv", "adjacency matrix"},
                                          {"size_commented.mtx", "line of sizes"}}) {
    CHECK_THROWS_WITH(read_case(name), says(format));
  }
  CHECK_THROWS_WITH(read_bytes(",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n"), says("adjacency matrix"));
  CHECK(read_bytes("# graphonet node <graphml\n# graphonet node a\n<graphml\ta\n").graph.size() ==
        2);
  CHECK_THROWS_WITH(read_bytes("<?xml version=\"1.0\"?>\n<graphml>\n"), says("XML"));
  CHECK_THROWS_WITH(read_dataset(Folder().write_zip("book", {{"xl/workbook.xml", "<a/>"}})),
                    says("spreadsheet") && says("CSV"));
}

TEST_CASE("an archive's keys are read under their usual names, and the others are named") {
  const DataSplit split = read_case("index_split.npz").splits.at(0);
  CHECK((split.train.size() == 10 && split.validation.size() == 10 && split.test.size() == 40));
  const Dataset ogb = read_case("ogb_keys.npz", {.labels = fixture("data/cases/ogb_label.npz")});
  CHECK((ogb.features.cols() == 3 && ogb.labels.classes.size() == 60));
  CHECK_THAT(notes(ogb), says("'num_edges_list' is left out"));
  const Dataset dgl = read_case("dgl_keys.npz");
  CHECK((dgl.features.cols() == 3 && dgl.labels.classes.size() == 60 && dgl.notes.empty()));
  CHECK_THAT(notes(read_case("overlap.npz")), says("overlap"));
  const Dataset lacking =
      read_dataset(Folder().write_npz("a.npz", {{"edge_index", integers("2, 1", {0, 1})},
                                                {"y", integers("3,", {0, 0, 1})},
                                                {"idx_train", integers("2,", {1, 0})},
                                                {"idx_test", integers("1,", {2})}}));
  CHECK_THAT(notes(lacking), says("no training row has the class '1'"));
}

TEST_CASE("arrays are read as NumPy and SciPy read them") {
  const Folder folder;
  std::string twice =
      contents(folder.write_npz("a.npz", {{"edge_index", integers("2, 1", {0, 1})},
                                          {"edge_indey", integers("2, 1", {1, 0})}}));
  for (std::size_t at = twice.find("indey"); at != std::string::npos; at = twice.find("indey")) {
    twice[at + 4] = 'x';
  }
  CHECK(listing(read_bytes(twice)) == "1>0");
  CHECK(listing(read_dataset(folder.write_npz("b.npz", {{"format", npy("|S3", "", "coo")},
                                                        {"shape", integers("2,", {2, 2})},
                                                        {"coords", integers("2, 2", {0, 0, 1, 1})},
                                                        {"data", npy("|?", "2,", "\1\1")}}))) ==
        "0>1");
  const std::string half = reals("1,", {0.5});
  for (const char* const type : {"<d", "float64", "d"}) {
    CHECK(listing(read_matrix(folder.write("m", npy(type, "1,", half.substr(half.size() - 8))))) ==
          "0.5");
  }
  CHECK(listing(read_matrix(
            folder.write("m", "%%MatrixMarket matrix array real general\n1 1\n1e-400\n"))) == "0");
}

TEST_CASE("what is written reads back, and is no formula to a spreadsheet") {
  const Folder folder;
  const Graph<float> graph = from_edges(5, {{0, 1, 7.038531e-26F}, {2, 3, 1.6e9}});
  const Strings names{"=1+1", "@SUM(A1)", "'=a", "b,=c", " lone "};
  for (const char* const name : {"o.csv", "o.tsv"}) {
    write_edge_list(folder / name, graph, Ids::names(names));
    const Dataset again = read_dataset(folder / name);
    CHECK(listing(again.ids) == names);
    CHECK(detail::rows(again.graph) == detail::rows(graph));
  }
  CHECK_THAT(contents(folder / "o.csv"), says("source,target,weight\n\"'=1+1\",\"'@SUM(A1)\","));
  write_matrix_market(folder / "o.mtx", graph);
  CHECK(detail::rows(read_dataset(folder / "o.mtx").graph) == detail::rows(graph));
}

}  // namespace graphonet::test::declared_tests
