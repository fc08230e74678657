#include <graphonet/core/random.hpp>
#include <graphonet/data/read.hpp>
#include <graphonet/data/xyz.hpp>
#include <limits>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>

namespace graphonet::test::xyz_tests {

using Frames = std::vector<Structure>;

Frames read_text(const std::string& bytes, const XyzKeys& keys = {}) {
  return read_xyz(Folder().write("a.xyz", bytes), keys);
}

Structure with_comment(const std::string& comment, const XyzKeys& keys = {}) {
  return read_text("1\n" + comment + "\nH 0 0 0\n", keys)[0];
}

std::string written(const Frames& frames) {
  const Folder folder;
  write_xyz(folder / "a.xyz", frames);
  return contents(folder / "a.xyz");
}

std::string kept(const Structure& frame) {
  std::string all;
  for (const auto& [name, value] : frame.info) {
    all += detail::text(name, '<', value, '>');
  }
  for (const auto& [name, type, width, cells] : frame.columns) {
    all += detail::text(name, ':', type, width);
    for (const std::string& cell : cells) {
      all += '<' + cell + '>';
    }
  }
  return all;
}

/// All the numbers, in the order of `rows` in compare_with_ase.py.
std::vector<double> table_of(const Frames& frames) {
  std::vector<double> table;
  const auto add = [&](auto... values) { (table.push_back(static_cast<double>(values)), ...); };
  const auto add_row = [&](const auto& m, Index row) { add(m(row, 0), m(row, 1), m(row, 2)); };
  for (std::size_t k = 0; k < frames.size(); ++k) {
    const Structure& s = frames[k];
    const bool has_forces = s.forces.rows() > 0;
    for (Index atom = 0; atom < s.size(); ++atom) {
      add(s.species[atom]);
      add_row(s.positions, atom);
      has_forces ? add_row(s.forces, atom) : add(0, 0, 0);
      add(k, s.energy.has_value(), has_forces, s.stress.has_value());
      add(s.cell.periodic[0], s.cell.periodic[1], s.cell.periodic[2], s.energy.value_or(0));
      for (const Eigen::Matrix3d& m : {s.cell.vectors, s.stress.value_or(Cell{}.vectors)}) {
        add_row(m, 0);
        add_row(m, 1);
        add_row(m, 2);
      }
    }
  }
  return table;
}

TEST_CASE("the elements have their symbols and masses") {
  for (Index number = 1; number <= 118; ++number) {
    REQUIRE(atomic_number(element_symbol(number)) == number);
  }
  CHECK(atomic_number("sI") == 14);
  CHECK(element_symbol(118) == "Og");
  CHECK(atomic_mass(6) == 12.011);
  CHECK_THROWS_WITH(atomic_number("Xx"), says("'Xx'"));
  CHECK_THROWS_WITH(element_symbol(0), says("1 to 118"));
  CHECK_THROWS_WITH(atomic_mass(119), says("119"));
}

TEST_CASE("XYZ files are read as ASE reads them, and lose nothing when written again") {
  const std::string name = GENERATE("plain", "shuffled", "braces", "written");
  CAPTURE(name);
  const Frames frames = read_xyz(fixture("data/xyz/" + name + ".xyz"));
  const Matrix<double> ase = read_matrix<double>(fixture("data/xyz/" + name + ".npy"));
  CHECK(table_of(frames) == std::vector(ase.data(), ase.data() + ase.size()));
  const Frames again = read_text(written(frames));
  CHECK(table_of(again) == table_of(frames));
  CHECK(kept(again[0]) == kept(frames[0]));
}

TEST_CASE("the other keys and columns of an XYZ file are kept as text") {
  CHECK(kept(read_xyz(fixture("data/xyz/shuffled.xyz"))[0]) ==
        "note<a \"b\" energy=9>relaxed<T>free_energy<-1.25>fixed:L1<T><F>site:S1<top><hollow>");
  CHECK(kept(with_comment("it's the lowest energy")) == "comment<it's the lowest energy>");
  CHECK(kept(with_comment("=== step 1 ===")) == "comment<=== step 1 ===>");
  CHECK(kept(with_comment(R"(a= b=x=y c=[[1],[2]] d=C:\\e)")) == R"(a<>b<x=y>c<[[1],[2]]>d<C:\e>)");
  CHECK(kept(with_comment("lattice constant a=5")) == "lattice<T>constant<T>a<5>");
  const std::string both = "1\nProperties=species:S:1:Z:I:1:pos:R:3\n";
  CHECK(kept(read_text(both + "C 6 0 0 0")[0]).empty());
  CHECK(kept(read_text(both + "CA 6 0 0 0")[0]) == "species:S1<CA>");
}

TEST_CASE("an XYZ file may be saved in many ways") {
  const std::string plain = "1\nenergy=-0.5\nO 1 2 3\n1\n\nH 0 0 0\n";
  const std::vector<double> expected = table_of(read_text(plain));
  for (const char* const bytes : {"\xef\xbb\xbf 1\r\nenergy=-0.5\r\nO 1 2 3\r\n1\r\n\r\nH 0 0 0",
                                  "\n1\t\rEnergy\t=\t-5D-1\r\tO\t1\t2\t3 \r\r \r1\r\rH 0 0 0\r\r",
                                  "1\ndft_energy=\"-.5\"\n8 0.1d1 2. 3\n1\n\n1 0 0 0\n"}) {
    CHECK(table_of(read_text(bytes)) == expected);
  }
#ifdef GRAPHONET_ZLIB
  CHECK(table_of(read_xyz(fixture("data/xyz/plain.xyz.gz"))) ==
        table_of(read_xyz(fixture("data/xyz/plain.xyz"))));
#endif
  CHECK(read_text(written({Structure{}}))[0].size() == 0);
}

TEST_CASE("a matrix in an XYZ file may be flat, nested or in Voigt's order") {
  const Eigen::Matrix3d rows{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  CHECK(with_comment("lattice=[[1,2,3], [4,5,6], [7,8,9]]").cell.vectors == rows);
  CHECK(with_comment("stress=\"1 4 7 2 5 8 3 6 9\"").stress == rows);
  CHECK(with_comment("REF_stress=\"_JSON [[1,2,3], [4,5,6], [7,8,9]]\"").stress == rows);
  CHECK(with_comment("stress=\"1 2 3 4 5 6\"").stress ==
        Eigen::Matrix3d{{1, 6, 5}, {6, 2, 4}, {5, 4, 3}});
}

TEST_CASE("a quantity in an XYZ file is found by its name, unless that is ambiguous") {
  CHECK(with_comment("REF_energy=1 REF_free_energy=2 has_energy=T").energy == 1);
  CHECK(with_comment("REF_free_energy=2 energy=1").energy == 1);
  CHECK(with_comment("free_energy=2").energy == 2);
  CHECK(with_comment("REF_energy=1 free_energy=2 kinetic_energy=3").energy == 1);
  CHECK_FALSE(with_comment("formation_energy=2").energy);
  CHECK(!with_comment("energy_weight=2 synergy=1").energy);
  CHECK(!with_comment("max_stress=2").stress);
  CHECK_THROWS_WITH(with_comment("energy=1 REF_energy=2"),
                    says("'energy', 'REF_energy'") && says("choose"));
  CHECK_THROWS_WITH(with_comment("a=1 b=2", {.energy = "E"}), says("no 'E'") && says("'a', 'b'"));

  const std::string two =
      "1\nProperties=species:S:1:pos:R:3:force:R:3:dft_forces:R:3\nH 0 0 0 1 1 1 2 2 2\n";
  CHECK_THROWS_WITH(read_text(two), says("'force', 'dft_forces'") && says("with `forces`"));
  CHECK(read_text(two, {.forces = "dft_forces"})[0].forces(0, 0) == 2);
}

TEST_CASE("no key or column of an XYZ file is written twice") {
  const Frames frames = read_text(
      "1\nProperties=species:S:1:pos:R:3:forces:R:3:F:R:3 a=\"\" energy=1 E=2\nH 0 0 0 1 1 1 2 2 2",
      {.energy = "E", .forces = "F"});
  CHECK(written(frames) ==
        "1\nProperties=species:S:1:pos:R:3:forces:R:3:forces_2:R:3 energy=2 pbc=\"F F F\" "
        "energy_2=1 a=\"\"\nH 0 0 0 2 2 2 1 1 1\n");
}

TEST_CASE("numbers and text come back exactly from an XYZ file") {
  Random random(Key{1});
  const Structure frame{.species = {1, 79},
                        .positions = random.normal_matrix<double>(2, 3),
                        .cell = {random.normal_matrix<double>(3, 3), {false, true, false}},
                        .energy = 5e-324,
                        .forces = 1e300 * random.normal_matrix<double>(2, 3),
                        .stress = random.normal_matrix<double>(3, 3),
                        .info = {{"a = b", " it's [\"\\"}, {"c", ""}, {"d", ""}}};
  const Frames again = read_text(written({frame}));
  CHECK(table_of(again) == table_of({frame}));
  CHECK(kept(again[0]) == kept(frame));
}

TEST_CASE("a damaged XYZ file is refused with its frame and line") {
  for (const auto& [rest, cause] : std::vector<std::pair<std::string, std::string>>{
           {"2\n\nH 0 0 0\n", "line 4: the frame is cut short"},
           {"1", "line 4: the frame is cut short"},
           {"9000000000000000000\n\n", "line 4: the frame is cut short"},
           {"2\n\nH 0 0 0\n1\n\nH 0 0 0\n", "line 7: an atom needs 4 columns"},
           {"-1\n\n", "line 4: a frame starts with its number of atoms"},
           {"H 0 0 1\n", "line 4: a frame starts with its number of atoms"},
           {"1\n\nH 0 0 0 1\n", "line 6: an atom needs 4 columns"},
           {"1\n\nQq 0 0 0\n", "line 6: there is no element with the symbol 'Qq'"},
           {"1\n\n0 0 0 0\n", "line 6: there is no element with the atomic number 0"},
           {"1\n\nH 0 nan 0\n", "line 6: 'nan' in 'pos' is not a finite number"},
           {"0\nenergy=1e999\n", "line 5: '1e999' in 'energy'"},
           {"0\nenergy=-1,5\n", "line 5: 'energy' has 2 numbers, not 1"},
           {"0\nenergy=1 energy=2\n", "line 5: the key 'energy' is given twice"},
           {"0\npbc=T PBC=F,F,F\n", "line 5: the key 'PBC' is given twice"},
           {"0\nLattice=\"1 2 3\"\n", "line 5: 'Lattice' has 3 numbers, not 9"},
           {"0\nLattice=\"1 2 3\n", "line 5: the value of 'Lattice' lacks its closing \""},
           {"0\npbc=\"T T\"\n", "line 5: 'pbc' is 'T T'"},
           {"0\nProperties=species:S:1:pos:X:3\n", "line 5: in Properties, 'pos' must"},
           {"0\nProperties=Z:I:1:pos:R:3:Z:I:1\n", "line 5: Properties names 'Z' twice"},
           {"0\nProperties=pos:R:3\n", "line 5: Properties has no column 'species'"},
           {"0\nProperties=Z:I:1:pos:R:2\n", "line 5: the column 'pos' is 2 wide, not 3"}}) {
    CHECK_THROWS_WITH(read_text("1\n\nH 0 0 0\n" + rest), says("a.xyz: frame 2, " + cause));
  }
  CHECK_THROWS_WITH(read_text("\n"), says("no frame"));
}

TEST_CASE("a structure that XYZ cannot hold leaves the old file as it was") {
  const Folder folder;
  const std::filesystem::path path = folder.write("a.xyz", "old");
  const auto check = [&](const std::string& cause, void (*spoil)(Structure&)) {
    Frames frames(2, with_comment(""));
    spoil(frames[1]);
    CHECK_THROWS_WITH(write_xyz(path, frames), says("frame 2") && says(cause));
    CHECK(contents(path) == "old");
  };
  check("positions are 1 x 3, not 2 x 3", [](Structure& s) { s.species.push_back(1); });
  check("forces are 2 x 3", [](Structure& s) { s.forces.setZero(2, 3); });
  check("atomic number 0", [](Structure& s) { s.species[0] = 0; });
  check("not finite", [](Structure& s) { s.energy = std::numeric_limits<double>::infinity(); });
  check("spans lines", [](Structure& s) { s.info = {{"a", "b\nc"}}; });
  check("0 cells", [](Structure& s) { s.columns = {{"a"}}; });
  check("holds a blank", [](Structure& s) { s.columns = {{"a", 'S', 1, {"b c"}}}; });
}

TEST_CASE("the published structures are read, and written again exactly", "[.data]") {
  for (const auto& [name, count, atoms, energy] :
       {std::tuple{"aspirin_train.xyz", 1000, 21, -17617.701548},
        {"aspirin_test.xyz", 1000, 21, -17617.921786},
        {"Si_train.xyz", 214, 63, -295.497530},
        {"Si_test.xyz", 25, 63, -297.627739}}) {
    const Frames frames = read_xyz(data_file(name));
    REQUIRE(std::ssize(frames) == count);
    CHECK(frames[0].forces.rows() == atoms);
    CHECK(frames[0].energy == energy);
    CHECK(frames[0].cell.is_periodic() == (atoms == 63));
    CHECK((table_of(read_text(written(frames))) == table_of(frames)));
  }
}

}  // namespace graphonet::test::xyz_tests
