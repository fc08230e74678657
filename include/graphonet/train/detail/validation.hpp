#pragma once

#include <algorithm>
#include <graphonet/train/state.hpp>
#include <span>

// When a run validates, and how long that has shown no gain.
namespace graphonet::detail {

/// What the steps had seen at the last validation.
inline Index nodes_at_validation(std::span<const EpochRecord> past) {
  const auto last = std::find_if(past.rbegin(), past.rend(), [](const EpochRecord& epoch) {
    return epoch.validation.has_value();
  });
  return last != past.rend() ? last->nodes_seen : 0;
}

/// Counts the validations since the last that was an improvement.
struct Stall {
  Index patience = 0;
  double min_improvement = 0;
  double score_to_beat = unbounded;
  Index validations = 0;

  bool has_run_out() const { return validations >= patience; }

  void observe(const EpochRecord& epoch) {
    validations = has_run_out() ? 0 : validations;  // The run has gone on at its final size.
    validations += epoch.validation ? 1 : 0;
    if (epoch.validation && !is_nan(*epoch.validation) && *epoch.validation < score_to_beat) {
      score_to_beat = *epoch.validation - min_improvement;
      validations = 0;
    }
  }
};

}  // namespace graphonet::detail
