#include <graphonet/c/graphonet.h>

#include <Eigen/Geometry>
#include <graphonet/data/xyz.hpp>
#include <graphonet/graphonet.hpp>
#include <graphonet/tasks/train_potential.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>
#include <support/matrices.hpp>

// record_potentials.py made the files, with PyTorch's results.
namespace graphonet::test::potential_tests {

std::filesystem::path recorded(const std::string& name) {
  return fixture("tasks/potentials/" + name);
}

Potential<double> small_potential(const std::string& kind) {
  if (kind == "traced") {
    return Potential<double>(recorded("painn.safetensors"), 5);
  }
  const Model<double> model = kind == "painn" ? atomic_model<double>(Painn{.blocks = 2}, 4)
                                              : atomic_model<double>(SchNet{2, 12}, 4);
  return {model,
          kind == "painn" ? load_parameters(recorded("weights.safetensors"), model)
                          : model.initialize(Key{1}),
          5};
}

Structure deformed(Structure atoms, const Eigen::Matrix3d& map) {
  atoms.positions = atoms.positions * map;
  atoms.cell.vectors = atoms.cell.vectors * map;
  return atoms;
}

TEST_CASE("Forces and stress are the slopes of the energy") {
  Potential potential = small_potential(GENERATE("painn", "schnet", "traced"));
  const Structure atoms = read_xyz(recorded("frames.xyz"))[0];
  const Forces found = potential.compute(atoms);
  const Matrix<double> forces = found.forces;
  constexpr double step = 1e-5;
  const auto slope = [&](const auto& moved) {
    return (potential.compute(moved(step)).energy - potential.compute(moved(-step)).energy) /
           (2 * step);
  };
  CHECK(forces.norm() > 1e-4);
  for (Index k = 0; k < forces.size(); ++k) {
    const auto pushed = [&](double by) {
      Structure moved = atoms;
      moved.positions(k) += by;
      return moved;
    };
    CHECK(std::abs(slope(pushed) + forces(k)) < 1e-6 * forces.norm());
  }
  const Eigen::Matrix3d stress = found.stress.value_or(Eigen::Matrix3d::Zero());
  for (Index k = 0; k < 9; ++k) {
    const auto strained = [&](double by) {
      Eigen::Matrix3d map = Eigen::Matrix3d::Identity();
      map(k) += by;
      return deformed(atoms, map);
    };
    CHECK(std::abs(slope(strained) / atoms.cell.volume() - stress(k)) < 1e-6 * stress.norm());
  }
}

TEST_CASE("The energy has the symmetries of space, and doubles with the cell") {
  Potential potential = small_potential(GENERATE("painn", "schnet"));
  const Structure atoms = read_xyz(recorded("frames.xyz"))[1];
  const double energy = potential.compute(atoms).energy;
  const Matrix<double> forces = potential.compute(atoms).forces;
  const auto keeps_energy = [&](const Structure& other, double times = 1) {
    return std::abs(potential.compute(other).energy - times * energy) < 1e-11;
  };
  const Eigen::Matrix3d turn =
      Eigen::AngleAxisd(1, Eigen::Vector3d(1, 2, 2) / 3).toRotationMatrix();
  CHECK(keeps_energy(deformed(atoms, turn)));
  CHECK(distance(potential.compute(deformed(atoms, turn)).forces, Matrix<double>(forces * turn)) <
        1e-11);
  CHECK_FALSE(keeps_energy(deformed(atoms, 1.01 * turn)));

  Structure other = atoms;
  other.positions.rowwise() += Eigen::RowVector3d(7, -20, 0.3);
  CHECK(keeps_energy(other));
  other.positions.row(2) += 3 * atoms.cell.vectors.row(0) - atoms.cell.vectors.row(2);
  CHECK(keeps_energy(other));
  std::ranges::reverse(other.species);
  other.positions.colwise().reverseInPlace();
  CHECK(keeps_energy(other));

  other.species.insert(other.species.begin(), atoms.species.begin(), atoms.species.end());
  std::reverse(other.species.begin() + 4, other.species.end());
  other.positions.resize(8, 3);
  other.positions << atoms.positions, atoms.positions.rowwise() + atoms.cell.vectors.row(1);
  other.cell.vectors.row(1) *= 2;
  CHECK(keeps_energy(other, 2));
}

TEST_CASE("Our own potential and imported ones give PyTorch's energies and forces") {
  const std::string name = GENERATE("own", "painn", "chiral");
  Potential potential = name == "own" ? small_potential("painn")
                                      : Potential<double>(recorded(name + ".safetensors"), 5);
  for (const Structure& frame : read_xyz(recorded(name == "own" ? "painn.xyz" : name + ".xyz"))) {
    const Forces found = potential.compute(frame);
    CHECK(std::abs(found.energy - frame.energy.value_or(0)) < 1e-10);
    CHECK((found.forces - frame.forces).cwiseAbs().maxCoeff() < 1e-8);  // The file has 8 decimals.
    CHECK(found.stress.has_value() == frame.cell.is_periodic());
  }
}

TEST_CASE("The gradient of the loss on forces is PyTorch's") {
  Potential potential = small_potential("painn");
  CHECK_THROWS_WITH(ForceSource(potential, read_xyz(recorded("frames.xyz"))),
                    says("fit_energy_scale"));
  potential.energy_scale().references = {{1, 0}, {6, 0}, {8, 0}};
  const ForceSource source(potential, read_xyz(recorded("frames.xyz")));
  Workspace workspace(source.model());
  Vector<double> gradient;
  loss_gradient(workspace, potential.parameters(), source(12, Key{1})[0], MeanSquaredError{},
                gradient);
  const Vector<double> expected =
      load_parameters(recorded("gradient.safetensors"), potential.model());
  CHECK((gradient / 0.75 - expected).norm() < 1e-11 * expected.norm());
}

TEST_CASE("An imported model's loss is on the forces that it gives") {
  Potential<double> potential(recorded("chiral.safetensors"), 5);
  const ForceSource source(potential, read_xyz(recorded("chiral.xyz")));
  const Batch<double> batch = source(12, Key{1})[0];
  CHECK((predict(source.model(), potential.parameters(), batch) - batch.target).norm() < 1e-7);
}

/// Pairs of hydrogen or oxygen on a spring, with each atom's own energy far larger than that.
std::vector<Structure> springs(Index count) {
  std::vector<Structure> frames;
  for (Index k = 0; k < count; ++k) {
    const double stretch = 0.4 * static_cast<double>(k) / static_cast<double>(count) - 0.2;
    const std::int64_t element = k % 2 == 0 ? 1 : 8;
    frames.push_back({.species = {element, 8},
                      .positions = Matrix<double>{{0, 0, 0}, {1 + stretch, 0, 0}},
                      .energy = (element == 1 ? -8813.6 : -17600.0) + 5 * stretch * stretch,
                      .forces = Matrix<double>{{10 * stretch, 0, 0}, {-10 * stretch, 0, 0}}});
  }
  return frames;
}

TEST_CASE("A potential in floats learns small energies beside large ones, and is saved whole") {
  const Model<float> model = atomic_model(Painn{1, 6, 3}, 8);
  Potential potential(model, model.initialize(Key{1}), 3);
  train_potential(potential, springs(40),
                  {.epochs = 60, .atoms_per_step = 8, .learning_rate = 0.02});
  const Folder folder;
  potential.save(folder / "springs");
  Potential again(folder / "springs");
  for (const Structure& frame : springs(7)) {
    const Forces found = potential.compute(frame);
    CHECK(std::abs(found.energy - frame.energy.value_or(0)) < 5e-3);
    CHECK((found.forces - frame.forces).cwiseAbs().maxCoeff() < 0.1);
    CHECK(again.compute(frame).energy == found.energy);
  }
  CHECK_THROWS_WITH(Potential(folder / "springs", 4), says("cutoff 3"));

  Structure odd = springs(1)[0];
  odd.species[0] = 6;
  CHECK_THROWS_WITH(again.compute(odd), says("never seen the element C; it was trained on H, O"));
}

TEST_CASE("A potential names what is wrong with its input") {
  Potential potential = small_potential("painn");
  std::vector<Structure> frames = springs(3);
  frames[1].forces.resize(0, 3);
  CHECK_THROWS_WITH(train_potential(potential, frames), says("frame 2: it has no forces"));
  frames[1] = frames[0];
  frames[2].positions.setZero();
  CHECK_THROWS_WITH(train_potential(potential, frames), says("frame 3: atoms 0 and 1 are on top"));
  CHECK(potential.energy_scale().references.empty());
  CHECK(potential.energy_scale().scale == 1);
  frames[0].cell.periodic[0] = true;
  CHECK_THROWS_WITH(potential.compute(frames[0]), says("singular"));
  CHECK_THROWS_WITH(Potential(recorded("painn.safetensors")), says("give the cutoff"));
  CHECK_THROWS_WITH(Potential(fixture("io/traced/gat.safetensors"), 5), says("of 6 number"));
  CHECK(potential.compute({}, {}).energy == 0);
}

TEST_CASE("A model that needs more than the edges' vectors is refused, whatever its elements") {
  const auto made = [](double by_height, double by_cell) {
    const Model model =
        Model<double>(1, 3).add([=](Builder<double>& builder, const Value<double>& z) {
          const Value<double> positions = builder.input("positions", Domain::nodes(), 3);
          const Value<double> cell = builder.input("cell", Domain::graphs(), 9);
          const Value<double> vectors =
              at_source(positions) - at_target(positions) +
              builder.edge_features() * at_graph(slice(cell, 0, 1), Domain::edges());
          const Value<double> of_copper = builder.apply(Embedding{{1}, 1}, z - 29);
          return of_copper *
                 (aggregate(row_dot(vectors, vectors), Aggregation::sum) +
                  by_height * slice(positions, 2, 1) + by_cell * at_graph(slice(cell, 4, 1)));
        });
    return Potential(model, model.initialize(Key{1}), 5);
  };
  CHECK_NOTHROW(made(0, 0));
  CHECK_THROWS_WITH(made(1, 0), says("only through the edges' vectors"));
  CHECK_THROWS_WITH(made(0, 1), says("only through the edges' vectors"));
}

TEST_CASE("The C interface gives a potential's energy, forces and stress") {
  const Structure atoms = read_xyz(recorded("painn.xyz"))[0];
  graphonet_model* model = nullptr;
  REQUIRE(graphonet_open_potential(recorded("painn.safetensors").c_str(), 5, &model) == 0);
  const Matrix<double> cell = atoms.cell.vectors;
  double energy = 0;
  Matrix<double> forces(4, 3);
  Matrix<double> stress(3, 3);
  const auto run = [&](const double* vectors) {
    return graphonet_forces(model, 4, atoms.species.data(), atoms.positions.data(), vectors,
                            nullptr, &energy, forces.data(), stress.data());
  };
  CHECK(run(cell.data()) == 0);
  CHECK(std::abs(energy - atoms.energy.value_or(0)) < 1e-10);
  CHECK((forces - atoms.forces).cwiseAbs().maxCoeff() < 1e-8);
  CHECK(small_potential("traced").compute(atoms).stress == Eigen::Matrix3d(stress));
  CHECK(run(nullptr) == 1);
  CHECK_THAT(graphonet_error(model), says("no stress"));
  CHECK(graphonet_run(model) == 1);
  graphonet_close(model);
}

}  // namespace graphonet::test::potential_tests
