#include <data/listing.hpp>
#include <graphonet/data/ratings.hpp>
#include <support/catch.hpp>

// Files that are easy to misread: each gives the clean file's result, a note or an error.
namespace graphonet::test::misreadings_tests {

constexpr const char* path = "0 1\n1 2\n";

TEST_CASE("a column of ids beats row numbers and position") {
  for (const char* const file :
       {",user_id,age\n0,2,32\n1,0,30\n2,1,31\n", "index,node_id,age\n0,2,32\n1,0,30\n2,1,31\n",
        "age,user_id\n32,2\n30,0\n31,1\n", "# age,id\n32,2\n30,0\n31,1\n",
        "# age id\n32 2\n30 0\n31 1\n", "index,age\n2,32\n0,30\n1,31\n"}) {
    INFO(file);
    CHECK(listing(read_bytes(path, file).features) == "30; 31; 32");
  }
  CHECK(listing(read_bytes(path, "age,paid\n30,1\n31,0\n32,1\n").features) == "30 1; 31 0; 32 1");
  CHECK_THROWS_WITH(read_bytes(path, "a_id,b_id,f\n0,1,5\n1,2,5\n2,0,5\n"), says("both list"));
}

TEST_CASE("a header is found in a comment or below a title, and prose is not one") {
  for (const char* const file :
       {"#,source,target\n0,3,1\n1,1,2\n", "# source,target,timestamp\n3,1,99\n1,2,98\n",
        "# made today\n# target,source\n1,3\n2,1\n", "# target source\n1,3\n2,1\n",
        "# edges from to\n3 1 1\n1 2 1\n", "Network,2024\nsource,target\n3,1\n1,2\n",
        ",a,b\n0,3,1\n1,1,2\n", "a,b,time\n3,1,7\n1,2,8\n"}) {
    INFO(file);
    CHECK(listing(read_bytes(file)) == "1>2 3>1");
  }
  CHECK(listing(read_bytes("# target,source\n1,3\n", {.edge_table = {.header = false}})) == "1>3");
}

TEST_CASE("pandas' numbered header does not pass for data") {
  CHECK_THROWS_WITH(read_bytes(path, "", "0\n1\n0\n1\n"), says("`header`"));
  CHECK_THROWS_WITH(read_bytes(path, "0,1,2\n1,0,0\n1,1,0\n0,0,1\n1,0,1\n"), says("`header`"));
  CHECK(read_bytes(path, "", "0\n1\n0\n1\n", {.label_table = {.header = true}}).labels.classes ==
        Indices{1, 0, 1});
  CHECK_THAT(notes(read_bytes("0,1,2\n3,1,0.5\n1,2,0.25\n")), says("`header`"));
}

TEST_CASE("one column with decimal commas stays whole") {
  const DatasetOptions commas{.feature_table = {.decimal_comma = true}};
  for (const char* const file : {"0,5\n1,25\n2,5\n", "unit price\n0,5\n1,25\n2,5\n"}) {
    CHECK(listing(read_bytes(path, file, "", commas).features) == "0.5; 1.25; 2.5");
  }
  CHECK_THROWS_WITH(read_bytes(path, "price\n0,5\n1,25\n2,5\n"), says("`decimal_comma`"));
  CHECK(read_bytes("My graph\n0,1\n1,2\n").graph.entries() == 2);
}

TEST_CASE("columns of ids are not guessed out of place") {
  CHECK_THROWS_WITH(read_bytes("id,friend_id,count\n1,2,7\n"), says("`columns`"));
  CHECK_THROWS_WITH(read_bytes("u,v,target\n1,2,0\n"), says("`columns`"));
  CHECK_THAT(notes(read_bytes("0,5,6\n1,6,7\n2,7,5\n")), says("row numbers"));
  CHECK_THROWS_WITH(read_ratings(Folder().write("r", "1,9,31,4\n2,9,32,5\n3,7,31,1\n")),
                    says("row numbers") && says("`columns`"));
}

TEST_CASE("ids are not lost to comment marks or to rounding") {
  CHECK_THROWS_WITH(read_bytes("#ml,alice\nbob,alice\n"), says("'#ml'") && says("`header`"));
  CHECK(read_bytes("#source,target\nbob,alice\n").notes.empty());
  CHECK_THROWS_WITH(read_bytes("1.23457E+11,5\n5,6\n"), says("line 1") && says("rounded"));
  CHECK(listing(read_bytes("1.234567890120000000e+11 0.000000000000000000e+00\n")) ==
        "123456789012>0");
}

TEST_CASE("first_id respects declared ids, and applies to an array of edges") {
  CHECK_THROWS_WITH(read_bytes("# graphonet nodes 3 from 0\n0 1\n", {.first_id = 1}),
                    says("declares the id '0'"));
  CHECK(listing(read_bytes("# graphonet nodes 3 from 1\n1 2\n", {.first_id = 1})) == "1>2");
  const std::string edges = integers("2, 3", {1, 2, 3, 2, 3, 1});
  for (const char* const features : {"", "5.5\n6.5\n7.5\n", "id,f\n3,7\n1,5\n2,6\n"}) {
    const Dataset data = read_bytes(edges, features, "", {.first_id = 1});
    CHECK(listing(data.ids) == Strings{"1", "2", "3"});
    CHECK(listing(data) == "1>2 2>3 3>1");
  }
}

TEST_CASE("an empty edge list is a graph if something gives its nodes") {
  CHECK(read_bytes("", {.nodes = 2}).graph.size() == 2);
  CHECK(read_bytes("", "0.5\n1.5\n").graph.size() == 2);
}

TEST_CASE("a class called NA and weights under another key are noted") {
  CHECK_THAT(notes(read_bytes(path, "", "id,label\n0,EU\n1,NA\n2,EU\n")), says("'NA'"));
  const Dataset data = read_dataset(Folder().write_npz(
      "a.npz", {{"edge_index", integers("2, 1", {0, 1})}, {"weights", reals("1,", {3})}}));
  CHECK_THAT(notes(data), says("'weights' is left out"));
}

}  // namespace graphonet::test::misreadings_tests
