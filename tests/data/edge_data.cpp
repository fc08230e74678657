#include <graphonet/data/read.hpp>
#include <support/catch.hpp>
#include <support/files.hpp>

namespace graphonet::test::edge_data_tests {

using Numbers = std::vector<Index>;

Dataset<float> from_text(std::string_view text, const DatasetOptions& options) {
  return read_dataset(Folder().write("edges.csv", text), options);
}

TEST_CASE("an edge list's further columns are features, in the order of its rows") {
  const DatasetOptions keep{.keep_edge_features = true};
  const Dataset named = from_text(
      "id,length,Target,Source,road,weight\n0,7,a,b,main,2\n1,8,c,a,side,3\n2,9,a,b,main,4\n",
      keep);
  CHECK(named.edge_features == Matrix<float>{{7, 2}, {8, 3}, {9, 4}});
  CHECK(named.graph.entries() == 3);
  CHECK(named.ids[edge_list(named.graph)[1].target] == "c");
  CHECK(edge_list(named.graph)[2].weight == 4);
  CHECK(from_text("5 1 0.5 2 3\n1 2 0.25 4 5\n", keep).edge_features ==
        Matrix<float>{{0.5, 2, 3}, {0.25, 4, 5}});
  CHECK(from_text("5 1 0.5\n", {}).edge_features.cols() == 0);
  CHECK_THROWS_WITH(from_text("from,to,a,b\n0,1,2,3\n1,2,,3\n2,3,4,5\n", keep),
                    says("edges.csv: line 3, column 'a'"));
  CHECK_THROWS_WITH(from_text("id,a,b,c\n0,1,2,3\n", keep), says("which columns hold the ids"));
}

TEST_CASE("edges take their labels from a heading, the last column, another file or an archive") {
  const std::string text = "source,target,kind,length\n0,1,rail,5.5\n1,2,,6.5\n2,0,bus,7.5\n";
  const Dataset headed = from_text(text, {.label_heading = "kind", .label_domain = std::nullopt});
  CHECK(headed.label_domain == DomainKind::edges);
  CHECK(headed.labels.classes == Numbers{1, -1, 0});
  CHECK(headed.edge_features == Matrix<float>{{5.5}, {6.5}, {7.5}});
  CHECK(from_text(text, {.label_domain = DomainKind::edges}).labels.targets ==
        headed.edge_features);

  const Folder folder;
  const auto nodes = folder.write("nodes.csv", "id,kind,x\n0,a,1\n1,b,2\n2,a,3\n");
  CHECK(from_text(text, {.features = nodes, .label_heading = "kind", .label_domain = std::nullopt})
            .label_domain == DomainKind::nodes);
  const auto from_file = [&](std::string_view labels) {
    return from_text(text,
                     {.labels = folder.write("y", labels), .label_domain = DomainKind::edges});
  };
  CHECK(from_file("1\n1\n0\n").labels.classes == Numbers{1, 1, 0});
  CHECK(from_text("from,to,label\n0,1,1\n1,2,1\n2,0,0\n",
                  {.labels = folder / "y", .label_domain = DomainKind::edges})
            .edge_features.cols() == 0);
  CHECK_THROWS_WITH(from_file("1\n0\n"), says("2 rows for 3 edges"));
  CHECK_THROWS_WITH(from_file(text), says("by position"));

  for (const char* const key : {"y", "edge_label"}) {
    const Dataset archived = read_dataset(
        folder.write_npz("g.npz", {{"edge_index", integers("2, 3", {0, 1, 0, 1, 0, 1})},
                                   {key, integers("3,", {0, 1, 1})},
                                   {"train_mask", integers("3,", {1, 0, 1})}}),
        {.label_domain = std::nullopt});
    CHECK(archived.label_domain == DomainKind::edges);
    CHECK(archived.labels.classes == Numbers{0, 1, 1});
    CHECK(archived.splits.at(0).train == Numbers{0, 2});
  }
}

}  // namespace graphonet::test::edge_data_tests
