// Bounds the joint spectral radius of the matrices in a JSON file.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <graphonet/analysis/joint_spectral_radius.hpp>
#include <jsr/matrices.hpp>
#include <string>
#include <support/program.hpp>
#include <support/require.hpp>
#include <support/stopwatch.hpp>
#include <vector>

namespace {

using namespace graphonet;
using namespace graphonet::examples;

/// {0, 0, 0, 1} as "A0^3 A1".
std::string spelled(const std::vector<Index>& product) {
  std::vector<std::string> runs;
  for (auto first = product.begin(); first != product.end();) {
    const auto last = std::find_if(first, product.end(), [&](Index i) { return i != *first; });
    runs.push_back(last - first == 1 ? fmt::format("A{}", *first)
                                     : fmt::format("A{}^{}", *first, last - first));
    first = last;
  }
  return fmt::format("{}", fmt::join(runs, " "));
}

void report(const Program& program, const JsrBounds& bounds, double seconds) {
  Table table({"joint spectral radius", "value"});
  // Every digit: a bound that is rounded for show may no longer be one.
  table.add({"lower bound", fmt::format("{}", bounds.lower)});
  table.add({"upper bound", fmt::format("{}", bounds.upper)});
  if (bounds.lower > 0) {
    table.add({"width", fmt::format("{:.2g}%", 100 * (bounds.upper / bounds.lower - 1))});
  }
  table.add({"seconds", fmt::format("{:.3f}", seconds)});
  program.print(table);
  program.say("\nThe lower bound comes from {} (length {}).", spelled(bounds.product),
              bounds.product.size());
  if (!bounds.converged) {
    program.say("The tolerance was not met in the time given. The interval still holds.");
  }
  const Results results = program.results();
  results["lower"] = bounds.lower;
  results["upper"] = bounds.upper;
  results["product"] = bounds.product;
  results["converged"] = bounds.converged;
  results["seconds"] = seconds;
}

}  // namespace

int main(int argc, char** argv) {
  Program program("jsr", "Bounds the joint spectral radius of a finite set of matrices.");
  program.with_json();
  std::filesystem::path file;
  JsrOptions options;
  program.option("FILE", file, R"(Holds {"matrices": [...]}, each a list of rows)").required();
  program.option("--tolerance", options.tolerance, "Stop at upper <= lower * (1 + this)")
      .positive();
  program.option("--seconds", options.max_seconds, "Stop after this long, with the interval so far")
      .at_least(0);
  return program.run(argc, argv, [&] {
    const Stopwatch stopwatch;
    std::ifstream in(file);
    require(in && !std::filesystem::is_directory(file), "cannot read {}", file.string());
    const std::vector<Matrix<double>> matrices = read_matrices(in, file.string());
    options.max_seconds = std::max(0.0, options.max_seconds - stopwatch.seconds());
    const JsrBounds bounds = joint_spectral_radius(matrices, options);
    report(program, bounds, stopwatch.seconds());
  });
}
