#include <unistd.h>

#include <support/catch.hpp>
#include <support/files.hpp>
#include <support/paths.hpp>

namespace graphonet::test::paths_tests {

using namespace examples;
namespace fs = std::filesystem;

TEST_CASE("a file to write is no folder, and lies in one") {
  const Folder folder;
  const auto check = [&](const fs::path& name) {
    require_writable_file({"--save", folder / name});
  };
  check("new");
  CHECK(fs::is_empty(folder / "."));
  check(folder.write("old", "kept"));
  CHECK(contents(folder / "old") == "kept");
  CHECK_THROWS_WITH(check("."), says("--save") && says("is a folder"));
  CHECK_THROWS_WITH(check("new/"), says("is a folder"));
  CHECK_THROWS_WITH(check("missing/new"), says("no folder"));
  CHECK_THROWS_WITH(check("old/new"), says("no folder"));
  CHECK_THROWS_WITH(check(std::string(5000, 'x')), says("cannot write"));
  CHECK_THROWS_WITH(make_writable_folder({"--out", folder / "old"}), says("--out"));
}

TEST_CASE("a read-only file or folder is refused") {
  const OrdinaryUser user;
  if (::geteuid() == 0) {
    WARN("there is no user but root");
    return;
  }
  const Folder folder;
  fs::permissions(folder.write("locked", ""), fs::perms::owner_read);
  fs::create_directory(folder / "shut");
  const fs::path inside = folder.write("shut/old", "");
  fs::permissions(folder / "shut", fs::perms::owner_read | fs::perms::owner_exec);
  for (const fs::path& path : {folder / "locked", folder / "shut/new", inside}) {
    CHECK_THROWS_WITH(require_writable_file({"--save", path}), says("Permission denied"));
  }
  CHECK_THROWS_WITH(make_writable_folder({"--out", folder / "shut"}), says("Permission denied"));
  fs::permissions(folder / "shut", fs::perms::owner_all);
}

TEST_CASE("a file in use is known under any name") {
  const Folder folder;
  std::vector<NamedPath> in_use = files_read_for({"--graph", folder.write("cora.cites", "")});
  in_use.push_back({"--checkpoint", folder / "run"});
  fs::create_symlink(folder / "cora.cites", folder / "soft");
  fs::create_hard_link(folder / "cora.cites", folder / "hard");
  for (const char* name : {"./cora.cites", "soft", "hard", "cora.content"}) {
    CHECK_THROWS_WITH(require_distinct({"--save", folder / name}, in_use), says("--graph"));
  }
  CHECK_THROWS_WITH(require_distinct({"--save", folder / "./run"}, in_use), says("--checkpoint"));
  CHECK_NOTHROW(require_distinct({"--save", folder / "model"}, in_use));
}

TEST_CASE("nothing is written into a folder that is read") {
  const Folder folder;
  const std::vector<NamedPath> in_use =
      files_read_for({"--graph", folder.write("set/raw/edge.csv", "").parent_path()});
  folder.write("set/split/scaffold/test.csv", "");
  for (const char* name : {"set/raw/edge.csv", "set/raw/new.csv", "set/split/scaffold/test.csv"}) {
    CHECK_THROWS_WITH(require_distinct({"--output", folder / name}, in_use),
                      says("folder that --graph reads"));
  }
  CHECK_NOTHROW(require_distinct({"--output", folder / "set/raw.csv"}, in_use));
}

}  // namespace graphonet::test::paths_tests
