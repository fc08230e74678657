#include <data/listing.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>

namespace graphonet::test::npy_tests {

/// A file of NumPy's own: see write_fixtures.py.
std::filesystem::path saved(const std::string& name) {
  return fixture("fuzz/seeds/npy/" + name + ".npy");
}

Matrix<float> read(std::string_view bytes) { return read_matrix(Folder().write("a.npy", bytes)); }

TEST_CASE("NumPy's arrays are read in every version, order and type") {
  for (const char* const name : {"float64_version1", "float32_version2_big_endian",
                                 "float16_version3_fortran", "int16_big_endian_fortran", "uint8"}) {
    INFO(name);
    CHECK(listing(read_matrix(saved(name))) == "1 0 3; 0 5 6");
  }
  CHECK(listing(read_matrix(saved("bool"))) == "1 0 1; 0 1 1");
  CHECK(listing(read(npy("|i1", "2L,", "\xff\x02"))) == "-1; 2");
  CHECK(listing(read(npy(">u4", "", std::string("\0\0\1\2", 4)))) == "258");
  CHECK(read_bytes("0 1\n", "", contents(saved("text"))).labels.class_names ==
        Strings{"größer", "猫"});
}

TEST_CASE("an array is a graph by its shape") {
  CHECK(listing(read_dataset(saved("adjacency"))) == "0>1:2 1>2:3 2>0:4 2>2:5");
  CHECK(listing(read_bytes(integers("2, 3", {0, 1, 2, 1, 2, 4}))) == "0>1 1>2 2>4");
  CHECK(listing(read_bytes(integers("3, 2", {0, 1, 1, 2, 2, 4}))) == "0>1 1>2 2>4");
  CHECK(listing(read_bytes(reals("1, 3", {0, 1, 0.5}))) == "0>1:0.5");
  CHECK_THROWS_WITH(read_bytes(integers("2, 2", {0, 1, 1, 0})), says("may be two edges"));
  CHECK_THROWS_WITH(read_bytes(integers("1, 2", {0, -1})), says("(0 -> -1) is out of range"));
  CHECK_THROWS_WITH(read_bytes(integers("1, 2", {0, 2'000'000'000})), says("the limit"));
  CHECK_THROWS_WITH(read_bytes(reals("1, 2", {0, 0.5})), says("whole number"));
  CHECK_THROWS_WITH(read_bytes(integers("1,", {0})), says("shape is (1)"));
}

TEST_CASE("a damaged or unreadable array is refused") {
  CHECK_THROWS_WITH(read_matrix(saved("objects")), says("objects.npy: ") && says("Python objects"));
  CHECK_THROWS_WITH(read_matrix(saved("text")), says("text, not numbers"));
  CHECK_THROWS_WITH(read(npy("<c8", "0,", "")), says("'<c8'"));
  CHECK_THROWS_WITH(read(reals("1, 1, 1", {1})), says("one or two dimensions"));
  CHECK_THROWS_WITH(read(reals("1000000000,", {1})), says("needs 8000000000 bytes of data, but 8"));
  CHECK_THROWS_WITH(read(reals("4294967296, 4294967296", {})), says("the limit"));
  CHECK_THROWS_WITH(read(reals("-1,", {})), says("shape is damaged"));
  CHECK_THROWS_WITH(read("\x93NUMPY\4 ......"), says("version 4"));
  CHECK_THROWS_WITH(read("\x93NUMPY\2 \xff\xff\xff\xff"), says("the limit"));
  const std::string whole = contents(saved("uint8"));
  for (std::size_t length = 0; length < whole.size(); length += 7) {
    CHECK_THROWS_AS(read(whole.substr(0, length)), Error);
  }
}

TEST_CASE("a written array has NumPy's bytes") {
  const Folder folder;
  const Eigen::MatrixXd column_major{{1, 0, 3}, {0, 5, 6}};
  write_npy(folder / "a.npy", column_major);
  CHECK(contents(folder / "a.npy") == contents(saved("float64_version1")));
  write_npy(folder / "a.npy", column_major.cast<std::int64_t>().row(1));
  CHECK(listing(read_matrix(folder / "a.npy")) == "0 5 6");
  write_npy(folder / "a.npy", Matrix<float>(0, 4));
  CHECK(read_matrix(folder / "a.npy").cols() == 4);
}

}  // namespace graphonet::test::npy_tests
