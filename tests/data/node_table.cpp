#include <data/listing.hpp>
#include <support/catch.hpp>

namespace graphonet::test::node_table_tests {

TEST_CASE("a feature table reads the same however it was saved") {
  for (const char* const file : {
           "0.5 1\n1.5 0\n2.5 1\n",
           "height,is tall\r\n0.5,True\r\n\r\n1.5,FALSE\r\n2.5,true\r\n",
           "Measurements\n\nID;f;g\n30;2,5;1\n10;0,5;1\n20;1,5;0\n",
           "\"f\",\"g\",\"Node Id\"\n\"1.5\",\"0\",\"20\"\n0.5,1,10\n2.5,1,30\n",
           "20\t1.5\t0\n30\t2.5\t1\n10\t0.5\t1\n",
           "2.0e+01 1.5 0\n3.0e+01 2.5 1\n1.0e+01 0.5 1\n",
           ",0,1\n10,0.5,1\n20,1.5,0\n30,2.5,1\n",
           ",id,f,g,remark\n0,30,2.5,1,late\n1,10,0.5,1,\n2,20,1.5,0,early\n",
       }) {
    INFO(file);
    const Dataset data = read_bytes("20 10\n20 30\n", file);
    CHECK(listing(data.features) == "0.5 1; 1.5 0; 2.5 1");
    CHECK(listing(data) == "20>10 20>30");
  }
}

TEST_CASE("sparse features of their own file stay sparse, and dense ones stay dense") {
  const std::string sparse = "%%MatrixMarket matrix coordinate real general\n3 2 2\n3 1 5\n1 2 4\n";
  const Dataset kept = read_bytes("0 1\n", sparse, "", {.keep_sparse = true});
  CHECK(listing(Matrix<float>(kept.kept_sparse)) == "0 4; 0 0; 5 0");
  CHECK((kept.graph.size() == 3 && kept.features.cols() == 0));
  const Dataset table = read_bytes("0 1\n", "0.5 0\n0 2.5\n", "", {.keep_sparse = true});
  CHECK((listing(table.features) == "0.5 0; 0 2.5" && table.kept_sparse.cols() == 0));
}

TEST_CASE("the labels' column can be named, in any letter case") {
  const std::string nodes = "id,Churn,age\na,0,31.5\nb,1,42.5\n";
  const Dataset data = read_bytes("a b\n", nodes, "", {.label_heading = "churn"});
  CHECK(data.labels.classes == Indices{0, 1});
  CHECK(listing(data.features) == "31.5; 42.5");
  CHECK(listing(read_bytes("a b\n", "", nodes, {.label_heading = "age"}).labels.targets) ==
        "31.5; 42.5");
  const Dataset apart = read_bytes("a b\n", nodes, nodes + "\n", {.label_heading = "churn"});
  CHECK(listing(apart.features) == "31.5; 42.5");
  const Dataset first =
      read_bytes("0 1\n", "kind,x\ncat,0.5\ndog,1.5\n", "", {.label_heading = "kind"});
  CHECK(first.labels.class_names.size() == 2);
  CHECK_THROWS_WITH(read_bytes("a b\n", nodes, "", {.label_heading = "size"}), says("'size'"));
  CHECK_THROWS_WITH(read_bytes("a b\n", nodes, "", {.label_heading = "id"}), says("holds the ids"));
  CHECK_THROWS_WITH(read_bytes("a b\n", {.label_heading = "age"}), says("needs a table"));
}

TEST_CASE("rows without ids bring in the isolated nodes of a numbered edge list") {
  const std::string four = reals("4,", {5, 6, 7, 8});
  const Dataset from_zero = read_bytes("0 2\n", four);
  CHECK(listing(from_zero.ids) == Strings{"0", "1", "2", "3"});
  CHECK(from_zero.graph.to_sparse().coeff(2, 0) == 1);
  CHECK(listing(from_zero.features) == "5; 6; 7; 8");
  CHECK_THAT(notes(from_zero), says("adds 2 node"));
  CHECK(listing(read_bytes("2 4\n", four).ids) == Strings{"1", "2", "3", "4"});
  CHECK(read_bytes(integers("2, 1", {1, 2}), four).graph.size() == 4);
  CHECK(read_bytes("# no edges\n", four).graph.size() == 4);

  CHECK_THROWS_WITH(read_bytes("1 3\n", four), says("from 0 or from 1") && says("`first_id`"));
  CHECK(read_bytes("1 3\n", four, "", {.first_id = 0}).graph.to_sparse().coeff(3, 1) == 1);
  CHECK(read_bytes("1 3\n", four, "", {.first_id = 1}).graph.to_sparse().coeff(2, 0) == 1);
  CHECK_THROWS_WITH(read_bytes("0 4\n", four), says("features: ") && says("not row numbers"));
  CHECK_THAT(notes(read_bytes("10 20\n30 40\n", four)), says("increasing order of id"));
  CHECK_THROWS_WITH(read_bytes("a b\nb c\nc d\n", four), says("`id_column`"));
  CHECK(read_bytes("a b\nb c\nc d\n", four, "", {.feature_table = {.id_column = false}})
            .features(3, 0) == 8);
}

TEST_CASE("a table of text ids gives the nodes its order, and its isolated ones") {
  const Dataset data = read_bytes("a b\n", "c 3\nb 2\na 1\n");
  CHECK(listing(data.ids) == Strings{"c", "b", "a"});
  CHECK(listing(data.features) == "3; 2; 1");
  CHECK(listing(data) == "a>b");
}

TEST_CASE("features that do not fit the graph are refused") {
  for (const auto& [file, cause] : std::vector<std::pair<std::string, std::string>>{
           {"id,f\n0,1\n1,1\n", "no row for the graph's node '2'"},
           {"id,f\n0,1\n1,1\n2,1\n1,5\n", "line 5: the id '1' already has line 3"},
           {"1 0.5\n2 0.5\n3 0.5\n", "`id_column`"},
           {"0,1\n0.5,0.5\n0.5,0.5\n0.5,0.5\n", "line 1, which starts with '0', may be a header"},
           {"f,g\n1,1\n1,NaN\n1,1\n", "line 3, column 'g': 'NaN' is not finite"},
           {"f,g\n1,1 kg\n1,2 kg\n1,3 kg\n", "line 2, column 'g'"},
           {"0.5\n0.5\n", "give 2 nodes"},
           {reals("3,", {1, std::numeric_limits<double>::infinity(), 1}), "inf at row 1"},
           {npy("<f4", "2000000000, 0", ""), "the limit"},
       }) {
    INFO(file);
    CHECK_THROWS_WITH(read_bytes("0 1\n1 2\n", file), says("features: ") && says(cause));
  }
}

Labels<float> labels(std::string_view file, std::optional<bool> regression = {}) {
  return read_bytes("0 1\n1 2\n2 3\n", "", file, {.regression = regression}).labels;
}

TEST_CASE("classes keep their names, and a node may have none") {
  for (const char* const file :
       {"dog\ncat\nNA\ndog\n", "Label\ndog\ncat\n?\ndog\n", "3 dog\n1 cat\n0 dog\n",
        "node,note,class\n0,a,dog\n1,b,cat\n2,c,\n3,d,dog\n"}) {
    INFO(file);
    const Labels<float> read = labels(file);
    CHECK(read.classes == Indices{1, 0, -1, 1});
    CHECK(read.class_names == Strings{"cat", "dog"});
    CHECK(read.labeled_nodes() == Indices{0, 1, 3});
    CHECK(read.targets.size() == 0);
  }
  CHECK(labels("2\n1\n2\n1\n").classes == Indices{1, 0, 1, 0});
  CHECK(labels("10\n9\n10\n9\n").class_names == Strings{"9", "10"});
  CHECK(labels("1\n-1\n0\n1\n").classes == Indices{1, -1, 0, 1});
  CHECK(labels("1\n-1\n-1\n1\n").classes == Indices{1, 0, 0, 1});
  CHECK(labels("0 0 1\n0 1 0\n0 0 0\n1 0 0\n", false).classes == Indices{2, 1, -1, 0});
}

TEST_CASE("labels that are prices are not taken for classes in silence") {
  const std::string_view prices = "id,y\n0,$81\n1,$7\n2,$120\n3,$7\n";
  CHECK_THAT(notes(read_bytes("0 1\n1 2\n2 3\n", "", prices)),
             says("'$120' are read as 3 classes"));
  CHECK_THROWS_WITH(labels(prices, true), says("'$120'") && says("plain numbers"));
  CHECK_THAT(notes(read_bytes("0 1\n1 2\n", "", "id,y\n0,dog\n1,cat\n2,2 cows\n")),
             !says("plain numbers"));
}

TEST_CASE("fractions and several columns are real targets") {
  const Labels<float> partial = labels("id,y\n3,0.5\n1,2\n");
  CHECK(partial.classes.empty());
  CHECK(partial.targets(3, 0) == 0.5F);
  CHECK(partial.labeled_nodes() == Indices{1, 3});
  CHECK(listing(labels(reals("4, 2", {1, 2, 3, 4, 5, 6, 7, 8})).targets) == "1 2; 3 4; 5 6; 7 8");
  CHECK(listing(labels("2\n-1\n2\n0\n", true).targets) == "2; -1; 2; 0");
}

TEST_CASE("whole numbers that are many and scattered are real targets") {
  std::string prices;
  for (Index node = 0; node < 30; ++node) {
    prices += std::to_string(100 + 7 * node) + '\n';
  }
  const Dataset data = read_bytes("0 29\n", "", prices);
  CHECK(data.labels.targets(29, 0) == 303);
  CHECK_THAT(notes(data), says("`regression`"));
  CHECK(read_bytes("0 29\n", "", prices, {.regression = false}).labels.classes[29] == 29);
}

TEST_CASE("doubtful labels are refused") {
  CHECK_THROWS_WITH(labels("cat\nCat\ndog\ncat\n"), says("labels: ") && says("letter case"));
  CHECK_THROWS_WITH(labels("1\n2\ntwo\n1\n"), says("line 3, column 1: 'two'"));
  CHECK_THROWS_WITH(labels("species\ncat\ndog\ncat\ndog\n"), says("`header`"));
  CHECK_THROWS_WITH(labels("id\n0\n1\n2\n3\n"), says("no column but the ids"));
  CHECK_THROWS_WITH(labels("id,label\n0,\n1,\n"), says("every label is missing"));
  CHECK_THROWS_WITH(labels("id,label\n7,1\n8,0\n"), says("none of its ids"));
  CHECK_THROWS_WITH(labels("0.5\n1\n1\n1\n", false), says("`regression`"));
  CHECK_THROWS_WITH(labels("0.5\ninf\n1\n1\n"), says("finite"));
  CHECK_THROWS_WITH(read_bytes("0 1\n", "0.5\n1.5\n", "1\n0\n1\n"), says("give 3 nodes"));
}

TEST_CASE("one table can hold the features and the labels") {
  const char* const file = "id,class,x,y\nb,dog,3,4\na,cat,1,2\n";
  const Dataset data = read_bytes("a b\n", file, file);
  CHECK(listing(data.features) == "3 4; 1 2");
  CHECK(data.labels.classes == Indices{1, 0});
}

TEST_CASE("a LINQS pair is read together, and citations of unknown papers are counted") {
  const Folder folder;
  const auto content =
      folder.write("a.content", "40\t1\t0\tTheory\nlee97\t0\t1\tAgents\n7\t1\t1\tTheory\n");
  const auto cites = folder.write("a.cites", "40\tlee97\nghost\t40\n40\t99\n");
  for (const auto& path : {cites, content}) {
    const Dataset data = read_dataset(path);
    CHECK(listing(data) == "lee97>40");
    CHECK(listing(data.ids) == Strings{"40", "lee97", "7"});
    CHECK(listing(data.features) == "1 0; 0 1; 1 1");
    CHECK(data.sparse_features().nonZeros() == 4);
    CHECK(data.labels.classes == Indices{1, 0, 1});
    CHECK_THAT(notes(data), says("2 citation(s)") && says("'ghost'"));
  }
  std::filesystem::remove(content);
  CHECK(read_dataset(cites).graph.entries() == 3);
}

TEST_CASE("a text matrix keeps every column that is not headed as ids") {
  const Folder folder;
  CHECK(listing(read_matrix(folder.write("m", "a,b\n0,5\n1,6\n"))) == "0 5; 1 6");
  CHECK(listing(read_matrix(folder.write("m", "id,b\n9,5\n1,6\n"))) == "5; 6");
  CHECK_THROWS_WITH(read_matrix(folder.write("m", "a,b\n1,x\n2,y\n")), says("line 2"));
}

}  // namespace graphonet::test::node_table_tests
