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

/// Counts the validations, and the nodes seen, since the last that was an improvement.
struct Stall {
  Index patience = 0;
  double min_improvement = 0;
  Index patience_nodes = 0;
  double score_to_beat = unbounded;
  Index validations = 0;
  Index seen_at_start = 0;
  Index seen = 0;  ///< At the last validation.

  bool has_run_out() const {
    return validations >= patience && seen - seen_at_start >= patience_nodes;
  }

  void observe(const EpochRecord& epoch) {
    if (has_run_out()) {  // The run has gone on at its final size.
      restart();
    }
    if (!epoch.validation) {
      return;
    }
    ++validations;
    seen = epoch.nodes_seen;
    if (!is_nan(*epoch.validation) && *epoch.validation < score_to_beat) {
      score_to_beat = *epoch.validation - min_improvement;
      restart();
    }
  }

 private:
  void restart() {
    validations = 0;
    seen_at_start = seen;
  }
};

}  // namespace graphonet::detail
