#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <graphonet/analysis/oversmoothing.hpp>
#include <optional>
#include <oversmoothing/network.hpp>
#include <string>
#include <support/program.hpp>
#include <support/statistics.hpp>
#include <utility>
#include <vector>

namespace graphonet::examples::oversmoothing {

/// One draw of a network.
struct Run {
  OversmoothingReport report{};      ///< Of all but the classifier.
  std::optional<double> accuracy{};  ///< If it was trained.
  bool is_preset = true;             ///< Whether it is one of the experiment's networks.

  /// Whether `decades` is the split with the certificate, as in the paper's experiment.
  bool shows_certified_split() const { return is_preset && report.split; }

  /// The decay by cause.
  DecadesLost decades() const {
    const auto [weights, graph, activation] = report.split.value_or(DecaySplit{}).decades;
    return shows_certified_split() ? DecadesLost{weights, graph, activation} : report.decades;
  }
};

/// All draws of a network.
struct Outcome {
  Network network;          ///< Its settings.
  std::vector<Run> runs{};  ///< One for each repeat.

  /// Such as "gat relu".
  std::string name() const {
    return network.activation.empty() ? network.model : network.model + " " + network.activation;
  }

  /// `value(run)` for each run.
  std::vector<double> each(const auto& value) const {
    std::vector<double> values(runs.size());
    std::ranges::transform(runs, values.begin(), value);
    return values;
  }

  /// The decades that each run lost to `cause`.
  std::vector<double> decades(double DecadesLost::* cause) const {
    return each([&](const Run& run) { return run.decades().*cause; });
  }
};

/// The causes of decay, by name.
inline constexpr std::array causes{
    std::pair{"weights", &DecadesLost::weights}, std::pair{"graph", &DecadesLost::graph},
    std::pair{"activation", &DecadesLost::activation}, std::pair{"norm", &DecadesLost::norm},
    std::pair{"skip", &DecadesLost::skip}};

/// Writes all of `run` into `results`.
inline void store(const Results& results, const Run& run) {
  const OversmoothingReport& report = run.report;
  for (const Smoothness& layer : report.layers) {
    results["mu"].append() = layer.mu;
    results["norm"].append() = layer.norm;
    results["relative_mu"].append() = layer.relative_mu;
    results["log10_dirichlet_energy"].append() = layer.dirichlet_energy.log10();
    results["rayleigh_quotient"].append() = layer.rayleigh_quotient;
    results["cosine_distance"].append() = layer.cosine_distance;
    results["numerical_rank"].append() = layer.numerical_rank;
    results["effective_rank"].append() = layer.effective_rank;
  }
  results["rate"] = report.fit.rate;
  results["relative_rate"] = report.fit.relative_rate;
  results["r_squared"] = report.fit.r_squared;
  const auto store_any = [](Results place, const auto& value) {
    if (value) {
      place = *value;
    } else {
      place = std::nan("");
    }
  };
  store_any(results["floor_layer"], report.fit.floor_layer);
  store_any(results["overflow_layer"], report.overflow_layer);
  store_any(results["epsilon"], report.epsilon);
  store_any(results["accuracy"], run.accuracy);
  for (const OversmoothingFinding& finding : report.assumptions) {
    const Results entry = results["assumptions"].append();
    store_any(entry["holds"], finding.holds);
    entry["reason"] = finding.reason;
  }
  for (const auto& [name, cause] : causes) {
    results["decades"][name] = run.decades().*cause;
    for (const DecadesLost& layer : report.decades_by_layer) {
      results["decades_by_layer"][name].append() = layer.*cause;
    }
  }
  results["start"] = report.split && run.is_preset ? report.split->start : report.start;
  if (report.split) {
    results["log10_certificate"] = report.split->log10_certificate;
  } else {
    results["why_no_split"] = report.why_no_split;
  }
  results["gradient_norms"] = report.gradient_norms;
  results["verdict"] = report.verdict.text;
  store_any(results["shrinks_from"], report.verdict.shrinks_from);
  store_any(results["grows_from"], report.verdict.grows_from);
  store_any(results["agrees_from"], report.verdict.agrees_from);
  store_any(results["loses_rank_from"], report.verdict.loses_rank_from);
  results["cut_short"] = report.cut_short;
}

/// A row for each network, of means over the repeats.
inline Table summary(const std::vector<Outcome>& outcomes) {
  Table table({"network", "decades lost", "weights", "graph", "activation", "norm", "skip", "rate",
               "R^2", "mu/|X|", "rank", "accuracy"});
  const auto cell = [](const std::vector<double>& values, int digits) -> std::string {
    return std::isnan(mean(values)) ? "-" : fmt::format("{:.{}f}", mean(values), digits);
  };
  for (const Outcome& outcome : outcomes) {
    const auto lost = outcome.each([](const Run& run) { return run.report.decades.total(); });
    const auto last = [&](double Smoothness::* measure) {
      return outcome.each([&](const Run& run) { return run.report.layers.back().*measure; });
    };
    table.add(
        {outcome.name(),
         cell(lost, 1) + (lost.size() > 1 ? " +- " + cell({deviation(lost)}, 1) : ""),
         cell(outcome.decades(&DecadesLost::weights), 1),
         cell(outcome.decades(&DecadesLost::graph), 1),
         cell(outcome.decades(&DecadesLost::activation), 1),
         cell(outcome.decades(&DecadesLost::norm), 1), cell(outcome.decades(&DecadesLost::skip), 1),
         cell(outcome.each([](const Run& run) { return run.report.fit.rate; }), 3),
         cell(outcome.each([](const Run& run) { return run.report.fit.r_squared; }), 3),
         fmt::format("{:.2g}", mean(last(&Smoothness::relative_mu))),
         cell(last(&Smoothness::effective_rank), 2),
         cell(outcome.each([](const Run& run) { return run.accuracy.value_or(std::nan("")); }),
              3)});
  }
  return table;
}

/// A row for each layer of `report`; of more than 32, for the powers of two and the last.
inline Table by_layer(const OversmoothingReport& report) {
  Table table({"layer", "|X|", "mu", "mu/|X|", "rank", "gradient"});
  const Index last = std::ssize(report.layers) - 1;
  for (Index t = 0; t <= last; ++t) {
    const Smoothness& layer = report.layers[t];
    const auto cell = [](double value) -> std::string {
      return std::isnan(value) ? "-" : fmt::format("{:.3g}", value);
    };
    const bool has_gradient = t > 0 && t <= std::ssize(report.gradient_norms);
    if (last <= 32 || (t & (t - 1)) == 0 || t == last) {
      table.add({t == 0 ? "input" : std::to_string(t), cell(layer.norm), cell(layer.mu),
                 cell(layer.relative_mu), cell(layer.effective_rank),
                 has_gradient ? cell(report.gradient_norms[t - 1]) : "-"});
    }
  }
  return table;
}

/// Says what the table cannot: the first network's verdict and assumptions, and where a report
/// falls short.
inline void explain(const Program& program, const std::vector<Outcome>& outcomes) {
  const OversmoothingReport& first = outcomes.front().runs.front().report;
  program.say("For the first draw of {}:", outcomes.front().name());
  program.say("  {}", first.verdict.text);
  for (const std::string& sentence : first.cut_short) {
    program.say("  {}", sentence);
  }
  for (int number = 1; const auto& [holds, reason] : first.assumptions) {
    program.say("  A{} {}: {}.", number++, !holds ? "unknown" : *holds ? "holds" : "fails", reason);
  }
  if (first.split) {
    program.say("  The last mu is 10^{:.1f}, and is certified to be at most 10^{:.1f}.",
                std::log10(first.layers.back().mu), first.split->log10_certificate);
  }
  for (const Outcome& outcome : outcomes) {
    const OversmoothingReport& report = outcome.runs.front().report;
    if (!report.split) {
      program.say("{} has no certificate: {}.", outcome.name(), report.why_no_split);
    }
    if (report.fit.floor_layer) {
      program.say("{} reaches the rounding floor at layer {}; from there on mu is noise.",
                  outcome.name(), *report.fit.floor_layer);
    }
  }
}

/// log₁₀ of `measure` by layer: the mean and deviation over the repeats.
inline Series curve(const Outcome& outcome, double Smoothness::* measure) {
  Series series{.name = outcome.name(),
                .stroke = outcome.network.is_cured() ? Stroke::dashed : Stroke::line};
  const auto depths =
      outcome.each([](const Run& run) { return static_cast<double>(run.report.layers.size()); });
  for (Index layer = 0; layer < static_cast<Index>(std::ranges::min(depths)); ++layer) {
    const auto logs =
        outcome.each([&](const Run& run) { return std::log10(run.report.layers[layer].*measure); });
    series.y.push_back(mean(logs));
    if (logs.size() > 1) {
      series.spread.push_back(deviation(logs));
    }
  }
  return series;
}

/// For each model, μ and μ/‖X‖ against depth with the cures beside it; and the splits as bars.
inline void plot(Program& program, const std::vector<Outcome>& outcomes) {
  const auto plot_beside_cures = [&](const std::string& model) {
    LinePlot absolute{.title = model, .x = {"layer"}, .y = {"log10 mu"}};
    LinePlot relative{.title = model, .x = {"layer"}, .y = {"log10 mu/|X|"}};
    for (const Outcome& outcome : outcomes) {
      if (outcome.network.model == model || outcome.network.is_cured()) {
        absolute.series.push_back(curve(outcome, &Smoothness::mu));
        relative.series.push_back(curve(outcome, &Smoothness::relative_mu));
      }
    }
    program.plot("mu_" + model, std::move(absolute));
    program.plot("relative_mu_" + model, std::move(relative));
  };
  BarChart bars{.title = "Where mu went", .y = {"decades lost"}};
  for (const auto& cause : causes) {
    bars.series.push_back({.name = cause.first});
  }
  std::string plotted;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.network.is_cured() &&
        std::exchange(plotted, outcome.network.model) != outcome.network.model) {
      plot_beside_cures(plotted);
    }
    bars.groups.push_back(outcome.name());
    for (std::size_t i = 0; i < causes.size(); ++i) {
      bars.series[i].values.push_back(mean(outcome.decades(causes[i].second)));
    }
  }
  if (plotted.empty()) {
    plot_beside_cures("cures");
  }
  program.plot("decades", std::move(bars));
}

}  // namespace graphonet::examples::oversmoothing
