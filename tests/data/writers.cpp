#include <sys/resource.h>

#include <csignal>
#include <data/listing.hpp>
#include <graphonet/data/write_edge_list.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::writers_tests {

TEST_CASE("isolated nodes, loops, parallel edges and every bit of a weight survive saving") {
  const Folder folder;
  for (const Graph<float>& graph : {awkward_graph<float>(9, 20, 1), from_edges(3, {{0, 1}, {1, 0}}),
                                    from_edges(2, {}), Graph<float>()}) {
    write_edge_list(folder / "a.tsv", graph);
    write_matrix_market(folder / "a.mtx", graph);
    for (const char* const name : {"a.tsv", "a.mtx"}) {
      const Dataset data =
          read_dataset(folder / name, {.edges = {.duplicates = DuplicatePolicy::keep}});
      CHECK(detail::rows(data.graph) == detail::rows(graph));
      CHECK(data.notes.empty());
    }
  }
}

TEST_CASE("the writers' files are plain to other programs") {
  const Folder folder;
  const Graph graph = from_edges(3, {{0, 1, 0.1}});
  write_edge_list(folder / "a", graph);
  CHECK(contents(folder / "a") == "# graphonet nodes 3 from 0\n0\t1\t0.1\n");
  write_matrix_market(folder / "a", graph);
  CHECK(contents(folder / "a") ==
        "%%MatrixMarket matrix coordinate real general\n3 3 1\n1 2 0.1\n");
}

TEST_CASE("ids and their order survive saving") {
  const Folder folder;
  const Graph graph = from_edges(4, {{1, 0}, {2, 1, 0.5}, {0, 2}});
  for (const Ids& ids : {Ids::counting(4, 1), Ids::numbers({-3, 7, 20, 900}),
                         Ids::names({"target", "source", "#1", "alone"}),
                         Ids::names({"a, \"b\"", "1.0", "1,5", "x;y\tz"})}) {
    write_edge_list(folder / "a", graph, ids);
    const Dataset data = read_dataset(folder / "a");
    CHECK(listing(data.ids) == listing(ids));
    CHECK(dense(data.graph) == dense(graph));
  }
  CHECK_THROWS_WITH(write_edge_list(folder / "a", graph, Ids::counting(3)), says("3 ids for 4"));
  CHECK_THROWS_WITH(write_edge_list(folder / "a", graph, Ids::names({"a", "b", "c", "d\n"})),
                    says("spans lines"));
}

/// Makes every write past the first 1,000 bytes of a file fail, as on a full disk.
class SmallDisk {
 public:
  SmallDisk() {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit small{1000, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &small);
  }
  ~SmallDisk() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

TEST_CASE("a write that fails leaves the old file, and nothing else") {
  const Folder folder;
  const auto path = folder.write("a.npy", "old");
  // The smaller one fails only when the buffer is flushed.
  const Index rows = GENERATE(300, 100'000);
  const auto overflow = [&] {
    const SmallDisk disk;
    write_npy(path, Matrix<float>::Ones(rows, 1));
  };
  CHECK_THROWS_WITH(overflow(), says("a.npy: cannot write"));
  CHECK(contents(path) == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}) == 1);
  CHECK_THROWS_WITH(write_npy(folder / "no/a.npy", Matrix<float>()),
                    says("no/a.npy: cannot write"));
}

TEST_CASE("a write keeps a link and the file's permissions") {
  using std::filesystem::perms;
  const Folder folder;
  std::filesystem::permissions(folder.write("real", "old"), perms::owner_read | perms::owner_write);
  std::filesystem::create_symlink("real", folder / "link");
  detail::write_atomically(folder / "link", [&](detail::PendingFile& file) {
    file.write("new");
    CHECK(contents(folder / "real") == "old");
  });
  CHECK(contents(folder / "real") == "new");
  CHECK(std::filesystem::is_symlink(folder / "link"));
  CHECK(std::filesystem::status(folder / "real").permissions() ==
        (perms::owner_read | perms::owner_write));
}

}  // namespace graphonet::test::writers_tests
