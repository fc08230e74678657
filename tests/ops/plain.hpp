#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <graphonet/graph/build.hpp>
#include <graphonet/program/domain.hpp>
#include <map>
#include <numeric>
#include <string>
#include <vector>

// The operations again, entry by entry from their definitions, with edges in the listed order. It
// shares no code with the library's.
namespace graphonet::test::plain {

using Numbers = std::vector<double>;

struct World {
  std::vector<Edge> edges;
  std::vector<Index> graph_of;  ///< For each node.
  Index graphs = 1;
  Index others = 0;  ///< The size of every other set of nodes.
  std::map<std::string, std::vector<Pair>> pairs;
  bool training = false;

  Index nodes(const std::string& name = {}) const {
    return name.empty() ? std::ssize(graph_of) : others;
  }

  /// Added loops come last.
  std::vector<Pair> ends(const Domain& domain) const {
    if (domain.kind == DomainKind::pairs) {
      return pairs.at(domain.name);
    }
    std::vector<Pair> all;
    for (const Edge& edge : edges) {
      if (domain.kind == DomainKind::edges &&
          (domain.loops == SelfLoops::as_given || edge.source != edge.target)) {
        all.push_back({edge.source, edge.target});
      }
    }
    const bool loops = domain.loops == SelfLoops::added || domain.kind == DomainKind::nodes;
    for (Index node = 0; loops && node < nodes(); ++node) {
      all.push_back({node, node});
    }
    return all;
  }
};

struct Table {
  const World* world = nullptr;
  Domain on{};
  Index rows = 0;
  Index cols = 0;
  Numbers numbers{};

  Index width() const { return cols; }
  const Domain& domain() const { return on; }
  double operator()(Index i, Index j) const { return numbers.at(i * cols + j); }
  Numbers part(Index i, Index first, Index count, Index step = 1) const {
    Numbers some(count);
    for (Index k = 0; k < count; ++k) {
      some[k] = (*this)(i, first + k * step);
    }
    return some;
  }
};

using Entry = std::function<double(Index, Index)>;

inline Table make(const World* world, const Domain& on, Index rows, Index cols, const Entry& f) {
  Table y{world, on, rows, cols, Numbers(rows * cols)};
  for (Index k = 0; k < rows * cols; ++k) {
    y.numbers[k] = f(k / cols, k % cols);
  }
  return y;
}

inline Table like(const Table& x, Index cols, const Entry& f) {
  return make(x.world, x.on, x.rows, cols, f);
}

inline double reduce(const Numbers& x, Aggregation how) {
  if (x.empty()) {
    return 0;
  }
  const double sum = std::accumulate(x.begin(), x.end(), 0.0);
  return how == Aggregation::sum    ? sum
         : how == Aggregation::mean ? sum / static_cast<double>(x.size())
         : how == Aggregation::max  ? *std::max_element(x.begin(), x.end())
                                    : *std::min_element(x.begin(), x.end());
}

inline Table zip(const Table& a, const Table& b, double (*f)(double, double)) {
  const Index cols = std::max(a.cols, b.cols);
  const auto is_row = [](const Table& x) { return x.on.rows == 1; };
  const auto at = [&](const Table& x, Index i, Index j) {
    return x(is_row(x) ? 0 : i, j / (cols / x.cols));
  };
  return like(is_row(a) ? b : a, cols,
              [&](Index i, Index j) { return f(at(a, i, j), at(b, i, j)); });
}

/// A table, or a number that stands for one.
struct Side : Table {
  Side(const Table& x) : Table(x) {}  // NOLINT(google-explicit-constructor)
  Side(double x)                      // NOLINT(google-explicit-constructor)
      : Table{nullptr, {.kind = DomainKind::fixed, .rows = 1}, 1, 1, {x}} {}
};

inline Table operator+(const Side& a, const Side& b) {
  return zip(a, b, [](double x, double y) { return x + y; });
}
inline Table operator-(const Side& a, const Side& b) {
  return zip(a, b, [](double x, double y) { return x - y; });
}
inline Table operator*(const Side& a, const Side& b) {
  return zip(a, b, [](double x, double y) { return x * y; });
}
inline Table operator/(const Side& a, const Side& b) {
  return zip(a, b, [](double x, double y) { return x / y; });
}
inline Table operator-(const Table& x) { return 0 - x; }
inline Table maximum(const Side& a, const Side& b) { return zip(a, b, std::fmax); }
inline Table minimum(const Side& a, const Side& b) { return zip(a, b, std::fmin); }
inline Table pow(const Side& a, const Side& b) { return zip(a, b, std::pow); }
inline Table scale_heads(const Table& x, const Table& factors) { return x * factors; }

inline Table each(const Table& x, double (*f)(double)) {
  return like(x, x.cols, [&](Index i, Index j) { return f(x(i, j)); });
}
inline Table exp(const Table& x) { return each(x, std::exp); }
inline Table log(const Table& x) { return each(x, std::log); }
inline Table expm1(const Table& x) { return each(x, std::expm1); }
inline Table log1p(const Table& x) { return each(x, std::log1p); }
inline Table atan(const Table& x) { return each(x, std::atan); }
inline Table clamp(const Table& x, double low, double high) {
  return minimum(maximum(x, low), high);
}
inline Table sqrt(const Table& x) { return each(x, std::sqrt); }
inline Table abs(const Table& x) { return each(x, std::fabs); }
inline Table sin(const Table& x) { return each(x, std::sin); }
inline Table cos(const Table& x) { return each(x, std::cos); }
inline Table dropout(const Table& x, double /*rate*/) { return x; }

inline Table linear(const Table& x, const Table& w, const Side& bias = 0) {
  return like(x, w.cols,
              [&](Index i, Index j) {
                double sum = 0;
                for (Index k = 0; k < x.cols; ++k) {
                  sum += x(i, k) * w(k, j);
                }
                return sum;
              }) +
         bias;
}

inline Table concat(const Table& a, const Table& b) {
  return like(a, a.cols + b.cols,
              [&](Index i, Index j) { return j < a.cols ? a(i, j) : b(i, j - a.cols); });
}
inline Table concat(const Table& a, const Table& b, const Table& c) {
  return concat(concat(a, b), c);
}
inline Table slice(const Table& x, Index first, Index count) {
  return like(x, count, [&](Index i, Index j) { return x(i, first + j); });
}

inline Table reduce_features(const Table& x, Aggregation how, Index heads = 1) {
  const Index each = x.cols / heads;
  return like(x, heads, [&](Index i, Index j) { return reduce(x.part(i, j * each, each), how); });
}
inline Table reduce_heads(const Table& x, Aggregation how, Index heads) {
  const Index each = x.cols / heads;
  return like(x, each, [&](Index i, Index j) { return reduce(x.part(i, j, heads, each), how); });
}
inline Table row_dot(const Table& a, const Table& b, Index heads = 1) {
  return reduce_features(a * b, Aggregation::sum, heads);
}

enum class End : std::uint8_t { source, target, graph };

inline std::vector<Index> owners(const World& world, const Domain& rows, End end) {
  std::vector<Index> all;
  for (const auto [source, target] : world.ends(rows)) {
    all.push_back(end == End::source   ? source
                  : end == End::target ? target
                                       : world.graph_of[target]);
  }
  return all;
}

inline Table gather(const Table& x, const Domain& rows, End end) {
  const std::vector<Index> from = owners(*x.world, rows, end);
  return make(x.world, rows, std::ssize(from), x.cols,
              [&](Index i, Index j) { return x(from[i], j); });
}
inline Table at_source(const Table& x, const Domain& rows = Domain::edges()) {
  return gather(x, rows, End::source);
}
inline Table at_target(const Table& x, const Domain& rows = Domain::edges()) {
  return gather(x, rows, End::target);
}
inline Table at_graph(const Table& x, const Domain& rows = Domain::nodes()) {
  return gather(x, rows, End::graph);
}

inline Table without_loop_rows(const Table& x) {
  std::vector<Index> kept;
  for (Index k = 0; k < x.rows; ++k) {
    if (x.world->edges[k].source != x.world->edges[k].target) {
      kept.push_back(k);
    }
  }
  return make(x.world, Domain::edges(SelfLoops::removed), std::ssize(kept), x.cols,
              [&](Index i, Index j) { return x(kept[i], j); });
}
inline Table with_loop_rows(const Table& x, const Table& loops) {
  const Table others = without_loop_rows(x);
  return make(
      x.world, Domain::edges(SelfLoops::added), others.rows + loops.rows, x.cols,
      [&](Index i, Index j) { return i < others.rows ? others(i, j) : loops(i - others.rows, j); });
}

inline Table scatter(const Table& x, End end, Aggregation how) {
  const std::vector<Index> to = owners(*x.world, x.on, end);
  const Domain on = end == End::graph
                        ? Domain::graphs()
                        : Domain::nodes(end == End::source ? x.on.source : x.on.target);
  const Index rows = end == End::graph ? x.world->graphs : x.world->nodes(on.name);
  return make(x.world, on, rows, x.cols, [&](Index group, Index j) {
    Numbers members;
    for (Index i = 0; i < x.rows; ++i) {
      if (to[i] == group) {
        members.push_back(x(i, j));
      }
    }
    return reduce(members, how);
  });
}
inline Table aggregate(const Table& x, Aggregation how) { return scatter(x, End::target, how); }
inline Table aggregate_at_source(const Table& x, Aggregation how) {
  return scatter(x, End::source, how);
}
inline Table pool(const Table& x, Aggregation how) { return scatter(x, End::graph, how); }
inline Table edge_softmax(const Table& x) {
  return exp(x) / at_target(aggregate(exp(x), Aggregation::sum), x.on);
}
inline Table graph_softmax(const Table& x) {
  return exp(x) / at_graph(pool(exp(x), Aggregation::sum), x.on);
}

inline Table edge_weights(const World* world) {
  return make(world, Domain::edges(), std::ssize(world->edges), 1,
              [&](Index i, Index /*j*/) { return world->edges[i].weight; });
}

/// Knows the graph as given, and the plain mean over the neighbours.
inline Table shifted(const Table& x, const Convention& convention = {}) {
  return convention.unweighted
             ? aggregate(at_source(x, Domain::edges(convention.loops)), Aggregation::mean)
             : aggregate(edge_weights(x.world) * at_source(x), Aggregation::sum);
}

inline Table embed(const Table& x, const Table& table, const std::vector<Index>& counts) {
  return like(x, table.cols, [&](Index i, Index j) {
    double sum = 0;
    for (Index k = 0, first = 0; k < x.cols; first += counts[k++]) {
      sum += table(first + std::lround(x(i, k)), j);
    }
    return sum;
  });
}

inline Table affine(const Table& z, const Table& weight, const Table& bias) {
  return weight.cols == 0 ? z : z * weight + bias;
}

inline Table layer_norm(const Table& x, const Table& weight, const Table& bias, double epsilon) {
  const Table c = x - reduce_features(x, Aggregation::mean);
  return affine(c / sqrt(reduce_features(c * c, Aggregation::mean) + epsilon), weight, bias);
}

struct NormInputs {
  Table mean;
  Table variance;
  Table weight;
  Table bias;
  double epsilon = 0;
};

inline Table batch_norm(const Table& x, const NormInputs& with) {
  const auto mean_row = [&](const Table& m) {
    return like(with.mean, m.cols, [&](Index /*i*/, Index j) {
      return reduce(m.part(0, j, m.rows, m.cols), Aggregation::mean);
    });
  };
  const Table c = x - (x.world->training ? mean_row(x) : with.mean);
  const Table variance = x.world->training ? mean_row(c * c) : with.variance;
  return affine(c / sqrt(variance + with.epsilon), with.weight, with.bias);
}

}  // namespace graphonet::test::plain
