#pragma once

#include <algorithm>
#include <graphonet/program/detail/operations/table.hpp>
#include <span>
#include <vector>

namespace graphonet::detail {

/// The slots of the flat vector that are not trained, and what a training pass measured for them.
/// Parameters are read-only in a pass, so the running averages move afterwards, in `apply`.
template <Real T>
class RunningStatistics {
 public:
  /// The sums of one batch norm over its rows.
  struct Moments {
    Index mean_offset = 0;
    Index variance_offset = 0;
    double momentum = 0;
    double count = 0;
    std::vector<double> mean;
    std::vector<double> squares;  ///< Σ (x − mean)².
  };

  /// Gives each batch norm of `program` its number.
  [[gnu::cold]] explicit RunningStatistics(Program& program) {
    for (Record& record : program.records) {
      if (record.is_statistic) {
        slots_.push_back(
            {record.first, std::vector<T>(program.domains[record.domain].rows * record.width)});
      }
      if (record.kind == "batch_norm") {
        const std::vector<double> zeros(record.width);
        record.first = std::ssize(moments_);
        moments_.push_back({program[record.inputs[1]].first, program[record.inputs[2]].first,
                            record.b, 0, zeros, zeros});
      }
    }
  }

  bool empty() const { return slots_.empty(); }
  /// One for each batch norm, in the program's order.
  std::span<Moments> moments() { return moments_; }

  /// Notes the slots as they are before a pass, in which nothing has been measured yet.
  void begin_pass(const T* parameters) {
    for (auto& [offset, before] : slots_) {
      std::copy_n(parameters + offset, before.size(), before.begin());
    }
    for (Moments& sums : moments_) {
      sums.count = 0;
    }
  }

  /// Sets the slots to what they were, whatever an optimiser did to them, moved by the moments.
  void apply(T* parameters) const {
    for (const auto& [offset, before] : slots_) {
      std::copy(before.begin(), before.end(), parameters + offset);
    }
    for (const Moments& sums : moments_) {
      const auto move = [&](T& average, double measured) {
        const auto moved = static_cast<T>(average + sums.momentum * (measured - average));
        average = is_finite(moved) ? moved : average;  // One batch that overflows spoils nothing.
      };
      for (Index j = 0; sums.count > 1 && j < std::ssize(sums.mean); ++j) {
        move(parameters[sums.mean_offset + j], sums.mean[j]);
        move(parameters[sums.variance_offset + j], sums.squares[j] / (sums.count - 1));
      }
    }
  }

 private:
  struct Slot {
    Index offset;
    std::vector<T> before;
  };

  std::vector<Slot> slots_;
  std::vector<Moments> moments_;
};

}  // namespace graphonet::detail
