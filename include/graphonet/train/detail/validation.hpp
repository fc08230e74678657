#pragma once

#include <graphonet/train/state.hpp>
#include <span>

// When a run validates, and how long that has shown no gain.
namespace graphonet::detail {

/// The nodes that the steps since the last validation have seen, with those of `latest`.
inline Index nodes_since_validation(std::span<const EpochRecord> past, const EpochRecord& latest) {
  Index seen = 0;
  const EpochRecord* later = &latest;
  for (auto epoch = past.rbegin(); epoch != past.rend(); later = &*epoch++) {
    seen += later->nodes * (later->steps - epoch->steps);
    if (epoch->validation) {
      return seen;
    }
  }
  return seen + later->nodes * later->steps;
}

/// The validations since the last that counted as an improvement. The count starts afresh at the
/// final size, since what smaller graphs reached says nothing of what that can.
struct Stall {
  Index final_size = 0;
  Index nodes = 0;  ///< Of the last epoch.
  double score_to_beat = unbounded;
  Index validations = 0;

  bool is_final() const { return nodes >= final_size; }

  void observe(const EpochRecord& epoch, double min_improvement) {
    if (!is_final() && epoch.nodes >= final_size) {
      *this = {final_size};
    }
    nodes = epoch.nodes;
    if (!epoch.validation) {
      return;
    }
    ++validations;
    if (!is_nan(*epoch.validation) && *epoch.validation < score_to_beat) {
      *this = {final_size, nodes, *epoch.validation - min_improvement, 0};
    }
  }
};

}  // namespace graphonet::detail
