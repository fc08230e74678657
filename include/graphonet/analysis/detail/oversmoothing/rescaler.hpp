#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/oversmoothing/reporter.hpp>
#include <graphonet/analysis/detail/oversmoothing/watch.hpp>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Forward passes that scale the parameters of each product as they meet its result.
template <Real T>
class Rescaler {
 public:
  Rescaler(const Model<T>& model, Vector<T> parameters);
  Vector<T> run(const Batch<T>& batch, std::optional<double> size) &&;

 private:
  /// Parameters that some values are proportional to, if all are scaled alike.
  struct Unit {
    std::vector<Index> factors{};  ///< Each is a parameter, or a part of one.
    Index last = absent;           ///< The last of those values, by which it is measured.
    double scale = 1;              ///< So far.
    std::optional<double> first_gap{};
    bool is_left = false;
  };

  bool take(Index factor, Index unit);
  Index begin_unit(const Record& product);
  Index unit_of(Index value);
  Index merged(Index a, Index b);
  void rescale(Index value, View<T> y);
  void scale(Unit& unit, double factor);

  Workspace<T> workspace_;
  const Network& program_;
  Blocks blocks_;
  Vector<T> parameters_;
  std::vector<double> shares_;  ///< Of `size_`, by place.
  double size_ = 1;
  std::vector<Unit> units_;
  std::vector<Index> unit_;      ///< By value.
  std::vector<Index> taken_by_;  ///< For a parameter: the layer that uses it.
  bool has_changed_ = false;
};

template <Real T>
[[gnu::cold]] Rescaler<T>::Rescaler(const Model<T>& model, Vector<T> parameters)
    : workspace_(model),
      program_(data_of(model).program),
      blocks_(program_),
      parameters_(std::move(parameters)),
      shares_(blocks_.path().size(), 1),
      unit_(program_.size(), absent),
      taken_by_(program_.size(), absent) {
  const std::vector<PathStep>& path = blocks_.path();
  const auto branches = static_cast<double>(std::ranges::count(path, true, &PathStep::is_identity));
  for (Index place = 0; place < std::ssize(path); ++place) {
    if (path[place].is_identity) {
      std::fill(shares_.begin() + path[place].joins + 1, shares_.begin() + place, 1 / branches);
    }
  }
  for (Index value = 0; value < program_.size(); ++value) {
    const Index place = blocks_.place_of(value);
    const bool joins_skip =
        place != absent && path[place].value == value && path[place].is_identity;
    unit_[value] = place != absent && !joins_skip ? unit_of(value) : absent;
    if (unit_[value] != absent) {
      units_[unit_[value]].last = value;
    }
  }
}

// A weight that is frozen, computed or used before is no factor. The taps of a filter are parts of
// one parameter, which one layer takes in turn.
template <Real T>
[[gnu::cold]] bool Rescaler<T>::take(Index factor, Index unit) {
  const Record& part = program_[factor];
  const bool is_part = part.kind == "rearrange" && part.strides == std::vector<Index>{1};
  const Index whole = is_part ? part.inputs[0] : factor;
  if (program_[whole].kind != "parameter" || program_[whole].is_statistic ||
      taken_by_[factor] != absent ||
      (taken_by_[whole] != absent && taken_by_[whole] != part.layer)) {
    return false;
  }
  taken_by_[whole] = taken_by_[factor] = part.layer;
  units_[unit].factors.push_back(factor);
  return true;
}

template <Real T>
[[gnu::cold]] Index Rescaler<T>::merged(Index a, Index b) {
  if (a != b) {
    std::ranges::copy(units_[b].factors, std::back_inserter(units_[a].factors));
    units_[b] = {};
    std::ranges::replace(unit_, b, a);
  }
  return a;
}

template <Real T>
[[gnu::cold]] Index Rescaler<T>::begin_unit(const Record& product) {
  const Index own = std::ssize(units_);
  units_.emplace_back();
  const Index first = product.kind == "linear" ? 1 : product.count;
  bool has_all = first < std::ssize(product.inputs);
  for (Index k = first; has_all && k < std::ssize(product.inputs); ++k) {
    has_all = take(product.inputs[k], own);
  }
  return has_all ? own : absent;
}

// A product begins a unit. Within its layer, that goes on through what is linear in it, and takes
// in the biases and the other products that are added to it.
template <Real T>
[[gnu::cold]] Index Rescaler<T>::unit_of(Index value) {
  const Record& record = program_[value];
  if (record.kind == "linear" || (record.kind == "layer" && record.reach != Reach::entry)) {
    return begin_unit(record);
  }
  const auto unit = [&](std::size_t k) {
    const bool is_near =
        k < record.inputs.size() && program_[record.inputs[k]].layer == record.layer;
    return is_near ? unit_[record.inputs[k]] : absent;
  };
  if (record.kind == "add" || record.kind == "subtract") {
    if (unit(0) != absent && unit(1) != absent) {
      return merged(unit(0), unit(1));
    }
    return unit(0) != absent && take(record.inputs[1], unit(0)) ? unit(0) : absent;
  }
  if (record.kind == "multiply") {  // By a narrow factor, such as attention.
    const std::size_t wide =
        program_[record.inputs[0]].width >= program_[record.inputs[1]].width ? 0 : 1;
    return unit(1 - wide) == absent ? unit(wide) : absent;
  }
  const Cause cause = operation_of(record).cause;
  const bool is_linear = (cause == Cause::graph && record.kind != "softmax") ||
                         cause == Cause::none || (record.kind == "affine" && record.b == 0) ||
                         (record.kind == "reduce" && record.across);
  return is_linear && !is_hand_written(record) ? unit(0) : absent;
}

template <Real T>
void Rescaler<T>::scale(Unit& unit, double factor) {
  for (const Index value : unit.factors) {
    const Record& own = program_[value];
    const Index offset = own.first + (own.inputs.empty() ? 0 : program_[own.inputs[0]].first);
    parameters_.segment(offset, program_.domain_of(value).rows * own.width) *=
        static_cast<T>(factor);
  }
  unit.scale *= factor;
  has_changed_ = true;
}

// The pass goes on as if the result had followed its weights. Attention changes with them, so it
// does so only roughly, and the next pass corrects that.
template <Real T>
void Rescaler<T>::rescale(Index value, View<T> y) {
  Unit& unit = units_[unit_[value]];
  const double size = spread_of(Signal<T>{y.data(), y.rows(), y.cols()}).norm /
                      std::sqrt(static_cast<double>(std::max<Index>(y.size(), 1)));
  const double gap = std::log2(shares_[blocks_.place_of(value)] * size_ / size);
  if (unit.is_left || !is_positive(size) || std::abs(gap) < 0.01) {
    return;
  }
  // Hand-written code may not follow its weights at all.
  const bool is_opaque = program_[value].kind == "layer";
  unit.is_left = is_opaque && unit.first_gap && std::abs(gap) > std::abs(*unit.first_gap) / 2;
  unit.first_gap = unit.first_gap.value_or(gap);
  const double factor = unit.is_left ? 1 / unit.scale : std::exp2(gap);
  scale(unit, factor);
  y *= static_cast<T>(unit.is_left ? 1 : factor);
}

template <Real T>
Vector<T> Rescaler<T>::run(const Batch<T>& batch, std::optional<double> size) && {
  require_one_signal(workspace_.model(), batch);
  const Index width = program_[blocks_.path()[blocks_.ends()[1]].value].width;
  const double own = spread_of(signal_of(batch.input)).norm /
                     std::sqrt(static_cast<double>(batch.input.rows() * width));
  size_ = size.value_or(own > 0 ? std::min(own, 1.0) : 1);
  require(is_finite(size_) && size_ > 0, "the size is ", size_, "; it must be positive and finite");
  std::vector<Index> is_watched(program_.size());
  for (const Unit& unit : units_) {
    if (unit.last != absent) {
      is_watched[unit.last] = 1;
    }
  }
  watch_values<T>(workspace_, is_watched, [this](Index value, View<T> y) { rescale(value, y); });
  workspace_.bind_batch(batch);
  constexpr int most_rounds = 8;
  for (int round = 0; round == 0 || (std::exchange(has_changed_, false) && round < most_rounds);
       ++round) {
    workspace_.predict(Vector<T>(parameters_), batch.input);
  }
  return std::move(parameters_);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Rescaler)
