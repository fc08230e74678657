#pragma once

#include <algorithm>
#include <graphonet/analysis/detail/oversmoothing/signal_path.hpp>
#include <vector>

// A block is one exchange between neighbours, with all that prepares and follows it. It ends where
// a skip connection leaves to pass over the next exchange, or else where the next one's layer, or
// its product with the weights, begins.
namespace graphonet::detail {

/// A program's path, cut into blocks. A place is a position on the path.
class Blocks {
 public:
  /// `program` must outlive this. Throws if no operation on the path uses the graph.
  explicit Blocks(const Network& program);

  const std::vector<PathStep>& path() const { return path_; }
  /// The place of the input, then of each block's output. A classifier lies after the last.
  const std::vector<Index>& ends() const { return ends_; }
  Index count() const { return std::ssize(ends_) - 1; }

  /// Where `value` lies on the path or first flows into it; `absent` if that is after the blocks.
  Index place_of(Index value) const { return places_[value]; }
  /// From 0, for a place within the blocks. The input counts as part of the first.
  Index block_at(Index place) const {
    return std::lower_bound(ends_.begin() + 1, ends_.end(), place) - ends_.begin() - 1;
  }
  /// The model's layer that gives the value at `place`; −1 for the input.
  Index layer_at(Index place) const { return place == 0 ? -1 : program_[path_[place].value].layer; }

 private:
  /// Hops with nothing but sums between them, as in a polynomial filter, are one exchange.
  struct Exchange {
    Index first = 0;
    Index last = 0;
  };

  Index length() const { return std::ssize(path_); }
  std::vector<Exchange> exchanges() const;
  Index end_between(const Exchange& own, const Exchange& next) const;
  bool starts_head(Index place, const Exchange& own) const;
  Index last_end(const std::vector<Exchange>& all) const;

  const Network& program_;
  std::vector<PathStep> path_;
  std::vector<Index> last_join_;  ///< For each place, the last at which a side from it comes back.
  std::vector<Index> ends_{0};
  std::vector<Index> places_;
};

[[gnu::cold]] inline Blocks::Blocks(const Network& program)
    : program_(program),
      path_(PathFinder(program).path()),
      last_join_(path_.size(), absent),
      places_(program.size(), absent) {
  for (Index place = 0; place < length(); ++place) {
    // A hand-written layer's second input leaves one place for many blocks, and ends none of them.
    if (const PathStep& step = path_[place]; step.joins != absent && !step.is_hop) {
      last_join_[step.joins] = place;
    }
  }
  const std::vector<Exchange> all = exchanges();
  require(!all.empty(), "none of the model's ", program.layers.size(),
          " layers uses the graph on the way from its input to its output");
  for (std::size_t k = 0; k + 1 < all.size(); ++k) {
    ends_.push_back(end_between(all[k], all[k + 1]));
  }
  ends_.push_back(last_end(all));
  for (Index place = ends_.back(), value = path_[place].value; value >= 0; --value) {
    if (value == path_[place].value) {
      places_[value] = place;
      place = std::max<Index>(place - 1, 0);
    }
    for (const Index input : program[value].inputs) {
      places_[input] = places_[value] != absent ? places_[value] : places_[input];
    }
  }
}

[[gnu::cold]] inline auto Blocks::exchanges() const -> std::vector<Exchange> {
  std::vector<Exchange> all;
  bool is_open = false;
  for (Index place = 1; place < length(); ++place) {
    const PathStep& step = path_[place];
    is_open = is_open && layer_at(place) == layer_at(place - 1) && !step.is_product &&
              step.cause != Cause::activation;
    if (step.is_hop && is_open) {
      all.back().last = place;
    } else if (step.is_hop) {
      all.push_back({place, place});
      is_open = true;
    }
  }
  return all;
}

[[gnu::cold]] inline Index Blocks::end_between(const Exchange& own, const Exchange& next) const {
  const auto shares_layer = [&](Index place) { return layer_at(place) == layer_at(next.first); };
  for (Index place = own.last; place < next.first; ++place) {
    if (path_[place].on_nodes && last_join_[place] >= next.first) {
      return place;
    }
  }
  Index place = next.first - 1;
  const auto step_back_while = [&](const auto& holds) {
    while (place > own.last && holds(path_[place])) {
      --place;
    }
  };
  if (!shares_layer(own.last)) {
    step_back_while([&](const PathStep& step) { return shares_layer(place) || !step.on_nodes; });
    return place;
  }
  step_back_while([](const PathStep& step) { return !step.on_nodes; });
  const Index entry = place;
  step_back_while([](const PathStep& step) {
    return !step.is_product && step.cause != Cause::activation && step.cause != Cause::norm;
  });
  return place > own.last && path_[place].is_product && path_[place - 1].on_nodes ? place - 1
                                                                                  : entry;
}

// A softmax begins by taking off each row's maximum. Jumping knowledge joins earlier blocks'
// outputs.
[[gnu::cold]] inline bool Blocks::starts_head(Index place, const Exchange& own) const {
  const PathStep& step = path_[place];
  const Record& node = program_[step.value];
  const Record& side = program_[node.inputs.back()];
  const bool is_late = place > own.last + 1 || layer_at(place) != layer_at(own.last);
  return !step.on_nodes || (side.kind == "reduce" && side.aggregation == Aggregation::max) ||
         (node.kind == "concat" && step.first_join != absent && step.first_join < own.first &&
          is_late);
}

// The last block takes in the skip connections that leave within it, and what the block before it
// ended with. It then goes on up to a classifier, or to a norm that closes a residual network.
[[gnu::cold]] inline Index Blocks::last_end(const std::vector<Exchange>& all) const {
  const Exchange& own = all.back();
  const Index start = ends_.back();
  const bool has_own_layer =
      all.size() == 1 || layer_at(all.rbegin()[1].last) != layer_at(own.last);
  const auto width_at = [&](Index place) { return program_[path_[place].value].width; };
  Index end = own.last;
  for (Index place = end + 1; place < length() && !starts_head(place, own); ++place) {
    const Index joins = path_[place].joins;
    if ((joins >= start && joins < own.first) ||
        (has_own_layer && layer_at(place) == layer_at(own.last))) {
      end = place;
    }
  }
  if (all.size() > 1) {
    const Index earlier = all.rbegin()[1].last;
    bool repeats = own.last + start - earlier < length();
    for (Index k = 1; repeats && k <= start - earlier; ++k) {
      repeats = path_[own.last + k].cause == path_[earlier + k].cause &&
                path_[own.last + k].on_nodes && width_at(own.last + k) == width_at(earlier + k);
    }
    end = repeats ? std::max(end, own.last + start - earlier) : end;
  }
  const bool is_residual = path_[end].is_identity && path_[start].is_identity;
  while (end + 1 < length() && !is_residual) {
    const PathStep& next = path_[end + 1];
    const bool is_half_done = program_[path_[end].value].kind == "concat";
    if (starts_head(end + 1, own) || (next.is_product && !is_half_done) ||
        (next.joins != absent && next.joins < start)) {
      break;
    }
    ++end;
  }
  return end;
}

}  // namespace graphonet::detail
