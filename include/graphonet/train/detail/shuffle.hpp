#pragma once

#include <graphonet/core/random.hpp>
#include <graphonet/graph/detail/node_map.hpp>

namespace graphonet::detail {

/// The numbers of `Random::permutation(count)`, one at a time and at a cost for those alone.
class Shuffle {
 public:
  /// About `expected` numbers will be taken. It draws from `random`, which it borrows.
  Shuffle(Index count, Index expected, Random& random)
      : count_(count), moved_(count, expected), random_(random) {}

  bool empty() const { return taken_ == count_; }

  Index next() {
    const Index place = taken_ + (taken_ + 1 < count_ ? random_.below(count_ - taken_) : 0);
    const Index chosen = at(place);
    moved_.set(place, at(taken_++));
    return chosen;
  }

 private:
  Index at(Index place) const {
    const Index moved = moved_.find(place);
    return moved >= 0 ? moved : place;
  }

  Index count_;
  Index taken_ = 0;
  NodeMap moved_;
  Random& random_;
};

}  // namespace graphonet::detail
