#pragma once

#include <cmath>
#include <graphonet/core/random.hpp>
#include <graphonet/tasks/potential.hpp>

// Molecular dynamics at constant energy, in eV, Å, fs and atomic mass units.
namespace graphonet::examples::potential_program {

inline constexpr double boltzmann = 8.617333262e-5;  ///< In eV/K.
inline constexpr double mass_unit = 103.6426965;     ///< In eV·fs²/Å².

/// Velocity Verlet, whose energy stays near its start as long as the forces are its exact slopes.
template <Real T>
class Dynamics {
 public:
  /// The velocities are drawn at `temperature`, and then have no total momentum.
  Dynamics(Potential<T>& potential, Structure start, double temperature, Key key)
      : potential_(potential),
        atoms_(std::move(start)),
        masses_(atoms_.size()),
        velocities_(atoms_.size(), 3) {
    Random random(key);
    Eigen::RowVector3d momentum = Eigen::RowVector3d::Zero();
    for (Index atom = 0; atom < atoms_.size(); ++atom) {
      masses_[atom] = mass_unit * atomic_mass(atoms_.species[atom]);
      for (double& speed : velocities_.row(atom)) {
        speed = std::sqrt(boltzmann * temperature / masses_[atom]) * random.normal();
      }
      momentum += masses_[atom] * velocities_.row(atom);
    }
    velocities_.rowwise() -= momentum / masses_.sum();
    find_forces();
  }

  void advance(double femtoseconds) {
    kick(femtoseconds / 2);
    atoms_.positions += femtoseconds * velocities_;
    find_forces();
    kick(femtoseconds / 2);
  }

  double potential_energy() const { return energy_; }
  double kinetic_energy() const { return masses_.dot(velocities_.rowwise().squaredNorm()) / 2; }

 private:
  void find_forces() {
    const Forces found = potential_.compute(atoms_);
    energy_ = found.energy;
    atoms_.forces = found.forces;
  }
  void kick(double time) {
    velocities_.array() += time * (atoms_.forces.array().colwise() / masses_.array());
  }

  Potential<T>& potential_;
  Structure atoms_;
  Vector<double> masses_;
  Matrix<double> velocities_;
  double energy_ = 0;
};

}  // namespace graphonet::examples::potential_program
