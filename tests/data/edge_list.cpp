#include <data/listing.hpp>
#include <graphonet/core/random.hpp>
#include <locale>
#include <support/catch.hpp>

namespace graphonet::test::edge_list_tests {

TEST_CASE("an edge list reads the same however it was saved") {
  for (const char* const file : {
           "1 2 0.5\n2 3 4\n3 1 -2\n",
           "# SNAP\n% KONECT\n1\t2\t0.5\n\n2\t3\t4\n  # inside\n3\t1\t-2",
           "\xef\xbb\xbfsource,target,weight\r\n1,2,0.5\r\n2,3,4\r\n3,1,-2\r\n\r\n",
           "1,2,0.5\r2,3,4\r3,1,-2\r",
           "  1 \t2   .5 \n2 3\t+4 # remark\n3\t\t1 -2e0\n",
           "\"1\",\"2\",\"0.5\"\n\"2\", \"3\", \"4\"\n\"3\",\"1\",\"-2\"",
           "1;2;0,5\n2;3;4\n3;1;-2\n",
           "1 2 0,5\n2 3 4,0\n3 1 -2,0\n",
           "sep=;\nFrom;To;Weight;\n1;2;0.5;\n;;;\n2;3;4;\n3;1;-2;\n;;;\n",
           "1|2|0.5\n2|3|4\n3|1|-2\n",
           "WEIGHT,Target ID,source_id\n0.5,2,1\n4,3,2\n-2,1,3\n",
           "From node\tTo node\tEdge weight\n1\t2\t0.5\n2\t3\t4\n3\t1\t-2\n",
           "Id,Source,Target,Type,Weight\n0,1,2,Directed,0.5\n1,2,3,Directed,4\n2,3,1,Directed,-2",
           ",src,dst,weight\n0,1,2,0.5\n1,2,3,4\n2,3,1,-2\n",
           "\"from\" \"to\" \"weight\"\n\"1\" 1 2 0.5\n\"2\" 2 3 4\n\"3\" 3 1 -2\n",
           "Links of 2024,,\nExported,May 1,\n,,\na,b,weight\n1,2,0.5\n2,3,4\n3,1,-2\n",
           "A title of words\n1 2 0.5\n2 3 4\n3 1 -2\n",
           "Ends,Ends,Values\nsource,target,weight\n1,2,0.5\n2,3,4\n3,1,-2\n",
           "1.0e+00 2.0e+00 5.0e-01\n2.0e+00 3.0e+00 4.0e+00\n3.0e+00 1.0e+00 -2.0e+00\n",
           "1 2 {'weight': 0.5}\n2 3 {'weight': 4}\n3 1 {'weight': -2}\n",
           "1 2 0.5 1700000000\n2 3 4 1700000001\n3 1 -2 1700000002\n",
       }) {
    INFO(file);
    const Dataset data = read_bytes(file);
    CHECK(listing(data) == "1>2:0.5 2>3:4 3>1:-2");
    CHECK(listing(data.ids) == Strings{"1", "2", "3"});
  }
}

TEST_CASE("the first column is the source") {
  const Dataset data = read_bytes("0 1\n");
  CHECK(data.graph.to_sparse().coeff(1, 0) == 1);
  CHECK(data.graph.entries() == 1);
  CHECK(data.notes.empty());
}

TEST_CASE("ids survive") {
  CHECK(listing(read_bytes("900 5\n5 70\n").ids) == Strings{"5", "70", "900"});
  CHECK(listing(read_bytes("9223372036854775807 -4\n").ids) ==
        Strings{"-4", "9223372036854775807"});
  CHECK(listing(read_bytes("007 7\n7 07\n").ids) == Strings{"007", "7", "07"});
  CHECK(listing(read_bytes("a b\tc\n\t# remark\nc\td\n")) == "a b>c c>d");
  CHECK(listing(read_bytes("z a#1\na#1 b\n")) == "a#1>b z>a#1");
  CHECK(listing(read_bytes("z a#1\na#1 3\n").ids) == Strings{"z", "a#1", "3"});
  CHECK(listing(read_bytes("std::map std::pair\nstd::set std::pair\n").ids).size() == 3);
  CHECK(listing(read_bytes("From,To\nNew York,\"Ann \"\"A\"\", B\"\n")) == "New York>Ann \"A\", B");
  CHECK(listing(read_bytes("1.10 1.1\n", {.edge_table = {.text_ids = true}})) == "1.10>1.1");
}

TEST_CASE("duplicates, loops and direction follow the options") {
  const char* const file = "0 1\n0 1\n1 1\n";
  CHECK(listing(read_bytes(file)) == "0>1:2 1>1");
  CHECK(listing(read_bytes(file, {.edges = {.duplicates = DuplicatePolicy::keep}})) ==
        "0>1 0>1 1>1");
  CHECK(listing(read_bytes(file, {.edges = {.undirected = true, .loops = LoopPolicy::remove}})) ==
        "0>1:2 1>0:2");
  CHECK_THROWS_WITH(read_bytes(file, {.edges = {.duplicates = DuplicatePolicy::refuse}}),
                    says("graph") && says("more than once"));
}

TEST_CASE("a damaged or ambiguous edge list is refused with its line and cause") {
  using namespace std::string_literals;
  for (const auto& [file, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is empty"},
           {"source,target\n", "no edges"},
           {"\t\t# only a comment\n", "no edges"},
           {"1\n2\n", "two columns"},
           {"1 2\n2 3\n3\n4 1\n", "line 3, which starts with '3', has 1 fields"},
           {"1 2\n2 3 1\n3 1\n4 1\n", "line 2"},
           {"a b\nb c 1\nc d 2\n", "line 1"},
           {"# c\r\n\r\n1,2,1\r\n2,3,x\r\n3,1,1\r\n", "line 4, column 3: 'x' is not a number"},
           {"\"a\nb\",c,1\nc,d,nan\n", "line 3, column 3: 'nan' is not finite"},
           {"1 2 1e39\n", "too large"},
           {"1,2,1\n2,3,\n", "line 2, column 3: the cell is empty"},
           {"1,2\n,3\n", "line 2: an id is empty"},
           {"1;2;1,234\n", "`decimal_comma`"},
           {"1;2;0,5\n2;3;1.234\n", "line 2"},
           {"a,b\n\"c,d\nb,c\n", "line 2: a field opens a quote"},
           {"1 2\n2 3\n3 4\n4 five\n", "line 4: 'five' is not a whole number"},
           {"1,2\n#REF!,3\n3,4\n4,1\n", "line 2: '#REF!'"},
           {"0.5 1.5\n2.5 3.5\n", "`text_ids`"},
           {"a,b,1\nb,c,2\nTotal,all,3\n", "line 3: 'Total' looks like a row of totals"},
           {"from,to\na,b\nfrom,to\nb,c\n", "repeated header"},
           {"gene_a,gene_b\nBRCA1,TP53\n", "`header`"},
           {"Friends list\n\nann bob\nbob cy\n", "`header`"},
           {"0 1 0 1\n1 0 1 0\n0 1 0 1\n1 0 1 0\n", "adjacency matrix"},
           {"1 2 3 4 5\n", "`columns`"},
           {"source,src,target\n1,2,3\n", "one meaning"},
           {"# graphonet nodes 2 from 0\n0 2\n", "the node '2'"},
           {"# graphonet nodes 2000000000 from 0\n0 1\n", "the limit"},
           {"\xff\xfe"
            "1\0 \0"s,
            "UTF-16"},
           {"\x1f\x8b\x08", "gzip"},
           {"1 2\n2 \0"s, "line 2: a zero byte"},
       }) {
    INFO(file);
    CHECK_THROWS_WITH(read_bytes(file), says("graph: ") && says(cause));
  }
  CHECK_THROWS_WITH(read_dataset("no such file"), says("no such file: cannot open"));
  CHECK_THROWS_WITH(read_dataset("."), says("cannot read"));
}

TEST_CASE("options settle what a file leaves open") {
  CHECK(listing(read_bytes("1;2;1,234\n", {.edge_table = {.decimal_comma = true}})) ==
        "1>2:1.23399997");
  CHECK(listing(read_bytes("1 2 3 4 5\n", {.edge_table = {.columns = {4, 0}}})) == "5>1");
  CHECK(listing(read_bytes("from to\nto c\n", {.edge_table = {.header = false}})) ==
        "from>to to>c");
  CHECK(listing(read_bytes("p,q\na,b\n", {.edge_table = {.header = true}})) == "a>b");
  CHECK(listing(read_bytes("a,b->c\n", {.edge_table = {.separator = "->"}})) == "a,b>c");
  CHECK(listing(read_bytes("2 3\n", {.first_id = 1}).ids) == Strings{"1", "2", "3"});
  CHECK(listing(read_bytes("0 2\n", {.nodes = 4}).ids) == Strings{"0", "1", "2", "3"});
  CHECK(read_bytes("# no edges\n", {.nodes = 2}).graph.size() == 2);
  CHECK_THROWS_WITH(read_bytes("1 2\n", {.edge_table = {.columns = {0, 2}}}), says("column 2"));
}

TEST_CASE("what is assumed is noted") {
  CHECK_THAT(notes(read_bytes("My links\n\n1,2\n2,3\n")), says("title"));
  CHECK_THAT(notes(read_bytes("from,to,km\n1,2,7\n")), says("no column is read as a weight"));
  CHECK_THAT(notes(read_bytes("from,to,year\n1,2,1999\n")), says("no column is read as a weight"));
  CHECK_THAT(notes(read_bytes("ann bob\nBob ann\n")), says("letter case"));
  CHECK_THAT(notes(read_bytes("# Nodes: 3 Edges: 1\n0 1\n")), says("gives 3 nodes"));
}

TEST_CASE("numbers are read alike in every locale") {
  struct Continental : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global({std::locale::classic(), new Continental});
  const std::string edges = listing(read_bytes("1 2 1.5\n"));
  std::locale::global(before);
  CHECK(edges == "1>2:1.5");
}

TEST_CASE("a long list reads the same on any number of threads") {
  const Index stride = GENERATE(1, 1'000'003);
  Random random(Key{1});
  std::string file;
  Matrix<float> expected = Matrix<float>::Zero(50, 50);
  for (Index line = 1; line <= 40'000; ++line) {
    const Index source = random.below(50);
    const Index target = random.below(50);
    const bool is_comment = line % 1000 == 0;
    expected(target, source) += is_comment ? 0 : 2;
    file += is_comment ? "#" : "";
    file += std::to_string(stride * source) + ' ' + std::to_string(stride * target) + " 2\n";
  }
  for (const int threads : {1, 2, 5}) {
    const ThreadScope scope(threads);
    const Dataset data = read_bytes(file);
    CHECK(Matrix<float>(data.graph.to_sparse()) == expected);
    CHECK(data.ids.number(49) == 49 * stride);
    CHECK_THROWS_WITH(read_bytes(file + "1 2 x\n"), says("line 40001"));
  }
}

}  // namespace graphonet::test::edge_list_tests
