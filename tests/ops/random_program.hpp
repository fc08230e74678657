#pragma once

#include <cstdint>
#include <string>
#include <support/operations.hpp>
#include <vector>

namespace graphonet::test {

/// The same seed gives the same program for any `In`. Each draw is a statement of its own, since
/// the order in which arguments are evaluated is open.
template <class In>
class RandomProgram {
 public:
  using V = typename In::Result;

  RandomProgram(In& in, std::uint64_t seed)
      : in_(in), random_(Key{seed}), values_{in.x(), in.edges(), in.graphs(), at_source(in.x())} {}

  V run() {
    for (Index count = 4 + random_.below(20); count > 0; --count) {
      const V x = pick(nullptr);
      values_.push_back(random_.below(3) == 0 ? moved(x) : within(x));
    }
    V sum = on_nodes(values_.back());
    for (Index count = random_.below(4); count > 0; --count) {
      sum = sum + on_nodes(pick(nullptr));
    }
    return sum;
  }

 private:
  /// Mostly a recent value, so that chains grow long.
  V pick(const V* beside) {
    for (Index k = std::ssize(values_) - 1;; k = (k == 0 ? std::ssize(values_) : k) - 1) {
      if ((beside == nullptr || values_[k].domain() == beside->domain()) && random_.below(3) == 0) {
        return values_[k];
      }
    }
  }

  Aggregation how() { return static_cast<Aggregation>(random_.below(4)); }
  V row() { return in_.row(random_.below(2) == 0 ? "row" : "other"); }

  V product(const V& x) {
    const std::string name = detail::text("weight ", x.width(), " ", random_.below(2));
    const V own = in_.parameter({name, x.width(), in_.form.width, 0.3});
    const V w = random_.below(4) == 0 ? sin(own) : own;
    return random_.below(2) == 0 ? linear(x, w) : linear(x, w, row());
  }

  V on_nodes(const V& x) {
    return x.domain() == Domain::nodes()    ? x
           : x.domain() == Domain::graphs() ? at_graph(x)
                                            : aggregate(x, how());
  }

  V moved(const V& x) {
    const Index choice = random_.below(5);
    if (x.domain() == Domain::graphs()) {
      return at_graph(x, choice < 3 ? Domain::nodes() : Domain::edges());
    }
    if (choice == 0) {
      return pool(x, how());
    }
    if (x.domain() == Domain::nodes()) {
      return choice == 1 ? shifted(x) : choice == 2 ? at_target(x) : at_source(x);
    }
    return choice == 1   ? edge_softmax(x)
           : choice == 2 ? aggregate_at_source(x, how())
                         : aggregate(x, how());
  }

  V within(const V& x) {
    const V y = pick(&x);
    const V z = pick(&x);
    switch (random_.below(17)) {
      case 0:
        return x + y;
      case 1:
        return x - y;
      case 2:
        return sin(x * y);
      case 3:
        return in_.apply(Tanh{}, x);
      case 4:
        return 0.5 * x;
      case 5:
        return x * row();
      case 6:
        return x + row();
      case 7:
        return product(x);
      case 8:
        return product(concat(x, y));
      case 9:
        return product(concat(x, y, z));
      case 10:
        return y + product(x);
      case 11:
        return product(concat(x, y)) + z + y;
      case 12:
        return slice(concat(x, y), 1, x.width());
      case 13:
        return z * sin(row_dot(x, y));
      case 14:
        return layer_norm(x, in_.row(), in_.row("other"), 0.1);
      case 15:
        return batch_norm(
            x, {in_.statistic("mean"), in_.statistic("variance"), in_.row(), in_.row(), 0.1});
      default:
        return dropout(x, 0);
    }
  }

  In& in_;
  Random random_;
  std::vector<V> values_;
};

}  // namespace graphonet::test
