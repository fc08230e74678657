#include <allocation/counter.hpp>
#include <graphonet/tasks/train_potential.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::potential_tests {

TEST_CASE("After reserve, a potential allocates nothing, whatever the atoms and their cell") {
  const Model<float> model = atomic_model(Painn{.blocks = 2, .cutoff = 2}, 8);
  Potential potential(model, model.initialize(Key{1}), 2);
  constexpr Index most = 60;
  potential.reserve({.nodes = most, .entries = 40 * most});
  const std::vector<std::int64_t> species(most, 14);
  const Matrix<double> positions = 2 * random_matrix<double>(most, 3, 1);
  const Cell cell{5 * Eigen::Matrix3d::Identity(), {true, true, false}};
  CHECK(allocations_in([&] {
          for (const Index atoms : {Index{1}, Index{20}, most}) {
            potential.compute(std::span(species).first(atoms),
                              std::span(positions.data(), 3 * atoms), atoms == 20 ? Cell{} : cell);
          }
        }) == 0);
}

}  // namespace graphonet::test::potential_tests
