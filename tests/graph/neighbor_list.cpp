#include <Eigen/LU>
#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/graph/neighbor_list.hpp>
#include <limits>
#include <support/catch.hpp>
#include <tuple>
#include <vector>

namespace graphonet::test::neighbor_list_tests {

using Pair = std::tuple<Index, Index, double, double, double>;  // Target, source and vector.

Cell cube(double side) { return {side * Eigen::Matrix3d::Identity(), {true, true, true}}; }

/// Triclinic, and as often left-handed as not.
Cell random_cell(Random& random, double side, int axes) {
  Cell cell{Eigen::Matrix3d::Identity(), {(axes & 1) != 0, (axes & 2) != 0, (axes & 4) != 0}};
  for (double& entry : cell.vectors.reshaped()) {
    entry = side * (entry + random.uniform(-0.25, 0.25));
  }
  cell.vectors.row(1) *= random.below(2) == 0 ? 1 : -1;
  return cell;
}

Matrix<double> atoms_in(const Cell& cell, Index count, Random& random) {
  Matrix<double> fractions(count, 3);
  for (double& fraction : fractions.reshaped()) {
    fraction = random.uniform();
  }
  return fractions * cell.vectors;
}

/// Tries every image of every atom that could be near, for atoms within a cell of each other.
std::vector<Pair> brute_force(const Matrix<double>& positions, const Cell& cell, double cutoff) {
  const Eigen::Vector3d reach = cutoff * cell.vectors.inverse().colwise().norm();
  const auto most = [&](Index d) { return cell.periodic[d] ? static_cast<int>(reach[d]) + 2 : 0; };
  std::vector<Pair> pairs;
  const auto try_image = [&](const Eigen::RowVector3d& image) {
    const Eigen::RowVector3d shift = image * cell.vectors;
    const double* const s = shift.data();
    const double* const p = positions.data();
    for (Index i = 0; i < positions.rows(); ++i) {
      for (Index j = 0; j < positions.rows(); ++j) {
        const auto along = [&](Index d) { return p[3 * j + d] + s[d] - p[3 * i + d]; };
        const double distance = std::hypot(along(0), along(1), along(2));
        if (distance > 0 && distance < cutoff) {
          pairs.emplace_back(i, j, along(0), along(1), along(2));
        }
      }
    }
  };
  for (int a = -most(0); a <= most(0); ++a) {
    for (int b = -most(1); b <= most(1); ++b) {
      for (int c = -most(2); c <= most(2); ++c) {
        try_image(Eigen::RowVector3d(a, b, c));
      }
    }
  }
  std::ranges::sort(pairs);
  return pairs;
}

std::vector<Pair> pairs_of(const NeighborList& list) {
  std::vector<Pair> pairs;
  const ConstView<double> vectors = list.vectors();
  pairs.reserve(list.size());
  for (Index k = 0; k < list.size(); ++k) {
    pairs.emplace_back(list.ends()[list.size() + k], list.ends()[k], vectors(k, 0), vectors(k, 1),
                       vectors(k, 2));
  }
  return pairs;
}

std::vector<Pair> listed(const Matrix<double>& positions, const Cell& cell, double cutoff,
                         double skin = 0) {
  NeighborList list(cutoff, skin);
  list.update(const_view(positions), cell);
  return pairs_of(list);
}

bool same(const std::vector<Pair>& found, const std::vector<Pair>& expected) {
  return std::ranges::equal(found, expected, [](const Pair& a, const Pair& b) {
    const auto& [i, j, x, y, z] = a;
    const auto& [k, l, u, v, w] = b;
    return i == k && j == l && std::hypot(x - u, y - v, z - w) < 1e-8;
  });
}

TEST_CASE("a cell knows its volume and whether it repeats") {
  Cell cell;
  CHECK(cell.volume() == 0);
  CHECK(!cell.is_periodic());
  cell = {Eigen::Matrix3d{{0, 2, 0}, {3, 1, 0}, {7, 7, 4}}, {false, false, true}};
  CHECK(cell.volume() == 24);
  CHECK(cell.is_periodic());
}

TEST_CASE("a neighbour list agrees with brute force in any cell") {
  const int axes = GENERATE(range(0, 8));
  const auto [side, count] = GENERATE(table<double, Index>({{0.6, 2}, {1.7, 8}, {4.0, 40}}));
  CAPTURE(axes, side);
  Random random(Key{static_cast<std::uint64_t>(100 * count + axes)});
  Cell cell = random_cell(random, side, axes);
  Matrix<double> positions = atoms_in(cell, count, random);
  const std::vector<Pair> expected = brute_force(positions, cell, 1.2);
  REQUIRE(!expected.empty());
  CHECK(same(listed(positions, cell, 1.2), expected));
  CHECK(listed(positions, cell, 1.2, 0.5) == listed(positions, cell, 1.2));

  // None of these changes the crystal: atoms far outside, no vectors on open axes, and a skew.
  for (Index d = 0; d < 3; ++d) {
    cell.vectors.row(d) *= cell.periodic[d] ? 1 : 0;
    for (Index atom = 0; atom < count; ++atom) {
      positions.row(atom) += static_cast<double>(random.below(201) - 100) * cell.vectors.row(d);
    }
  }
  CHECK(same(listed(positions, cell, 1.2), expected));
  for (Index d = 0; d < 3; ++d) {
    cell.vectors.row(d) +=
        (cell.periodic[d] ? 17 : 0) * cell.vectors.row((d + 1) % 3) * (d < 2 ? 1 : 0);
  }
  CHECK(same(listed(positions, cell, 1.2), expected));
}

TEST_CASE("a lone atom pairs with its images, but not with those at the cutoff itself") {
  const Matrix<double> atom{{0, -1e-20, 2}};
  CHECK(listed(atom, cube(2), 2).empty());
  CHECK(listed(atom, cube(2), 2.001).size() == 6);
  CHECK(listed(atom, cube(2), 3.5, 1).size() == 26);
  CHECK(listed(atom, {}, 3.5).empty());
  CHECK(listed(Matrix<double>(0, 3), cube(2), 3.5).empty());
}

TEST_CASE("empty space costs a neighbour list nothing") {
  const Matrix<double> far{{0, 0, 0}, {1e6, -1e6, 1e6}, {1, 0, 0}, {1e6, -1e6, 1e6 + 1}};
  const std::vector<Pair> expected{
      {0, 2, 1, 0, 0}, {1, 3, 0, 0, 1}, {2, 0, -1, 0, 0}, {3, 1, 0, 0, -1}};
  CHECK(listed(far, {}, 1.5) == expected);
  CHECK(listed(far, cube(1e7), 1.5) == expected);
}

TEST_CASE("a skin spares searches, and changes nothing else") {
  Random random(Key{2});
  Cell cell = random_cell(random, 2.5, 7);
  Matrix<double> positions = atoms_in(cell, 12, random);
  NeighborList list(1.2, 0.4);
  for (int step = 0; step < 60; ++step) {
    positions += 0.02 * random.normal_matrix<double>(12, 3);
    list.update(const_view(positions), cell);
    REQUIRE(pairs_of(list) == listed(positions, cell, 1.2));
  }
  const Index searches = list.searches();
  CHECK((searches > 1 && searches < 10));

  const auto searches_after_update = [&] {
    list.update(const_view(positions), cell);
    CHECK(same(pairs_of(list), brute_force(positions, cell, 1.2)));
    return list.searches() - searches;
  };
  CHECK(searches_after_update() == 0);
  cell.vectors *= 1.001;
  CHECK(searches_after_update() == 1);
  cell.periodic[1] = false;
  CHECK(searches_after_update() == 2);
  positions.conservativeResize(11, 3);
  CHECK(searches_after_update() == 3);
}

TEST_CASE("a neighbour list holds exactly its capacity, however crowded the skin") {
  const Matrix<double> atom{{0, 0, 0}};
  NeighborList list(1.1, GENERATE(0.0, 0.3, 5.0));
  list.reserve({.nodes = 1, .entries = 6});
  list.update(const_view(atom), cube(1));
  CHECK(list.size() == 6);
  CHECK_THROWS_WITH(list.update(const_view(atom), cube(0.7)), says("18 pairs") && says("entries"));
  CHECK(list.size() == 0);
  CHECK_THROWS_WITH(list.update(const_view(atom), cube(0.4)), says("80 pairs"));
  const Matrix<double> two{{0, 0, 0}, {5, 0, 0}};
  CHECK_THROWS_WITH(list.update(const_view(two), {}), says("2 atoms") && says("nodes"));
  list.update(const_view(atom), cube(1));
  CHECK(list.size() == 6);
}

TEST_CASE("a neighbour list refuses what has no answer") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK_THROWS_WITH(NeighborList(0), says("cutoff is 0"));
  CHECK_THROWS_WITH(NeighborList(nan), says("cutoff"));
  CHECK_THROWS_WITH(NeighborList(1, -1), says("skin is -1"));

  Matrix<double> atoms{{0, 0, 0}, {1, 0, 0}, {4, 0, 1e-8}};
  CHECK_THROWS_WITH(listed(atoms.leftCols(2), {}, 1), says("3 x 2"));
  CHECK_THROWS_WITH(listed(atoms, cube(nan), 1), says("the cell") && says("finite"));
  CHECK_THROWS_WITH(listed(atoms, cube(0), 1), says("singular"));
  const Cell flat{Eigen::Matrix3d{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}} / 10, {true, true, true}};
  CHECK_THROWS_WITH(listed(atoms, flat, 1), says("singular"));
  const Cell line{Eigen::Matrix3d{{1, 2, 3}, {2, 4, 6}, {0, 0, 0}}, {true, true, false}};
  CHECK_THROWS_WITH(listed(atoms, line, 1), says("singular"));
  CHECK_THROWS_WITH(listed(atoms, cube(1e-9), 5), says("100000 of its images"));
  CHECK_THROWS_WITH(listed(atoms, cube(4), 1), says("atoms 0 and 2") && says("boundary"));
  atoms(1, 2) = nan;
  CHECK_THROWS_WITH(listed(atoms, {}, 1), says("row 1, column 2"));
  atoms(1, 2) = 1e300;
  CHECK_THROWS_WITH(listed(atoms, {}, 1), says("times the cutoff"));

  Random random(Key{3});
  CHECK_THROWS_WITH(listed(atoms_in(cube(0.5), 64, random), cube(0.5), 5),
                    says("100000 neighbours"));
}

TEST_CASE("atoms that meet between two searches are refused too") {
  Matrix<double> atoms{{0, 0, 0}, {0.1, 0, 0}};
  NeighborList list(1, 1);
  list.update(const_view(atoms), {});
  atoms(1, 0) = 0;
  CHECK_THROWS_WITH(list.update(const_view(atoms), {}), says("atoms 0 and 1"));
  CHECK(list.searches() == 1);
}

}  // namespace graphonet::test::neighbor_list_tests
