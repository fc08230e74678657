// Learns the energy of atoms from their forces, tests it, and runs molecular dynamics with it.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <graphonet/data/xyz.hpp>
#include <graphonet/nn/layers/schnet.hpp>
#include <graphonet/tasks/train_potential.hpp>
#include <optional>
#include <potential/dynamics.hpp>
#include <string>
#include <support/program.hpp>
#include <support/progress.hpp>
#include <support/require.hpp>
#include <support/stopwatch.hpp>
#include <variant>
#include <vector>

namespace graphonet::examples::potential_program {

struct Arguments {
  std::filesystem::path train, test, load, save, output;
  XyzKeys keys;
  std::string model = "painn";
  Index width = 64;
  Index blocks = 3;
  double cutoff = 5;
  PotentialTraining training;
  Index steps = 0;
  double femtoseconds = 0.5;
  double temperature = 300;
};

/// The most points that a plot is given.
constexpr Index most_points = 2000;

/// Calls `action`, and puts `place` before the message of any error.
template <class Action>
auto at(const std::string& place, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(place + ": " + error.what());
  }
}

bool has_labels(const Structure& frame) { return frame.energy || frame.forces.rows() > 0; }

/// They may lack their energies and forces only all together, and if there is more to do than test.
std::vector<Structure> read_test(const Arguments& arguments) {
  std::vector<Structure> frames = read_xyz(arguments.test, arguments.keys);
  const bool only_tests = arguments.output.empty() && arguments.steps == 0;
  const bool is_tested = only_tests || std::ranges::any_of(frames, has_labels);
  for (std::size_t k = 0; k < frames.size(); ++k) {
    const Structure& frame = frames[k];
    const char* const lack = frame.size() == 0 ? "atoms"
                             : is_tested && !frame.energy
                                 ? "energy; --energy-key names an unusual key"
                             : is_tested && frame.forces.rows() == 0 ? "forces"
                                                                     : nullptr;
    require(lack == nullptr, "{}: frame {}: it has no {}", arguments.test.string(), k + 1,
            lack == nullptr ? "" : lack);
  }
  return frames;
}

AnyPotential make_potential(const Program& program, const Arguments& arguments) {
  if (!arguments.load.empty()) {
    return open_potential(
        arguments.load, program.given("--cutoff") ? std::optional(arguments.cutoff) : std::nullopt);
  }
  const Model<float> model =
      arguments.model == "painn"
          ? atomic_model(Painn{.blocks = arguments.blocks, .cutoff = arguments.cutoff},
                         arguments.width)
          : atomic_model(SchNet{.blocks = arguments.blocks, .cutoff = arguments.cutoff},
                         arguments.width);
  return Potential(model, model.initialize(Key{program.seed()}.child(0)), arguments.cutoff);
}

template <Real T>
void train_on_file(Program& program, const Arguments& arguments, Potential<T>& potential) {
  const std::vector<Structure> frames = read_xyz(arguments.train, arguments.keys);
  PotentialTraining options = arguments.training;
  options.key = Key{program.seed()}.child(1);
  const Stopwatch watch;
  const TrainResult result = at(arguments.train.string(), [&] {
    Progress progress("training", static_cast<double>(options.epochs));
    options.on_epoch = [&](const EpochRecord& epoch) {
      progress.advance(1, fmt::format("loss {:.2e}", epoch.loss));
    };
    return train_potential(potential, frames, options);
  });
  require(result.end != TrainEnd::diverged, "{}; lower --learning-rate", result.message);
  program.results()["seconds"] = watch.seconds();
  program.say("Trained for {} epochs on {} frames in {:.1f} s.", options.epochs, frames.size(),
              watch.seconds());
  Series losses{"training"};
  for (const EpochRecord& epoch : result.history) {
    losses.y.push_back(epoch.loss);
  }
  program.plot("loss", LinePlot{"Training", {"epoch"}, {"loss", true}, {losses}});
}

/// Gives `frames` the energies, forces and stresses of `potential` in place of their own.
template <Real T>
void test(Program& program, const Arguments& arguments, Potential<T>& potential,
          std::vector<Structure>& frames) {
  Series energies{.name = "frames", .stroke = Stroke::points};
  Series forces{.name = "components", .stroke = Stroke::points};
  double energy_error = 0;
  double force_error = 0;
  Index components = 0;
  const Index apart = 1 + std::ssize(frames) * frames[0].positions.size() / most_points;
  for (Index number = 1; Structure & frame : frames) {
    const Forces found = at(fmt::format("{}: frame {}", arguments.test.string(), number++),
                            [&] { return potential.compute(frame); });
    if (frame.energy) {
      const auto atoms = static_cast<double>(frame.size());
      energies.x.push_back(*frame.energy / atoms);
      energies.y.push_back((found.energy - *frame.energy) / atoms);
      energy_error += std::abs(energies.y.back()) / static_cast<double>(frames.size());
    }
    for (Index k = 0; k < frame.forces.size(); ++k) {
      force_error += std::abs(found.forces(k) - frame.forces(k));
      if (components++ % apart == 0) {
        forces.x.push_back(frame.forces(k));
        forces.y.push_back(found.forces(k) - frame.forces(k));
      }
    }
    frame.energy = found.energy;
    frame.forces = found.forces;
    frame.stress = found.stress;
    // ASE would take these for further results of the potential.
    std::erase_if(frame.info, [](const auto& key) { return key.name == "free_energy"; });
    std::erase_if(frame.columns,
                  [](const auto& x) { return x.name == "energies" || x.name == "stresses"; });
  }
  if (components > 0) {
    force_error /= static_cast<double>(components);
    program.results()["force_mae"] = force_error;
    program.results()["energy_mae_per_atom"] = energy_error;
    program.say(
        "On {} frames, the mean error is {:.3g} in a force component, and {:.3g} in the "
        "energy for each atom.",
        frames.size(), force_error, energy_error);
    program.plot("energy_errors",
                 LinePlot{"Energies", {"energy for each atom"}, {"error"}, {energies}});
    program.plot("force_errors", LinePlot{"Forces", {"force component"}, {"error"}, {forces}});
  }
}

template <Real T>
void simulate(Program& program, const Arguments& arguments, Potential<T>& potential,
              const Structure& start) {
  Dynamics dynamics(potential, start, arguments.temperature, Key{program.seed()}.child(2));
  const auto atoms = static_cast<double>(start.size());
  const double first_potential = dynamics.potential_energy();
  const double first_kinetic = dynamics.kinetic_energy();
  std::vector<Series> curves{{"potential"}, {"total"}};
  double drift = 0;
  {
    Progress progress("simulating", static_cast<double>(arguments.steps));
    for (Index step = 1; step <= arguments.steps; ++step, progress.advance()) {
      at(fmt::format("step {} of the simulation", step),
         [&] { dynamics.advance(arguments.femtoseconds); });
      const double stored = (dynamics.potential_energy() - first_potential) / atoms;
      const double total = stored + (dynamics.kinetic_energy() - first_kinetic) / atoms;
      drift = std::max(drift, std::abs(total));
      for (std::size_t k = 0; step % (1 + arguments.steps / most_points) == 0 && k < 2; ++k) {
        curves[k].x.push_back(static_cast<double>(step) * arguments.femtoseconds);
        curves[k].y.push_back(k == 0 ? stored : total);
      }
    }
  }
  program.results()["energy_drift"] = drift;
  program.say("In {} steps of {} fs, the energy strayed by at most {:.3g} eV for each atom.",
              arguments.steps, arguments.femtoseconds, drift);
  program.plot("energy", LinePlot{"Simulation", {"fs"}, {"change in eV for each atom"}, curves});
}

template <Real T>
void run(Program& program, const Arguments& arguments, Potential<T>& potential) {
  // A fault in the test file shows before the training, and a later one does not lose the model.
  std::vector<Structure> frames =
      arguments.test.empty() ? std::vector<Structure>() : read_test(arguments);
  if (!arguments.train.empty()) {
    train_on_file(program, arguments, potential);
  }
  if (!arguments.save.empty()) {
    potential.save(arguments.save);
  }
  if (!frames.empty()) {
    test(program, arguments, potential, frames);
  }
  if (!arguments.output.empty()) {
    write_xyz(arguments.output, frames);
  }
  if (arguments.steps > 0) {
    simulate(program, arguments, potential, frames[0]);
  }
}

}  // namespace graphonet::examples::potential_program

int main(int argc, char** argv) {
  using namespace graphonet::examples;
  Program program("potential", "Learns the energy of atoms, tests it, and simulates with it.");
  program.with_seed().with_threads().with_out().with_json();
  potential_program::Arguments given;
  program.option("--train", given.train, "An extended XYZ file with energies and forces");
  program.option("--load", given.load, "A potential that was saved, or exported from PyTorch");
  program.output("--save", given.save, "Where to write the potential");
  program.option("--test", given.test, "An extended XYZ file to find the errors on");
  program
      .output("--output", given.output, "Where to write those frames, with the potential's results")
      .needs("--test");
  program.option("--energy-key", given.keys.energy, "Its name in the files, if they have several");
  program.option("--forces-key", given.keys.forces, "The same for the forces");
  program.option("--stress-key", given.keys.stress, "The same for the stress");
  program.option("--cutoff", given.cutoff, "The longest edge. An exported model must be told it")
      .positive();
  program.option("--model", given.model, "Its blocks")
      .choices({"painn", "schnet"})
      .excludes("--load");
  program.option("--width", given.width, "Features for each atom")
      .between(1, 4096)
      .excludes("--load");
  program.option("--blocks", given.blocks, "Rounds of messages").between(1, 64).excludes("--load");
  program.option("--epochs", given.training.epochs, "Passes over the frames")
      .between(1, 1e7)
      .needs("--train");
  program.option("--learning-rate", given.training.learning_rate, "At its peak")
      .positive()
      .needs("--train");
  program.option("--weight-decay", given.training.weight_decay, "As in AdamW")
      .at_least(0)
      .needs("--train");
  program
      .option("--energy-weight", given.training.energy_weight, "In the loss, against 1 for forces")
      .at_least(0)
      .needs("--train");
  program.option("--simulate", given.steps, "Steps from the first test frame, in eV and Å")
      .between(1, 1e12)
      .needs("--test");
  program.option("--step", given.femtoseconds, "Of the simulation, in fs")
      .positive()
      .needs("--simulate");
  program.option("--temperature", given.temperature, "Of its first velocities, in K")
      .at_least(0)
      .needs("--simulate");
  return program.run(argc, argv, [&] {
    require(program.given("--train") || program.given("--load"), "--train or --load is required");
    require(program.given("--train") || program.given("--test") || program.given("--save"),
            "there is nothing to do; give --train, --test or --save");
    graphonet::AnyPotential potential = potential_program::make_potential(program, given);
    std::visit([&](auto& own) { potential_program::run(program, given, own); }, potential);
  });
}
