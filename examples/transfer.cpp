// Measures how fast a network on sampled graphs approaches the same network on their graphon, and
// sets the paper's bounds beside the gaps of a network of filters.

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
#include <transfer/edge_network.hpp>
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
  std::string network = "filters";

  bool has_filters() const { return network == "filters"; }
};

/// An edge network holds several rows for each pair of nodes.
constexpr Index most_edge_nodes = 1000;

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

Network train_edge_network(const Program& program, const Flags& flags, Key key) {
  Network network{.w = {.scale = 0.8, .rate = flags.rate}, .model = edge_network(flags.width)};
  auto& [w, model, parameters] = network;
  parameters = model.initialize(key.child(0));
  const auto graphon_loss = [&] {
    Workspace workspace(network.model);
    return evaluate_loss(workspace, network.parameters,
                         graphon_batch(quadrature<double>(network.w, 128), input, target), loss);
  };
  const double before = graphon_loss();
  const TrainResult run =
      train_on_growing_samples(model, parameters, w, input, target, loss, 100, key.child(1));
  const double after = graphon_loss();
  program.say(
      "Training on graphs of {} to {} nodes took the loss on the graphon from {:.2e} to {:.2e}.",
      run.history.front().nodes, run.history.back().nodes, before, after);
  program.results()["untrained_loss"] = before;
  program.results()["trained_loss"] = after;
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
  const RefinementOptions fine = flags.has_filters()
                                     ? RefinementOptions{.tolerance = 1e-7, .max_nodes = 1024}
                                     : RefinementOptions{.tolerance = 1e-6, .max_nodes = 128};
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
      each.gradient_gap.push_back(
          gradient_gap(model, parameters, w, input, target, loss, graph, at, fine).value);
      each.output_gap.push_back(output_gap(model, parameters, w, input, graph, at, fine).value);
      if (flags.has_filters()) {
        const SpectralBand band = band_of(network, graph, flags.threshold);
        each.gradient_bound.push_back(gradient_gap_bound(network_shape(model), band, n));
        each.output_bound.push_back(output_gap_bound(network_shape(model), band, n));
      }
      progress.advance(static_cast<double>(n), fmt::format("{} nodes", n));
    }
    for (const auto curve : {&Curves::gradient_gap, &Curves::gradient_bound, &Curves::output_gap,
                             &Curves::output_bound}) {
      if (!(each.*curve).empty()) {
        (means.*curve).push_back(mean(each.*curve));
      }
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

/// The paper's bounds, which only a network of filters has.
void report_bounds(const Program& program, const Network& network, const Curves& curves,
                   double norm) {
  const double gamma = transfer_gamma(network_shape(network.model));
  program.say("The gradient on the graphon has norm {:.3g}, and gamma is {:.0f}.", norm, gamma);
  const Results results = program.results();
  results["bound"] = curves.gradient_bound;
  results["output_bound"] = curves.output_bound;
  results["gamma"] = gamma;
}

Table table_of(const Flags& flags, const Curves& curves, double norm) {
  Table table = flags.has_filters() ? Table({"nodes", "gradient gap", "bound", "output gap",
                                             "bound", "condition 16 by gap", "by bound"})
                                    : Table({"nodes", "gradient gap", "output gap"});
  for (std::size_t i = 0; i < flags.nodes.size(); ++i) {
    const auto figure = [&](const std::vector<double>& curve) {
      return fmt::format("{:.2e}", curve[i]);
    };
    const auto verdict = [&](const std::vector<double>& curve) {
      return meets_growth_condition(curve[i], norm) ? "yes" : "no";
    };
    const std::string nodes = std::to_string(flags.nodes[i]);
    if (flags.has_filters()) {
      table.add({nodes, figure(curves.gradient_gap), figure(curves.gradient_bound),
                 figure(curves.output_gap), figure(curves.output_bound),
                 verdict(curves.gradient_gap), verdict(curves.gradient_bound)});
    } else {
      table.add({nodes, figure(curves.gradient_gap), figure(curves.output_gap)});
    }
  }
  return table;
}

void report_gaps(Program& program, const Network& network, const Flags& flags,
                 const Curves& curves) {
  const auto& [w, model, parameters] = network;
  const RefinementOptions fine{.max_nodes = flags.has_filters() ? 4096 : 128};
  const double norm =
      graphon_gradient(model, parameters, w, input, target, loss, fine).value.norm();
  const std::vector<double> sizes(flags.nodes.begin(), flags.nodes.end());
  const double slope = log_slope(sizes, curves.gradient_gap);
  const double output_slope = log_slope(sizes, curves.output_gap);
  program.say("");
  program.print(table_of(flags, curves, norm));
  program.say(
      "\nThe gradient gap has slope {:.2f} and the output gap {:.2f}; the theory's is -0.5.", slope,
      output_slope);
  if (flags.has_filters()) {
    report_bounds(program, network, curves, norm);
  }

  const Results results = program.results();
  results["nodes"] = flags.nodes;
  results["gradient_gap"] = curves.gradient_gap;
  results["slope"] = slope;
  results["output_gap"] = curves.output_gap;
  results["output_slope"] = output_slope;
  results["gradient_norm"] = norm;
  LinePlot plot{
      .title = "A network on sampled graphs against its graphon limit",
      .x = {"nodes", true},
      .y = {"gap", true},
      .series = {{"gradient gap", sizes, curves.gradient_gap, {}, Stroke::line_and_points},
                 {"gradient bound", sizes, curves.gradient_bound, {}, Stroke::dashed},
                 {"output gap", sizes, curves.output_gap, {}, Stroke::line_and_points},
                 {"output bound", sizes, curves.output_bound, {}, Stroke::dashed}}};
  std::erase_if(plot.series, [](const auto& series) { return series.y.empty(); });
  program.plot("transfer", plot);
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
  program.option("--width", flags.width, "The features between the two layers").between(1, 1024);
  program.option("--taps", flags.taps, "The taps of each filter").between(1, 64);
  program.option("--rate", flags.rate, "The graphon is 0.8 exp(-rate |u - v|)").at_least(0);
  program
      .option("--threshold", flags.threshold, "The bounds' c: the smallest eigenvalue in the band")
      .between(0.01, 1);
  program.option("--latents", flags.latents, "Where nodes lie; the bounds assume the grid")
      .choices({"grid", "uniform"});
  program
      .option("--network", flags.network,
              "Random filters, or a trained EdgeConv with a mean, on at most 1000 nodes")
      .choices({"filters", "edges"});
  return program.run(argc, argv, [&] {
    if (!flags.has_filters() && flags.nodes == Flags().nodes) {
      std::erase_if(flags.nodes, [](Index n) { return n > most_edge_nodes; });
    }
    std::sort(flags.nodes.begin(), flags.nodes.end());
    if (flags.nodes.empty() || flags.nodes.front() == flags.nodes.back()) {
      throw Error("--nodes needs two different sizes to give a slope");
    }
    require(flags.has_filters() || flags.nodes.back() <= most_edge_nodes,
            "--network edges takes at most {} nodes, not {}", most_edge_nodes, flags.nodes.back());
    const Key key{program.seed()};
    const Network network = flags.has_filters() ? make_network(flags, key.child(0))
                                                : train_edge_network(program, flags, key.child(0));
    const Curves curves = measure(network, flags, key.child(1));
    if (flags.has_filters()) {
      report_assumptions(program, network.assumptions(flags.nodes.front()));
    }
    report_gaps(program, network, flags, curves);
  });
}
