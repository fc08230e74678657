#pragma once

#include <deque>
#include <graphonet/graph/edit.hpp>
#include <mutex>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// What a degree adds up, after the loops have been edited.
struct DegreeRule {
  bool unweighted = false;
  bool outgoing = false;
  LoopEdit loops = LoopEdit::none;
  double loop_weight = 1;

  bool adds_loops() const { return loops == LoopEdit::add_missing || loops == LoopEdit::append; }

  friend bool operator==(const DegreeRule&, const DegreeRule&) = default;
};

/// The degrees of a whole graph, by which its parts are normalised. Those under each rule are found
/// on first use. Threads may share it.
template <Real T>
class WholeDegrees {
 public:
  /// `rows` must outlive this.
  explicit WholeDegrees(const Csr<T>& rows) : rows_(rows) {}

  const std::vector<double>& under(const DegreeRule& rule) const;
  /// What `entry`, which is no loop, adds to one of them.
  double part_of(Index entry, const DegreeRule& rule) const {
    return rule.unweighted ? 1 : rows_.weights[entry];
  }

 private:
  const Csr<T>& rows_;
  mutable std::mutex mutex_;
  mutable std::deque<std::pair<DegreeRule, std::vector<double>>> known_;
};

template <Real T>
const std::vector<double>& WholeDegrees<T>::under(const DegreeRule& rule) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [other, degrees] : known_) {
    if (other == rule) {
      return degrees;
    }
  }
  std::vector<double> degrees(rows_.rows());
  for (Index row = 0; row < rows_.rows(); ++row) {
    auto loop = static_cast<T>(rule.loop_weight);
    for (Index entry = rows_.offsets[row]; entry < rows_.offsets[row + 1]; ++entry) {
      const Index column = rows_.columns[entry];
      const T weight = rule.unweighted ? 1 : rows_.weights[entry];
      if (column == row && rule.loops != LoopEdit::none && rule.loops != LoopEdit::append) {
        loop = weight;
      } else {
        degrees[rule.outgoing ? column : row] += weight;
      }
    }
    degrees[row] += rule.adds_loops() ? loop : 0;
  }
  return known_.emplace_back(rule, std::move(degrees)).second;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::WholeDegrees)
