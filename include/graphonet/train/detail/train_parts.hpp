#pragma once

#include <functional>
#include <graphonet/nn/objective.hpp>
#include <graphonet/train/schedules.hpp>
#include <graphonet/train/source.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A `Source` with its type erased.
template <Real T>
struct AnySource {
  std::function<std::vector<Batch<T>>(BatchSize, Key)> draw;
  std::optional<Index> max_nodes{};
  bool draws_in_parallel = false;
  std::function<Index(const Batch<T>&)> cost{};  ///< Set if it takes a fanout, as is the next.
  Index whole_cost = 0;
  std::function<Model<T>(const Model<T>&)> stand_in_for{};

  /// As `GrowthContext::share`. The key is always the same, so that a seed does not decide how a
  /// run grows.
  double share(BatchSize size) const {
    return static_cast<double>(cost(draw(size, {}).at(0))) / static_cast<double>(whole_cost);
  }
};

/// Borrows `source`.
template <Real T, class S>
[[gnu::cold]] AnySource<T> erase_source(const S& source) {
  if constexpr (requires { source.erased(); }) {
    return source.erased();
  }
  AnySource<T> any;
  if constexpr (requires { source.whole_cost(); }) {
    any.draw = [&source](BatchSize size, Key key) { return as_batches<T>(source(size, key)); };
    any.cost = [&source](const Batch<T>& batch) { return source.cost(batch); };
    any.whole_cost = source.whole_cost();
  } else {
    any.draw = [&source](BatchSize size, Key key) {
      require(size.fanout == 0, "the schedule gives a fanout of ", size.fanout,
              ", but only a BlockSource takes one");
      return as_batches<T>(source(size.nodes, key));
    };
  }
  if constexpr (requires { static_cast<Index>(source.max_nodes()); }) {
    any.max_nodes = static_cast<Index>(source.max_nodes());
  }
  if constexpr (requires { source.draws_in_parallel(); }) {
    any.draws_in_parallel = source.draws_in_parallel();
  }
  if constexpr (requires(const Model<T>& model) { source.stand_in_for(model); }) {
    any.stand_in_for = [&source](const Model<T>& model) { return source.stand_in_for(model); };
  }
  return any;
}

/// The parts of a run with their types erased, so that the loop is compiled once.
template <Real T>
struct TrainParts {
  AnySource<T> source;
  std::function<BatchSize(const GrowthContext&)> schedule;
  std::function<BatchSize(const GrowthContext&)> final_size;  ///< It may be empty.
  AnyLoss<T> loss;
  std::function<void(Vector<T>&, const Vector<T>&, OptimizerState<T>&, double rate_factor)> update;
  Settings settings;
  /// If set, stands in for `loss.sums`, to give the sums and undivided gradient of all processes.
  std::function<LossSums(Workspace<T>&, const Vector<T>&, const Batch<T>&, Vector<T>*,
                         const ForwardOptions&)>
      joint_sums{};
};

/// Borrows its arguments.
template <Real T, class S, class G, class L, class O>
[[gnu::cold]] TrainParts<T> erase_parts(const S& source, const G& schedule, const L& loss,
                                        const O& optimizer) {
  if constexpr (requires { schedule.limit <= source.max_nodes(); }) {
    if (const std::optional limit = schedule.limit) {
      require(*limit <= source.max_nodes(), "the schedule's limit is ", *limit,
              " nodes, but the source has ", source.max_nodes());
    }
  }
  TrainParts<T> parts{
      .source = erase_source<T>(source),
      .schedule = [&schedule](const GrowthContext& context) { return as_size(schedule(context)); },
      .final_size = {},
      .loss = AnyLoss<T>(loss),
      .update =
          [&optimizer, scaled = optimizer](Vector<T>& parameters, const Vector<T>& gradient,
                                           OptimizerState<T>& state, double factor) mutable {
            scaled.learning_rate = optimizer.learning_rate * factor;
            scaled.step(parameters, gradient, state);
          },
      .settings = {}};
  if constexpr (requires { schedule.final_size(GrowthContext{}); }) {
    parts.final_size = [&schedule](const GrowthContext& context) {
      return schedule.final_size(context);
    };
  }
  add_settings(parts.settings, "source.", settings_of(source));
  add_settings(parts.settings, "schedule.", settings_of(schedule));
  add_settings(parts.settings, "loss.", settings_of(loss));
  add_settings(parts.settings, "optimizer.", settings_of(optimizer));
  return parts;
}

}  // namespace graphonet::detail
