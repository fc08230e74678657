#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <graphonet/analysis/oversmoothing/report.hpp>
#include <locale>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Two digits of `value`.
inline std::string roughly(double value) {
  std::ostringstream digits;
  digits.imbue(std::locale::classic());
  digits.precision(2);
  digits << value;
  return digits.str();
}

/// The first layer of the unbroken run, up to the last, of those for which `holds` is true. One for
/// which it is empty is passed over.
template <class Holds>
std::optional<Index> holds_from(const OversmoothingReport& report, const Holds& holds) {
  std::optional<Index> from;
  for (Index t = std::ssize(report.layers) - 1; t > 0; --t) {
    const std::optional<bool> found = holds(t);
    if (found == false) {
      break;
    }
    from = found ? t : from;
  }
  return from;
}

/// The cause that took most from μ or, with a `sign` of −1, that added most.
inline std::string main_cause(const DecadesLost& lost, double sign) {
  const std::array<std::pair<double, const char*>, 5> causes{{{lost.weights, "the weights"},
                                                              {lost.graph, "the graph"},
                                                              {lost.activation, "the activations"},
                                                              {lost.norm, "the norms"},
                                                              {lost.skip, "the skip connections"}}};
  const auto [decades, name] =
      std::ranges::max(causes, {}, [&](const auto& cause) { return sign * cause.first; });
  return text("The largest cause is ", name, ", with ", roughly(sign * decades), " decades of mu ",
              sign > 0 ? "lost. " : "gained. ");
}

inline std::string findings_text(const OversmoothingReport& report) {
  const OversmoothingVerdict& verdict = report.verdict;
  const Smoothness& last = report.layers.back();
  const std::string growth = roughly(last.norm / report.layers.front().norm);
  std::string said;
  if (verdict.shrinks_from) {
    said += text("The features shrink from layer ", *verdict.shrinks_from, " on, and end ", growth,
                 " times the size of the input. ", main_cause(report.decades, 1));
  }
  if (verdict.grows_from) {
    said += text("The features grow from layer ", *verdict.grows_from, " on, and ",
                 report.overflow_layer ? text("overflow in layer ", *report.overflow_layer)
                                       : text("end ", growth, " times the size of the input"),
                 ". ", report.layers.size() > 1 ? main_cause(report.decades, -1) : "");
  }
  if (verdict.agrees_from) {
    said += text("The nodes agree from layer ", *verdict.agrees_from,
                 " on: in the end their differences are ", roughly(last.relative_mu),
                 " of the features' size. ");
  }
  if (verdict.loses_rank_from) {
    said += text("The features lose rank from layer ", *verdict.loses_rank_from,
                 " on: the nodes then differ in little but scale. ");
  }
  if (said.empty()) {
    said = "The features hold their size, their differences and their rank. ";
  }
  std::vector<double> lengths = report.gradient_norms;
  std::erase_if(lengths, [](double length) { return !is_finite(length); });
  if (!lengths.empty()) {
    const auto [least, most] = std::ranges::minmax(lengths);
    said += text("The layers' gradients have lengths from ", roughly(least), " to ", roughly(most),
                 ". ");
  }
  return said;
}

/// What most of a network's layers are like.
struct Architecture {
  bool is_residual = false;
  bool ends_in_sigmoid = false;
};

/// docs/deep-networks.md gives the grounds for each piece of advice.
inline std::string advice_text(const OversmoothingVerdict& verdict, Architecture architecture) {
  if (!verdict.shrinks_from && !verdict.grows_from && !verdict.agrees_from &&
      !verdict.loses_rank_from) {
    return "Nothing here calls for a change.";
  }
  const std::string best =
      "For the best score at depth, feed the first layer's output back into each layer and keep "
      "the weights near the identity, as Gcn2 does.";
  const std::string activation =
      architecture.ends_in_sigmoid
          ? "First replace Sigmoid with Tanh or Relu: it adds about 1/2 to every feature in each "
            "layer, whatever the weights. "
          : "";
  const std::string cure =
      architecture.is_residual
          ? "If you have not yet, try rescale_weights before training, which starts each branch "
            "small. "
          : "To make it train, put a Residual around each layer and then call rescale_weights; "
            "with Relu, neither is enough alone. ";
  return activation + cure + best;
}

/// Fills `report.verdict`. `widths` has an entry for each of `report.layers`.
inline void judge(OversmoothingReport& report, std::span<const Index> widths,
                  Architecture architecture) {
  const auto& layers = report.layers;
  // A norm in the first layer may set any size, whatever the input's units.
  const auto [least, most] =
      std::minmax({layers.front().norm, layers[layers.size() > 1 ? 1 : 0].norm});
  OversmoothingVerdict& verdict = report.verdict;
  verdict.grows_from = holds_from(
      report, [&, size = most](Index t) { return size > 0 && layers[t].norm > 100 * size; });
  if (report.overflow_layer) {
    verdict.grows_from = verdict.grows_from.value_or(*report.overflow_layer);
  }
  verdict.shrinks_from = holds_from(report, [&, size = least > 0 ? least : most](Index t) {
    return layers[t].norm < size / 100;
  });
  verdict.agrees_from = holds_from(report, [&](Index t) { return layers[t].relative_mu < 0.1; });
  verdict.loses_rank_from = holds_from(report, [&](Index t) {
    const double rank = layers[t].effective_rank;
    return widths[t] >= 4 && is_finite(rank) ? std::optional(rank < 2) : std::nullopt;
  });
  verdict.text = findings_text(report) + advice_text(verdict, architecture);
}

}  // namespace graphonet::detail
