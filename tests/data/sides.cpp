#include <data/listing.hpp>
#include <graphonet/data/write_edge_list.hpp>
#include <support/catch.hpp>

// Two kinds of node, and types of edge.
namespace graphonet::test::sides_tests {

/// The numbers of sources and of targets.
Indices sides(const Dataset<float>& data) {
  return {std::ranges::count(data.sides, Side::source),
          std::ranges::count(data.sides, Side::target)};
}

/// Each listed edge with its type.
std::string triples(const Dataset<float>& data) {
  std::string all;
  for (Index k = 0; const Edge& edge : edge_list(data.graph)) {
    all += data.ids[edge.source] + ' ' + data.relation_names.at(data.edge_types.at(k++)) + ' ' +
           data.ids[edge.target] + ';';
  }
  return all;
}

TEST_CASE("a user and a film of one id are two nodes") {
  for (const char* const bytes :
       {"userId,movieId\n1,1\n1,2\n3,1\n", "Movie ID;stars;User ID\n1;5;1\n2;4;1\n1;3;3\n",
        "userId,movieId,rating,timestamp\n1,1,4,964982703\n1,2,4,964982704\n3,1,5,964982705\n"}) {
    const Dataset data = read_bytes(bytes);
    CHECK(listing(data.ids) == Strings{"1", "3", "1", "2"});
    CHECK(listing(data) == "1>1 1>2 3>1");
    CHECK(sides(data) == Indices{2, 2});
    CHECK(data.ids.find_target("1") == 2);
    CHECK(data.ids.find("2") == 3);
    CHECK_THROWS_WITH(data.ids.find("1"), says("both a source and a target"));
  }
  CHECK(sides(read_bytes(
            "user_id:token\titem_id:token\trating:float\n1\t1\t4\n1\t2\t3\n3\t1\t5\n")) ==
        Indices{2, 2});
  CHECK_THROWS_WITH(read_bytes("userId,movieId\n1,1\n1,2\n2,1\n", "movieId,year\n1,1990\n2,1999\n"),
                    says("`target_features`"));
  CHECK(sides(read_bytes("% bip\n1 1\n1 2\n3 1\n")) == Indices{2, 2});
  CHECK(sides(read_bytes("1 1\n1 2\n3 1\n", {.two_sided = true})) == Indices{2, 2});
  CHECK(read_bytes("userId,movieId\n1,1\n1,2\n3,1\n", {.one_sided = true}).graph.size() == 3);
  CHECK_THROWS_WITH(read_bytes("1 1\n", {.two_sided = true, .one_sided = true}),
                    says("cannot have two sides"));
}

TEST_CASE("distinct ids show their sides, and unclear ones are asked about") {
  CHECK(sides(read_bytes("source,target\nu1,i1\nu2,i1\nu2,i2\nu3,i2\n")) == Indices{3, 2});
  CHECK(read_bytes("source,target\na,b\nb,c\nd,e\n").sides.empty());
  CHECK(read_bytes("user_id,friend_id\n1,2\n2,3\n").sides.empty());
  CHECK_THROWS_WITH(read_bytes("drug_id,gene_id\n1,2\n2,3\n"),
                    says("'drug_id'") && says("`two_sided`"));
  const std::string ratings = "1\t2\t3\t881250949\n2\t2\t5\t891717742\n2\t7\t1\t878887116\n";
  CHECK_THROWS_WITH(read_bytes(ratings), says("look like a user"));
  const Folder folder;
  const Dataset films =
      read_dataset(folder.write("u.data", ratings), {.label_domain = DomainKind::edges});
  CHECK(sides(films) == Indices{2, 2});
  CHECK(films.labels.headings == Strings{"rating"});

  write_edge_list(folder / "copy.csv", films.graph, films.ids);
  CHECK(listing(read_dataset(folder / "copy.csv")) ==
        "source:1>target:2 source:2>target:2 source:2>target:7");
}

TEST_CASE("each side has a table of its own") {
  const Folder folder;
  const DatasetOptions options{.target_features =
                                   folder.write("films.csv", "id,year\n2,1999\n1,1970\n5,2020\n")};
  const std::string users = "id,age,label\n3,40,no\n1,20,yes\n";
  const Dataset data = read_bytes("source,target\n1,1\n1,2\n3,1\n", users, users, options);
  CHECK(listing(data.ids) == Strings{"1", "3", "1", "2", "5"});
  CHECK(listing(data.features) == "20 0; 40 0; 0 1970; 0 1999; 0 2020");
  CHECK(data.labels.classes == Indices{1, 0, -1, -1, -1});
  CHECK(data.feature_columns[1].name == "target year");
  CHECK(listing(data) == "1>1 1>2 3>1");
}

TEST_CASE("triples give the edges their types") {
  CHECK(triples(read_bytes("head,relation,tail\n0,7,1\n0,3,1\n1,7,2\n")) == "0 7 1;0 3 1;1 7 2;");
  for (const char* const bytes : {"a\tlikes\tb\na\towns\tc\nb\tlikes\td\n",
                                  "Subject;Predicate;Object\na;likes;b\na;owns;c\nb;likes;d\n",
                                  "source,target,relation\na,b,likes\na,c,owns\nb,d,likes\n",
                                  "head,tail,rel\na,b,likes\na,c,owns\nb,d,likes\n"}) {
    CHECK(triples(read_bytes(bytes)) == "a likes b;a owns c;b likes d;");
  }
  CHECK(triples(read_bytes("from,to,kind\na,b,x\n", {.relation = "Kind"})) == "a x b;");
  CHECK(triples(read_bytes("1 2 9\n2 3 8\n", {.relation = "2"})) == "1 9 2;2 8 3;");
  CHECK_THROWS_WITH(read_bytes("from,to\na,b\n", {.relation = "kind"}),
                    says("no column headed 'kind'"));
  CHECK(triples(read_bytes("tail,relation,head\nb,likes,a\n")) == "a likes b;");
  CHECK(triples(read_bytes("relation,head,tail\nlikes,a,b\n")) == "a likes b;");
  CHECK(triples(read_bytes("head,relation,tail\na,,b\n")) == "a  b;");
  CHECK(read_bytes("source,target,interaction\na,b,0.7\nb,c,0.2\n").edge_types.empty());
  CHECK_THROWS_WITH(
      read_bytes("u1,m1,2020-01-19T06:30\nu2,m1,2020-01-20T06:30\nu2,m2,2020-01-21T06:30\n"),
      says("`columns`"));

  const Folder folder;
  const Dataset sif = read_dataset(folder.write("net.sif", "a pp b c\nz\nb pd c\n"));
  CHECK(triples(sif) == "a pp b;a pp c;b pd c;");
  CHECK(sif.graph.size() == 4);
}

}  // namespace graphonet::test::sides_tests
