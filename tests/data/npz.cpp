#include <data/listing.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>

namespace graphonet::test::npz_tests {

using Arrays = std::map<std::string, std::string>;

/// A file of NumPy's or SciPy's own: see write_fixtures.py.
std::filesystem::path saved(const std::string& name) {
  return fixture("fuzz/seeds/npz/" + name + ".npz");
}

Dataset<float> read(const Arrays& arrays) {
  return read_dataset(Folder().write_npz("a.npz", arrays));
}

TEST_CASE("NumPy's and SciPy's archives are read, but for arrays that are not needed") {
  for (const char* const name : {"stored", "deflated", "zip64", "scipy_csr", "scipy_csc",
                                 "scipy_coo", "scipy_bsr", "scipy_dia"}) {
    INFO(name);
    const Dataset data = read_dataset(saved(name));
    CHECK(listing(data) == "0>1:2 1>2:3 2>0:4 2>2:5");
    CHECK(data.graph.size() == 4);
    CHECK(data.notes.size() == (std::string_view(name) == "stored" ? 1U : 0U));  // 'unneeded'.
  }
  CHECK(listing(read_matrix(saved("scipy_csc"))) == "0 2 0 0; 0 0 3 0; 4 0 5 0; 0 0 0 0");
  CHECK(listing(read_matrix(saved("zip64"))) == "1 0; 0 1; 0 0; 0 0");
  CHECK(listing(read_matrix(Folder().write_npz("a", {{"arr_0", reals("2,", {1, 2})}}))) == "1; 2");
}

TEST_CASE("PyTorch Geometric's keys are read, with a split in each column of a mask") {
  const Dataset data = read({{"edge_index", integers("2, 2", {0, 0, 1, 2})},
                             {"x", reals("4, 1", {5, 6, 7, 8})},
                             {"y", integers("4,", {1, 0, -1, 1})},
                             {"train_mask", integers("4, 2", {1, 0, 1, 1, 0, 0, 0, 0})},
                             {"test_mask", integers("4, 2", {0, 1, 0, 0, 0, 0, 1, 0})}});
  CHECK(listing(data) == "0>1 0>2");
  CHECK(listing(data.features) == "5; 6; 7; 8");
  CHECK(data.labels.classes == Indices{1, 0, -1, 1});
  REQUIRE(data.splits.size() == 2);
  CHECK(data.splits[0].train == Indices{0, 1});
  CHECK(data.splits[0].test == Indices{3});
  CHECK(data.splits[1].train == Indices{1});
  CHECK(data.splits[1].validation.empty());
  CHECK(
      read({{"edge_index", integers("2, 0", {})}, {"num_nodes", integers("", {3})}}).graph.size() ==
      3);
}

TEST_CASE("the layout of edges listed once is undirected, with a split in each row") {
  const Dataset data = read({{"edges", integers("2, 2", {0, 1, 2, 2})},
                             {"node_features", reals("3, 1", {5, 6, 7})},
                             {"node_labels", reals("3,", {0.5, 1, 2})},
                             {"val_masks", integers("3, 3", {0, 1, 1, 0, 0, 0, 1, 0, 0})}});
  CHECK(listing(data) == "0>1 1>0 2>2");
  CHECK(listing(data.labels.targets) == "0.5; 1; 2");
  CHECK(data.splits.at(0).validation == Indices{1, 2});
}

Arrays compressed_rows() {
  return {{"adj_shape", integers("2,", {2, 2})},  {"adj_indptr", integers("3,", {0, 1, 1})},
          {"adj_indices", integers("1,", {1})},   {"adj_data", reals("1,", {3})},
          {"attr_shape", integers("2,", {2, 3})}, {"attr_indptr", integers("3,", {0, 0, 1})},
          {"attr_indices", integers("1,", {2})},  {"attr_data", reals("1,", {9})},
          {"labels", integers("2,", {2, 0})},     {"class_names", npy("|S1", "3,", "zyx")},
          {"node_names", npy("|S1", "2,", "pq")}};
}

TEST_CASE("the layout of compressed rows keeps its names, unless they are pickled") {
  Arrays arrays = compressed_rows();
  const Dataset data = read(arrays);
  CHECK(listing(data) == "p>q:3");
  CHECK(listing(data.features) == "0 0 0; 0 0 9");
  CHECK(data.labels.classes == Indices{2, 0});
  CHECK(data.labels.class_names == Strings{"z", "y", "x"});
  arrays["node_names"] = npy("|O", "2,", "pickle");
  CHECK(listing(read(arrays)) == "0>1:3");
  CHECK_THAT(notes(read(arrays)), says("'node_names'") && says("left out"));
}

TEST_CASE("sparse features can stay sparse, however many columns they have") {
  const Folder folder;
  Arrays arrays = compressed_rows();
  const auto read_sparse = [&] {
    return read_dataset(folder.write_npz("a.npz", arrays), {.keep_sparse = true});
  };
  CHECK(listing(Matrix<float>(read_sparse().sparse_features())) == "0 0 0; 0 0 9");
  arrays["attr_shape"] = integers("2,", {2, 9'000'000});
  const Dataset data = read_sparse();
  CHECK((data.features.cols() == 0 && data.feature_count() == 9'000'000));
  CHECK(data.kept_sparse.coeff(1, 2) == 9);
  arrays["attr_data"] = reals("1,", {1e300});
  CHECK_THROWS_WITH(read_sparse(), says("row 1, column 2"));
  arrays["attr_shape"] = integers("2,", {2, 2'000'000'000});
  CHECK_THROWS_WITH(read_sparse(), says("the limit"));
}

TEST_CASE("arrays that disagree are refused by key") {
  const auto with = [](const std::string& key, const std::string& bytes) {
    Arrays arrays = compressed_rows();
    arrays[key] = bytes;
    return read(arrays);
  };
  CHECK_THROWS_WITH(with("adj_indptr", integers("3,", {0, 5, 1})), says("a.npz: key 'adj_indptr'"));
  CHECK_THROWS_WITH(with("adj_indices", integers("1,", {2})), says("'adj_indices': entry 0 is 2"));
  CHECK_THROWS_WITH(with("adj_data", reals("0,", {})), says("'adj_data'"));
  CHECK_THROWS_WITH(with("adj_data", "rubbish"), says("key 'adj_data': it does not start"));
  CHECK_THROWS_WITH(with("attr_shape", integers("2,", {2, 2'000'000'000})), says("the limit"));
  CHECK_THROWS_WITH(with("labels", integers("3,", {0, 0, 0})), says("labels give 3 nodes"));
  CHECK_THROWS_WITH(with("labels", integers("2,", {0, 3})), says("3 classes are named"));
  CHECK_THROWS_WITH(with("train_mask", integers("2,", {0, 7})), says("'train_mask': entry 1 is 7"));
  CHECK_THROWS_WITH(read({{"A", reals("0,", {})}}), says("'edge_index'") && says("it holds 'A'"));
  const std::string pair = integers("2, 1", {0, 5});
  CHECK_THROWS_WITH(read({{"edge_index", pair}, {"x", reals("2,", {1, 2})}}), says("at least 6"));
  CHECK_THROWS_WITH(read({{"edge_index", pair}, {"edge_weight", reals("2,", {1, 2})}}),
                    says("2 weights for 1 edges"));
}

TEST_CASE("a damaged archive is refused") {
  std::string bytes = contents(saved("stored"));
  CHECK_THROWS_WITH(read_bytes(bytes.substr(0, bytes.size() - 30)), says("cut short"));
  std::string altered = bytes;
  altered[altered.find("\x93NUMPY") + 128] ^= 1;
  CHECK_THROWS_WITH(read_bytes(altered), says("key 'edge_index': it is damaged"));
  // The top byte of the size that the directory gives for the first array.
  bytes[bytes.find("PK\1\2") + 27] = 0x7f;
  CHECK_THROWS_WITH(read_bytes(bytes), says("more than the archive can hold"));
}

TEST_CASE("an archive may not decompress without bound") {
  const Index megabyte = 1 << 20;
  CHECK_NOTHROW(detail::require_plausible_expansion(1200 * megabyte, 3 * megabyte));
  CHECK_THROWS_WITH(detail::require_plausible_expansion(1024 * megabyte, megabyte),
                    says("the limit"));
}

}  // namespace graphonet::test::npz_tests
