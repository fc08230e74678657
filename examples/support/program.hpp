#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <support/paths.hpp>
#include <support/plot.hpp>
#include <support/results.hpp>
#include <support/table.hpp>
#include <utility>
#include <vector>

namespace CLI {
class Option;
}

namespace graphonet::examples {

/// One argument of a program. Each member adds a rule, which applies to every item of a list.
class Argument {
 public:
  /// Wraps CLI11's description of the argument.
  explicit Argument(CLI::Option* option) : option_(option) {}

  /// It must be given.
  Argument required();
  /// It must be one of `words`.
  Argument choices(const std::vector<std::string>& words);
  /// It must be a finite number from `low` to `high`, both included.
  Argument between(double low, double high);
  /// It must be a finite number, `low` or more.
  Argument at_least(double low);
  /// It must be a finite number above 0.
  Argument positive();
  /// It may only be given with the argument of this name, declared earlier.
  Argument needs(const std::string& name);
  /// It may not be given with the argument of this name, declared earlier.
  Argument excludes(const std::string& name);

 private:
  CLI::Option* option_;
};

/// What all the programs share: arguments, the report, and errors.
///
///     int main(int argc, char** argv) {
///       Program program("grow", "Trains on growing graphs.");
///       program.with_seed().with_threads().with_out().with_json();
///       Index nodes = 1000;
///       program.option("--nodes", nodes, "The full size").at_least(1);
///       return program.run(argc, argv, [&] {
///         program.say("Trained on {} nodes.", nodes);
///         program.results()["growing"]["score"] = train(nodes, Key{program.seed()});
///       });
///     }
class Program {
 public:
  /// `name` starts each error message, and `description` heads `--help`.
  Program(const std::string& name, const std::string& description);
  ~Program();

  /// Reads "--name VALUE" into `value`, whose present value is the default. A name without dashes,
  /// such as "FILE", is positional. `T` is `int`, `Index`, `double`, `std::string`,
  /// `std::filesystem::path`, or a `std::vector` of `Index`, `double` or `std::string`, whose items
  /// are separated by spaces or commas.
  template <class T>
  Argument option(const std::string& name, T& value, const std::string& help);
  /// Reads "--name PATH" for a file that the program writes. Before any work, it is refused if it
  /// is a folder, cannot be written, or is the file of another argument. `beside` gives the paths
  /// of any files that are written next to it.
  Argument output(const std::string& name, std::filesystem::path& value, const std::string& help,
                  std::function<std::vector<std::filesystem::path>()> beside = {});
  /// Sets `value` if "--name" is given.
  Argument flag(const std::string& name, bool& value, const std::string& help);

  /// Offers `--seed`: see `seed`.
  Program& with_seed();
  /// Offers `--threads`, which sets `thread_count()` for the whole run.
  Program& with_threads();
  /// Offers `--out DIR`: see `plot`. The folder is made, and tried, before the work starts.
  Program& with_out();
  /// Offers `--json`, under which standard output is `results()` and nothing else.
  Program& with_json();
  /// Leaves help, errors, paths, the report and plots to another process of the same job.
  Program& mute();

  /// Reads the arguments, calls `work` and returns the exit status. A bad argument, or an exception
  /// out of `work`, gives one line on standard error and status 1.
  int run(int argc, const char* const* argv, const std::function<void()>& work);

  /// Whether the user gave the argument of this name.
  bool given(const std::string& name) const;
  /// The names of the arguments so far, in the order of their declaration.
  std::vector<std::string> argument_names() const;
  /// The value of `--seed`, by default 1.
  std::uint64_t seed() const;
  /// The value of `--out`, or an empty path.
  const std::filesystem::path& out() const;
  /// The object that `--json` prints.
  Results results() const;

  /// Prints a line for a person, unless under `--json`.
  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) const {
    write(fmt::format(format, std::forward<Args>(args)...) + '\n');
  }
  /// Prints a table for a person, unless under `--json`.
  void print(const Table& table) const { write(table.text()); }
  /// Prints what was assumed or left out, on standard error.
  void show_notes(const std::vector<std::string>& notes) const;

  /// Under `--out`, writes `name`.csv and `name`.svg there. That happens after the results are
  /// printed, so that a full disk or a missing gnuplot does not lose them.
  void plot(const std::string& name, Plot plot);

 private:
  struct State;

  std::vector<NamedPath> check_paths() const;
  std::string in_terms_of_flags(const std::string& message) const;
  void write(const std::string& text) const;

  std::unique_ptr<State> state_;
};

}  // namespace graphonet::examples
