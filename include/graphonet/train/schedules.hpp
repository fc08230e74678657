#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <graphonet/core/error.hpp>
#include <graphonet/core/settings.hpp>
#include <graphonet/train/state.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace graphonet {

/// What a schedule knows when an epoch is about to start.
struct GrowthContext {
  Index epoch = 0;   ///< From 0.
  Index epochs = 1;  ///< How many are planned.
  Index nodes = 0;   ///< The size of the last epoch's graph; 0 before the first.
  /// The gradient at the present parameters, without dropout, on the first batch that the source
  /// gives for a number of nodes. Calls with an equal `draw` share one key, so
  /// their graphs are nested; others are independent. Each call costs a graph and a step.
  std::function<Vector<double>(Index nodes, std::uint64_t draw)> gradient{};
  std::span<const EpochRecord> history{};  ///< One record for each finished epoch.
  Index parameter_count = 0;               ///< That of the model.
  std::optional<Index> max_nodes{};        ///< That of the source, if it has one.
};

/// Gives the number of nodes for an epoch: `Index operator()(const GrowthContext&) const`. It may
/// also name a size, given the source's largest, short of which `patience` ends no run. A run that
/// stalls goes there at once:
///
///     std::optional<Index> final_size(std::optional<Index> max_nodes) const;
template <class S>
concept Schedule = requires(const S& schedule, const GrowthContext& context) {
  { schedule(context) } -> std::convertible_to<Index>;
};

namespace detail {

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
  Index nodes = 0;  ///< At least 1.

  /// See `Schedule`.
  Index operator()(const GrowthContext& /*context*/) const { return nodes; }
  /// See `Settings`.
  Settings settings() const { return {{"type", "FixedSize"}, {"nodes", std::to_string(nodes)}}; }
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
