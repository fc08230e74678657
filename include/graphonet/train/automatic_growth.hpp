#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <graphonet/nn/detail/fields.hpp>
#include <graphonet/train/detail/gradient_test.hpp>
#include <optional>
#include <string>
#include <utility>

namespace graphonet {

/// Growth that needs no tuning. It raises the number of nodes, and on a `BlockSource` the fanout
/// too, by the test of the growing-graphs paper: a gradient is a good guide only while its error is
/// small beside it. It is made for epochs of about ten steps, with `TrainOptions::fresh_batches`.
///
/// - It starts with 256 nodes and a fanout of 2. A model of P parameters gets √P/2 nodes if that is
/// more, or its updates would outweigh
///   the graph. On a `BlockSource` it starts at full size if that batch has over an eighth of the
///   rows or of the cost.
/// - Whenever the number of epochs has doubled, it compares the gradients of four batches with
/// those at a higher fidelity: four times
///   the fanout, or without a fanout twice the nodes. If their *gap* is over 1/40 of a batch's
///   gradient, in squares, the fidelity doubles; and over 1/10, it doubles twice. If under 1/10 of
///   that gradient is not noise, the nodes double.
/// - A fanout is raised further, for as long as that adds under half to a block's cost.
/// - Noise takes a block to at most a quarter of the full cost. A gap that takes it past half makes
/// it full size.
/// - It never shrinks, and it ends exact: with every neighbour, or without a fanout at the limit.
/// It goes there for the last tenth of the
///   epochs, and when `TrainOptions::patience` runs out, unless a block then has no gap to the
///   exact one.
struct AutomaticGrowth {
  /// The largest size; at least 1. If empty, it is the source's `max_nodes()`.
  std::optional<Index> limit{};

  /// See `Schedule`. Throws if there is no limit, or it is below 1.
  BatchSize operator()(const GrowthContext& context) const {
    const std::optional<BatchSize> last = last_size(context);
    const BatchSize size = last ? *last : first_size(context);
    if (context.epochs - 1 - context.epoch <= context.epochs / 10) {
      return exact(context, size);
    }
    if (!last || size == full(context) ||
        !std::has_single_bit(static_cast<std::uint64_t>(context.epoch))) {
      return size;
    }
    const auto [signal, gap] =
        detail::test_gradient(context, size, finer(context, size, context.share ? 4 : 2));
    const BatchSize next =
        gap > most_gap
            ? within(context, topped_up(context, finer(context, size, gap > 4 * most_gap ? 4 : 2)),
                     0.5)
            : size;
    const Index nodes = std::min(most(context), 2 * next.nodes);
    const auto fits = [&](BatchSize larger, double share) {
      return within(context, larger, share) == larger;
    };
    const bool grows = signal < least_signal && fits({nodes, size.fanout}, 0.25) &&
                       (next == size || fits({nodes, next.fanout}, 0.5));
    return {grows ? nodes : next.nodes, next.fanout};
  }

  /// See `Schedule`.
  BatchSize final_size(const GrowthContext& context) const {
    const std::optional<BatchSize> last = last_size(context);
    const BatchSize size = last ? *last : first_size(context);
    const bool has_no_gap =
        last && context.share && size.fanout < BatchSize::all &&
        detail::test_gradient(context, size, {size.nodes, BatchSize::all}).gap <= most_gap;
    return has_no_gap ? size : exact(context, size);
  }

  /// See `Settings`.
  Settings settings() const {
    return {{"type", "AutomaticGrowth"}, {"limit", limit ? std::to_string(*limit) : "automatic"}};
  }

 private:
  static constexpr double most_gap = 1.0 / 40;
  static constexpr double least_signal = 1.0 / 10;

  Index most(const GrowthContext& context) const {
    detail::require(limit || context.max_nodes,
                    "AutomaticGrowth needs a limit, since the source has no max_nodes()");
    const Index nodes = limit ? *limit : *context.max_nodes;
    detail::require_positive("AutomaticGrowth", "limit", nodes);
    return nodes;
  }

  BatchSize full(const GrowthContext& context) const {
    return {most(context), context.share ? BatchSize::all : 0};
  }

  /// Nothing at the start, or after epochs on another kind of source.
  static std::optional<BatchSize> last_size(const GrowthContext& context) {
    if (context.history.empty() ||
        (context.history.back().fanout > 0) != static_cast<bool>(context.share)) {
      return std::nullopt;
    }
    return BatchSize{context.history.back().nodes, context.history.back().fanout};
  }

  BatchSize first_size(const GrowthContext& context) const {
    const double nodes =
        std::max(256.0, std::sqrt(static_cast<double>(context.parameter_count)) / 2);
    const BatchSize size{detail::at_most(most(context), nodes), context.share ? 2 : 0};
    return within(context, size, 0.125) == size ? topped_up(context, size) : full(context);
  }

  /// `size` with its fidelity multiplied by `factor`.
  BatchSize finer(const GrowthContext& context, BatchSize size, Index factor) const {
    return context.share ? BatchSize{size.nodes, std::min(BatchSize::all, size.fanout * factor)}
                         : BatchSize{std::min(most(context), size.nodes * factor)};
  }

  /// `size` with as many more neighbours as cost under half as much again. A sample that saves
  /// little is not worth its bias.
  BatchSize topped_up(const GrowthContext& context, BatchSize size) const {
    const double least = context.share ? context.share(size) : 0;
    for (double share = least; context.share && size.fanout < BatchSize::all;) {
      const double before = std::exchange(share, context.share(finer(context, size, 2)));
      if (share >= 1.5 * least) {
        break;
      }
      size = finer(context, size, share == before ? BatchSize::all : 2);
    }
    return size;
  }

  BatchSize exact(const GrowthContext& context, BatchSize size) const {
    if (size.fanout == BatchSize::all) {
      return size;
    }
    return context.share ? within(context, {size.nodes, BatchSize::all}, 0.5) : full(context);
  }

  /// `size`, or the full size if a block of that has more than such a `share` of its rows or its
  /// cost. A limit below the source's rules the whole graph out.
  BatchSize within(const GrowthContext& context, BatchSize size, double share) const {
    const bool is_dear =
        context.share && most(context) == context.max_nodes &&
        (static_cast<double>(size.nodes) > share * static_cast<double>(most(context)) ||
         context.share(size) > share);
    return is_dear ? full(context) : size;
  }
};

}  // namespace graphonet
