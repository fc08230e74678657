#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <graphonet/core/error.hpp>
#include <graphonet/core/settings.hpp>
#include <graphonet/train/batch_size.hpp>
#include <graphonet/train/state.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace graphonet {

/// What a schedule knows when an epoch is about to start.
struct GrowthContext {
  Index epoch = 0;   ///< From 0.
  Index epochs = 1;  ///< How many are planned.
  Index nodes = 0;   ///< The size of the last epoch's graph; 0 before the first.
  /// The gradient at the present parameters, or at their average if one is kept, without dropout,
  /// on the first batch that the source gives for a size. Calls with an equal `draw` share one key,
  /// so their graphs are nested; others are independent. Each call costs a graph and a step.
  std::function<Vector<double>(BatchSize size, std::uint64_t draw)> gradient{};
  std::span<const EpochRecord> history{};  ///< One record for each finished epoch.
  Index parameter_count = 0;               ///< That of the model.
  std::optional<Index> max_nodes{};        ///< That of the source, if it has one.
  /// What a step of a size costs, as a share of one at full size. It is set only if the
  /// source takes a fanout. Each call costs a graph.
  std::function<double(BatchSize size)> share{};
};

/// Gives the number of nodes for an epoch, or its `BatchSize`:
/// `Index operator()(const GrowthContext&) const`. It may also name a size that a run must have
/// tried before `patience` ends it. A run that stalls goes there, and has its patience again:
///
///     BatchSize final_size(const GrowthContext&) const;
template <class S>
concept Schedule = std::is_invocable_r_v<Index, const S&, const GrowthContext&> ||
                   std::is_invocable_r_v<BatchSize, const S&, const GrowthContext&>;

namespace detail {

inline BatchSize as_size(Index nodes) { return {nodes}; }
inline BatchSize as_size(BatchSize size) { return size; }

inline void require_growth(std::string_view type, Index start, Index limit) {
  require(start >= 1 && start <= limit, type, " has start = ", start, " and limit = ", limit,
          "; it needs 1 <= start <= limit");
}

inline Index at_most(Index limit, double nodes) {
  return nodes < static_cast<double>(limit) ? static_cast<Index>(std::llround(nodes)) : limit;
}

template <class = void>
Settings growth_settings(const std::string& type, Index start, Index limit, const Settings& more) {
  Settings settings{
      {"type", type}, {"start", std::to_string(start)}, {"limit", std::to_string(limit)}};
  settings.insert(more.begin(), more.end());
  return settings;
}

}  // namespace detail

/// The same size in every epoch.
struct FixedSize {
  Index nodes = 0;   ///< At least 1.
  Index fanout = 0;  ///< See `BatchSize`.

  /// See `Schedule`.
  BatchSize operator()(const GrowthContext& /*context*/) const { return {nodes, fanout}; }
  /// See `Settings`.
  Settings settings() const {
    Settings all{{"type", "FixedSize"}, {"nodes", std::to_string(nodes)}};
    if (fanout != 0) {
      all["fanout"] = std::to_string(fanout);
    }
    return all;
  }
};

/// n = min(start + step · epoch, limit), as in the paper's experiments.
struct LinearGrowth {
  Index start = 0;  ///< The first size; at least 1.
  Index limit = 0;  ///< The largest size; at least `start`.
  /// At least 1. If empty, it is such that the last epoch is the first at the limit.
  std::optional<Index> step{};

  /// See `Schedule`. Throws on a field out of range.
  Index operator()(const GrowthContext& context) const {
    detail::require_growth("LinearGrowth", start, limit);
    detail::require(step.value_or(1) >= 1, "LinearGrowth has step = ", step.value_or(1),
                    "; it must be at least 1");
    if (!step && context.epoch + 1 >= context.epochs) {
      return limit;
    }
    const double each =
        step ? static_cast<double>(*step)
             : static_cast<double>(limit - start) / static_cast<double>(context.epochs - 1);
    return detail::at_most(limit,
                           static_cast<double>(start) + each * static_cast<double>(context.epoch));
  }

  /// See `Settings`.
  Settings settings() const {
    return detail::growth_settings("LinearGrowth", start, limit,
                                   {{"step", step ? std::to_string(*step) : "automatic"}});
  }
};

/// n = min(start · factor^epoch, limit). Most epochs are small, so it costs the least.
struct GeometricGrowth {
  Index start = 0;  ///< The first size; at least 1.
  Index limit = 0;  ///< The largest size; at least `start`.
  /// Above 1. If empty, it is such that the last epoch is the first at the limit.
  std::optional<double> factor{};

  /// See `Schedule`. Throws on a field out of range.
  Index operator()(const GrowthContext& context) const {
    detail::require_growth("GeometricGrowth", start, limit);
    detail::require(detail::is_positive(factor.value_or(2) - 1),
                    "GeometricGrowth has factor = ", factor.value_or(2), "; it must be above 1");
    if (!factor && context.epoch + 1 >= context.epochs) {
      return limit;
    }
    const double each = factor ? *factor
                               : std::pow(static_cast<double>(limit) / static_cast<double>(start),
                                          1 / static_cast<double>(context.epochs - 1));
    return detail::at_most(
        limit, static_cast<double>(start) * std::pow(each, static_cast<double>(context.epoch)));
  }

  /// See `Settings`.
  Settings settings() const {
    return detail::growth_settings(
        "GeometricGrowth", start, limit,
        {{"factor", factor ? detail::exact_text(*factor) : "automatic"}});
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::growth_settings)
