// Measures how fast a network on sampled graphs approaches the same network on their graphon, and
// sets the paper's bounds beside the gaps.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/assumptions.hpp>
#include <graphonet/analysis/transfer_gaps.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/graphon/spectrum.hpp>
#include <string>
#include <support/program.hpp>
#include <support/progress.hpp>
#include <support/require.hpp>
#include <support/statistics.hpp>
#include <vector>

namespace {

using namespace graphonet;
using namespace graphonet::examples;

struct Flags {
  std::vector<Index> nodes{50, 100, 200, 400, 800, 1600, 3200};
  Index repeats = 10;
  Index width = 8;
  Index taps = 3;
  double rate = 1;
  double threshold = 0.2;
  std::string latents = "grid";
};

// The signals and the loss have slopes of at most 1, as the theorem assumes.
constexpr auto input = [](double u) { return std::cos(u); };
constexpr auto target = [](double u) { return 0.5 - u * u / 2; };
constexpr SmoothL1 loss;

struct Network {
  ExponentialGraphon w;
  Model<double> model{1};
  Vector<double> parameters{};

  TransferReport assumptions(Index nodes) const {
    return check_transfer_assumptions(model, parameters, w, input, target, loss, nodes);
  }
};

/// A random network, scaled down until its filters meet AS2.
Network make_network(const Flags& flags, Key key) {
  Network network{.w = {.scale = 0.8, .rate = flags.rate}};
  network.model.add(GraphFilter{.width = flags.width, .taps = flags.taps, .bias = false})
      .add(Tanh{})
      .add(GraphFilter{.width = 1, .taps = flags.taps, .bias = false});
  network.parameters = network.model.initialize(key);
  double excess = 1;
  for (const TransferCheck& check : network.assumptions(1).checks) {
    excess = check.assumption == 2 ? std::max(excess, 1.01 * check.value) : excess;
  }
  network.parameters /= excess;
  return network;
}

SpectralBand band_of(const Network& network, const SampledGraph<double>& graph, double threshold) {
  Vector<double> values = Vector<double>::Ones(1);
  for (Index count = 2; values.cwiseAbs().minCoeff() >= threshold; count *= 2) {
    const Index listed = std::min(count, graph.size());
    values.setZero(count > listed ? listed + 1 : listed);
    const Spectrum found = spectrum(graph, listed, {.tolerance = 1e-6});
    require(found.converged,
            "{} eigenvalues of a graph of {} nodes did not converge; raise --threshold", listed,
            graph.size());
    values.head(listed) = found.values;
  }
  const auto limit = graphon_eigenvalues(network.w, values.size() + 1);
  require(limit.converged, "{} eigenvalues of the graphon did not converge; raise --threshold",
          values.size() + 1);
  return {threshold, band_cardinality(values, threshold),
          eigenvalue_margin(limit.value, values, threshold)};
}

/// A value for each size, or for each graph of one size.
struct Curves {
  std::vector<double> gradient_gap;
  std::vector<double> gradient_bound;
  std::vector<double> output_gap;
  std::vector<double> output_bound;
};

Curves measure(const Network& network, const Flags& flags, Key key) {
  const auto& [w, model, parameters] = network;
  const NetworkShape shape = network_shape(model);
  const RefinementOptions fine{.tolerance = 1e-7, .max_nodes = 1024};
  const SamplingOptions sampling{.latents = flags.latents == "grid" ? LatentRule::grid
                                                                    : LatentRule::uniform};
  double work = 0;
  for (const Index n : flags.nodes) {
    work += static_cast<double>(n * flags.repeats);
  }
  Progress progress("sampling", work);
  Curves means;
  for (const Index n : flags.nodes) {
    Curves each;
    for (Index repeat = 0; repeat < flags.repeats; ++repeat) {
      const auto graph = sample<double>(w, n, key.child(n).child(repeat), sampling);
      const Vector<double>& at = graph.latents();
      const SpectralBand band = band_of(network, graph, flags.threshold);
      each.gradient_gap.push_back(
          gradient_gap(model, parameters, w, input, target, loss, graph, at, fine).value);
      each.output_gap.push_back(output_gap(model, parameters, w, input, graph, at, fine).value);
      each.gradient_bound.push_back(gradient_gap_bound(shape, band, n));
      each.output_bound.push_back(output_gap_bound(shape, band, n));
      progress.advance(static_cast<double>(n), fmt::format("{} nodes", n));
    }
    for (const auto curve : {&Curves::gradient_gap, &Curves::gradient_bound, &Curves::output_gap,
                             &Curves::output_bound}) {
      (means.*curve).push_back(mean(each.*curve));
    }
  }
  return means;
}

/// The slope of the least-squares line through (ln x, ln y).
double log_slope(const std::vector<double>& x, const std::vector<double>& y) {
  const auto centered_logs = [](const std::vector<double>& values) -> Vector<double> {
    const Eigen::ArrayXd logs =
        Eigen::Map<const Eigen::ArrayXd>(values.data(), std::ssize(values)).log();
    return logs - logs.mean();
  };
  return centered_logs(x).dot(centered_logs(y)) / centered_logs(x).squaredNorm();
}

void report_assumptions(const Program& program, const TransferReport& report) {
  Table table({"assumption", "value", "limit", "met"});
  for (const TransferCheck& check : report.checks) {
    table.add({fmt::format("AS{}: {}", check.assumption, check.quantity),
               fmt::format("{:.3g}", check.value), fmt::format("{:g}", check.limit),
               check.holds ? "yes" : "no"});
    program.results()["assumptions"][fmt::format("AS{}", check.assumption)] =
        report.meets(check.assumption);
  }
  program.print(table);
}

void report_gaps(Program& program, const Network& network, const Flags& flags,
                 const Curves& curves) {
  const auto& [w, model, parameters] = network;
  const double norm = graphon_gradient(model, parameters, w, input, target, loss).value.norm();
  const std::vector<double> sizes(flags.nodes.begin(), flags.nodes.end());
  const double slope = log_slope(sizes, curves.gradient_gap);
  const double output_slope = log_slope(sizes, curves.output_gap);
  const double gamma = transfer_gamma(network_shape(model));
  Table table(
      {"nodes", "gradient gap", "bound", "output gap", "bound", "condition 16 by gap", "by bound"});
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto figure = [&](const std::vector<double>& curve) {
      return fmt::format("{:.2e}", curve[i]);
    };
    const auto verdict = [&](const std::vector<double>& curve) {
      return meets_growth_condition(curve[i], norm) ? "yes" : "no";
    };
    table.add({std::to_string(flags.nodes[i]), figure(curves.gradient_gap),
               figure(curves.gradient_bound), figure(curves.output_gap),
               figure(curves.output_bound), verdict(curves.gradient_gap),
               verdict(curves.gradient_bound)});
  }
  program.say("");
  program.print(table);
  program.say(
      "\nThe gradient gap has slope {:.2f} and the output gap {:.2f}; the theory's is -0.5.", slope,
      output_slope);
  program.say("The gradient on the graphon has norm {:.3g}, and gamma is {:.0f}.", norm, gamma);

  const Results results = program.results();
  results["nodes"] = flags.nodes;
  results["gradient_gap"] = curves.gradient_gap;
  results["bound"] = curves.gradient_bound;
  results["slope"] = slope;
  results["output_gap"] = curves.output_gap;
  results["output_bound"] = curves.output_bound;
  results["output_slope"] = output_slope;
  results["gradient_norm"] = norm;
  results["gamma"] = gamma;
  program.plot(
      "transfer",
      LinePlot{.title = "A network on sampled graphs against its graphon limit",
               .x = {"nodes", true},
               .y = {"gap", true},
               .series = {{"gradient gap", sizes, curves.gradient_gap, {}, Stroke::line_and_points},
                          {"gradient bound", sizes, curves.gradient_bound, {}, Stroke::dashed},
                          {"output gap", sizes, curves.output_gap, {}, Stroke::line_and_points},
                          {"output bound", sizes, curves.output_bound, {}, Stroke::dashed}}});
}

}  // namespace

int main(int argc, char** argv) {
  Program program(
      "transfer",
      "Measures the gaps between a network on graphs and on their graphon, beside the bounds.");
  program.with_seed().with_threads().with_out().with_json();
  Flags flags;
  program.option("--nodes", flags.nodes, "The sizes of the graphs: two or more").between(2, 1e5);
  program.option("--repeats", flags.repeats, "The graphs of each size").between(1, 1e6);
  program.option("--width", flags.width, "The features between the two filters").between(1, 1024);
  program.option("--taps", flags.taps, "The taps of each filter").between(1, 64);
  program.option("--rate", flags.rate, "The graphon is 0.8 exp(-rate |u - v|)").at_least(0);
  program
      .option("--threshold", flags.threshold, "The bounds' c: the smallest eigenvalue in the band")
      .between(0.01, 1);
  program.option("--latents", flags.latents, "Where nodes lie; the bounds assume the grid")
      .choices({"grid", "uniform"});
  return program.run(argc, argv, [&] {
    std::sort(flags.nodes.begin(), flags.nodes.end());
    if (flags.nodes.empty() || flags.nodes.front() == flags.nodes.back()) {
      throw Error("--nodes needs two different sizes to give a slope");
    }
    const Key key{program.seed()};
    const Network network = make_network(flags, key.child(0));
    const Curves curves = measure(network, flags, key.child(1));
    report_assumptions(program, network.assumptions(flags.nodes.front()));
    report_gaps(program, network, flags, curves);
  });
}
