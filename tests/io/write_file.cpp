#include <graphonet/io/write_file.hpp>
#include <support/catch.hpp>
#include <support/files.hpp>

namespace graphonet::test::write_file_tests {

TEST_CASE("A file is replaced whole, or the error names it") {
  const Folder folder;
  const auto path = folder.write("notes", "a longer, older text");
  write_file_atomically(path, "new");
  CHECK(contents(path) == "new");
  CHECK_THROWS_WITH(write_file_atomically(folder / "missing/notes", ""), says("missing/notes"));
}

}  // namespace graphonet::test::write_file_tests
