#include <graphonet/data/ratings.hpp>
#include <graphonet/data/read.hpp>
#include <graphonet/graph/components.hpp>
#include <set>
#include <support/catch.hpp>
#include <support/data.hpp>

namespace graphonet::test::real_data_tests {

TEST_CASE("the published graphs have their published counts", "[.data]") {
  struct Counts {
    const char* file;
    Index nodes, entries, features, classes, splits;
  };
  for (const Counts& counts : {Counts{"tolokers.npz", 11'758, 2 * 519'000, 10, 2, 10},
                               {"cora.npz", 2'708, 10'556, 1'433, 7, 1},
                               {"citeseer.npz", 3'327, 9'104, 3'703, 6, 1},
                               {"pubmed_structure.npz", 19'717, 88'648, 0, 3, 1},
                               {"cora_csr.npz", 2'708, 5'429, 1'433, 7, 0},
                               {"cora-linqs/cora.cites", 2'708, 5'429, 1'433, 7, 0},
                               {"CA-GrQc.txt", 5'242, 28'980, 0, 0, 0},
                               {"chesapeake.mtx", 39, 340, 0, 0, 0}}) {
    INFO(counts.file);
    const Dataset data = read_dataset(data_file(counts.file));
    CHECK(data.graph.size() == counts.nodes);
    CHECK(data.graph.entries() == counts.entries);
    CHECK(data.ids.size() == counts.nodes);
    CHECK(data.features.rows() == counts.nodes);
    CHECK(data.features.cols() == counts.features);
    CHECK(std::ssize(data.labels.class_names) == counts.classes);
    CHECK(std::ssize(data.splits) == counts.splits);
    // Its key `edges` lists each edge once, which a note says.
    CHECK(data.notes.size() == (std::string_view(counts.file) == "tolokers.npz" ? 1U : 0U));
  }
}

TEST_CASE("the published graphs have their components and splits", "[.data]") {
  CHECK(connected_components(read_dataset(data_file("CA-GrQc.txt")).graph).sizes.size() == 355);
  CHECK(
      connected_components(read_dataset(data_file("cora-linqs/cora.content")).graph).sizes.size() ==
      78);
  const DataSplit split = read_dataset(data_file("cora.npz")).splits.at(0);
  CHECK(split.train.size() == 140);
  CHECK(split.validation.size() == 500);
  CHECK(split.test.size() == 1000);
}

TEST_CASE("Cora as text and as an archive are one data set", "[.data]") {
  const Dataset text = read_dataset(data_file("cora-linqs/cora.cites"));
  const Dataset archive = read_dataset(data_file("cora_csr.npz"));
  const auto citations = [](const Dataset<float>& data, bool reversed) {
    std::set<std::pair<std::string, std::string>> pairs;
    for (const Edge& edge : to_edges(data.graph)) {
      pairs.emplace(data.ids[reversed ? edge.target : edge.source],
                    data.ids[reversed ? edge.source : edge.target]);
    }
    return pairs;
  };
  // The archive points from the cited paper to the citing one, against LINQS's own description.
  CHECK((citations(text, false) == citations(archive, true)));
  CHECK(archive.sparse_features().nonZeros() == 49'216);
  Index agreeing = 0;
  for (Index node = 0; node < text.ids.size(); ++node) {
    const Index other = archive.ids.find(text.ids[node]).value();
    agreeing += text.features.row(node) == archive.features.row(other) &&
                text.labels.class_names[text.labels.classes[node]] ==
                    archive.labels.class_names[archive.labels.classes[other]];
  }
  CHECK(agreeing == 2'708);
}

TEST_CASE("MovieLens has its published counts", "[.data]") {
  const Ratings ratings = read_ratings(data_file("ml-100k/u.data"));
  CHECK(ratings.entries.size() == 100'000);
  CHECK(ratings.users.size() == 943);
  CHECK(ratings.items.size() == 1'682);
  CHECK(ratings.entries[0] == Rating{195, 241, 3});
  CHECK(ratings.notes.empty());
}

}  // namespace graphonet::test::real_data_tests
