#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/detail/fields.hpp>
#include <graphonet/train/schedules.hpp>
#include <optional>
#include <span>
#include <string>

namespace graphonet {

/// Growth that needs no tuning. It measures nothing of its own: it reads the run's history. It is
/// made for epochs of about ten steps, with `TrainOptions::fresh_batches`.
///
/// - For P parameters, its unit is P/16 nodes, but from 16 to 256: a small model learns from few.
/// - The first size is two units, and at least 64 and √P. On fewer nodes, a step's fixed costs
///   outweigh the graph's.
/// - While the loss falls by 2% an epoch, the size still has something to teach, and stays as it
///   is. Otherwise it grows by a tenth, and by at least a unit.
/// - It stops growing while its best score is no better, by a thousandth, than the best at up to a
///   quarter of the size. The score is the validation value, or without any the loss.
/// - It always ends at the limit, since small graphs can hide what larger ones would teach. It goes
///   there when `TrainOptions::patience` runs out, and is at least limit/2ᵏ when a tenth of the
///   epochs and k more are to follow.
struct AutomaticGrowth {
  /// The largest size; at least 1. If empty, it is the source's `max_nodes()`.
  std::optional<Index> limit{};

  /// See `Schedule`. Throws if there is no limit, or it is below 1.
  Index operator()(const GrowthContext& context) const {
    constexpr double least_start = 64;
    constexpr double least_progress = 0.02;
    detail::require(limit || context.max_nodes,
                    "AutomaticGrowth needs a limit, since the source has no max_nodes()");
    const Index most = limit ? *limit : *context.max_nodes;
    detail::require_positive("AutomaticGrowth", "limit", most);
    const std::span<const EpochRecord> past = context.history;
    const auto parameters = static_cast<double>(context.parameter_count);
    const double unit = std::clamp(parameters / 16, 16.0, 256.0);
    double wanted = std::max({2 * unit, least_start, std::sqrt(parameters)});
    if (!past.empty()) {
      const double before = past.size() > 1 ? past[past.size() - 2].loss : detail::unbounded;
      const bool stalls = before - past.back().loss <= least_progress * std::abs(past.back().loss);
      const auto nodes = static_cast<double>(context.nodes);
      wanted = nodes + (stalls && larger_graphs_help(past) ? std::max(unit, nodes / 10) : 0);
    }
    const Index to_spare = context.epochs - 1 - context.epoch - context.epochs / 10;
    const double to_finish = static_cast<double>(most) * std::exp2(-static_cast<double>(to_spare));
    return detail::at_most(most, std::max(wanted, to_finish));
  }

  /// See `Schedule`.
  std::optional<Index> final_size(std::optional<Index> max_nodes) const {
    return limit ? limit : max_nodes;
  }

  /// See `Settings`.
  Settings settings() const {
    return {{"type", "AutomaticGrowth"}, {"limit", limit ? std::to_string(*limit) : "automatic"}};
  }

 private:
  static bool larger_graphs_help(std::span<const EpochRecord> past) {
    constexpr double least_gain = 1e-3;
    const bool validates = std::ranges::any_of(
        past, [](const EpochRecord& epoch) { return epoch.validation.has_value(); });
    std::optional<double> best_small;
    std::optional<double> best_large;
    for (const EpochRecord& epoch : past) {
      const std::optional<double> score = validates ? epoch.validation : epoch.loss;
      std::optional<double>& best = 4 * epoch.nodes <= past.back().nodes ? best_small : best_large;
      if (score && !detail::is_nan(*score)) {
        best = std::min(*score, best.value_or(*score));
      }
    }
    return !best_small || !best_large ||
           *best_large < *best_small - least_gain * std::abs(*best_small);
  }
};

}  // namespace graphonet
