#include <data/listing.hpp>
#include <graphonet/data/encode_features.hpp>
#include <graphonet/io/model_file.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>

// Tables of nodes: which column is what, and how categories and gaps become features.
namespace graphonet::test::columns_tests {

constexpr const char* ring = "0,1\n1,2\n2,0\n";

std::string table(const std::string& name) { return contents(fixture("data/cases/" + name)); }

TEST_CASE("a doubtful label is asked for, and any column can be named") {
  for (const char* const name : {"xy_nodes.csv", "gephi_nodes.csv", "name_target.csv"}) {
    CHECK_THROWS_WITH(read_bytes(ring, "", table(name)), says("which column is the label?"));
  }
  CHECK_THROWS_WITH(read_bytes(ring, "", "Id,Label,group\n0,0,1\n1,1,1\n2,2,0\n"),
                    says("which column"));
  CHECK(read_bytes(ring, "", table("name_target.csv"), {.label_heading = "ml_target"})
            .labels.classes == Indices{0, 1, 0});
  const Dataset musae =
      read_bytes(ring, table("musae_target.csv"), "",
                 {.feature_table = {.id_heading = "new_id"}, .label_heading = "mature"});
  CHECK(musae.labels.classes == Indices{1, 0, 0});
  CHECK(listing(musae.features) == "20 60; 30 70; 10 50");
  CHECK(listing(read_bytes(ring, table("musae_target.csv"), "",
                           {.feature_table = {.headings = {"VIEWS"}}})
                    .features) == "60; 70; 50");
  CHECK_THROWS_WITH(
      read_bytes(ring, table("xy_nodes.csv"), "", {.feature_table = {.id_heading = "key"}}),
      says("'key'") && says("it has 'id', 'x'"));
}

TEST_CASE("one line says what was taken for what") {
  const std::string nodes = "age,customer,name2,churn\n30,b,1,0\n40,a,2,1\n";
  CHECK_THAT(
      notes(read_bytes("a b\n", nodes, nodes)),
      says("ids: column 'customer'; features: columns 'age', 'name2'; label: column 'churn'"));
}

TEST_CASE(
    "unknown is no class, many numbered classes are no quantity, and a cell may list features") {
  const Dataset some = read_bytes(table("five.csv"), "", table("unknown_labels5.csv"));
  CHECK(some.labels.classes == Indices{-1, 0, 1, -1, -1});
  CHECK_THAT(notes(some), says("'unknown'"));
  CHECK(read_bytes(table("ring120.csv"), "", table("classes21.txt")).labels.class_names.size() ==
        21);
  const std::string listed = table("geom_nodes.txt");
  CHECK(listing(read_bytes(ring, listed, listed).features) == "0 1 1; 1 0 0; 0 0 1");
  CHECK_THROWS_WITH(read_bytes("0 1\n", "id\tf\n0\t1,2,3\n1\t1,2,3,4\n"),
                    says("line 3") && says("3 numbers"));
}

TEST_CASE("gaps and categories are learnt from the training rows, and found again by name") {
  const char* const path = "a b\nb c\nc d\n";
  Dataset data = read_bytes(
      path, "id,age,r\xe9gion,size\na,30,North,1\nb,,south,2\nc,50,NORTH,3\nd,900,west,\n", "",
      {.keep_raw_columns = true});
  encode_features(data, Indices{0, 1, 2});
  CHECK(listing(data.features) == "30 1 0 1; 40 0 1 2; 50 1 0 3; 900 0 0 2");
  CHECK_THAT(notes(data), says("filled with 40") && says("'north', 'south'") && says("'west'"));
  Dataset twice = data;
  CHECK_THROWS_WITH(encode_features(twice, Indices{0, 1, 2}), says("encoded"));

  const Folder folder;
  const Model model = Model(4).add(Linear{.width = 2});
  save_model(folder / "m", model, model.initialize(Key{1}),
             {.feature_columns = data.feature_columns,
              .class_names = {"no", "s\xed"},
              .id_heading = "cl\xe9",
              .edge_headings = {"de", "\xe0"}});
  const ModelUsage usage = load_model(folder / "m").usage;
  CHECK(usage.feature_columns == data.feature_columns);
  CHECK(usage.class_names == Strings{"no", "s\xed"});
  CHECK((usage.id_heading == "cl\xe9" && usage.edge_headings == Strings{"de", "\xe0"}));

  const DatasetOptions as_trained{.feature_columns = usage.feature_columns, .sort_ids = true};
  const Dataset later = read_bytes(
      "b a\n", "Size;extra;r\xe9gion;AGE;id\n7;x;east;NA;b\n8;y;South;20,5;a\n", "", as_trained);
  CHECK(listing(later.features) == "20.5 0 1 8; 40 0 0 7");
  CHECK_THAT(notes(later), says("'east'") && says("unseen"));
  CHECK_THROWS_WITH(read_bytes("a b\n", "id,age,size\na,1,2\nb,3,4\n", "", as_trained),
                    says("no column headed 'r\xe9gion'"));
  CHECK_THROWS_WITH(
      read_bytes("a b\n", "id,age,r\xe9gion,size\na,old,x,2\nb,old,x,4\n", "", as_trained),
      says("'old' is not a number"));
}

TEST_CASE("a column that may be damaged numbers is not made categories unasked") {
  for (const char* const nodes : {"id,f\n0,1\n1,2\n2,x\n", "id,f\n0,$1\n1,$2\n2,$2\n"}) {
    CHECK_THROWS_WITH(read_bytes(ring, nodes, "", {.keep_raw_columns = true}),
                      says("column 'f'") && says("`category_headings`"));
    CHECK(read_bytes(ring, nodes, "",
                     {.feature_table = {.category_headings = {"f"}}, .keep_raw_columns = true})
              .feature_columns[0]
              .is_text);
    CHECK(read_bytes(ring, nodes, "", {.feature_table = {.ignored_headings = {"f"}}})
              .features.cols() == 0);
  }
}

TEST_CASE("the features of edges go by name too") {
  Dataset data = read_bytes("source,target,km,road\n0,1,2,dirt\n1,2,,tar\n2,0,4,tar\n",
                            {.keep_edge_features = true, .keep_raw_columns = true});
  encode_edge_features(data, Indices{0, 1, 2});
  CHECK(listing(data.edge_features) == "2 1 0; 3 0 1; 4 0 1");
  CHECK(listing(read_bytes(
                    "road,target,source,km\ntar,1,0,9\n",
                    {.keep_edge_features = true, .edge_feature_columns = data.edge_feature_columns})
                    .edge_features) == "9 0 1");
}

}  // namespace graphonet::test::columns_tests
