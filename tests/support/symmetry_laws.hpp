#pragma once

#include <support/catch.hpp>
#include <support/trials.hpp>
#include <vector>

// What may be rearranged without changing any output or gradient, of a layer or of an operation.
namespace graphonet::test::laws {

/// New numbers for the nodes of each graph of a batch, and a new order for its list of edges.
class Relabelling {
 public:
  explicit Relabelling(const Graph<double>& graph) : edges_(edge_list(graph)) {
    Random random(Key{9});
    const auto& members = detail::rows(graph).members;
    sizes_.resize(graph.graph_count());
    for (Index node = 0; node < graph.size(); ++node) {
      ++sizes_[members ? members->graph_of_node[node] : 0];
    }
    for (const Index size : sizes_) {
      const Index first = std::ssize(node_to_);
      for (const Index node : random.permutation(size)) {
        node_to_.push_back(first + node);
      }
    }
    edge_to_ = random.permutation(std::ssize(edges_));
    // Of parallel loops, a layer that adds loops keeps the last, so those keep their order.
    const auto is_loop = [&](Index k) { return edges_[k].source == edges_[k].target; };
    for (Index a = 0; a < std::ssize(edges_); ++a) {
      for (Index b = a + 1; b < std::ssize(edges_); ++b) {
        if (is_loop(a) && is_loop(b) && edge_to_[a] > edge_to_[b]) {
          std::swap(edge_to_[a], edge_to_[b]);
        }
      }
    }
  }

  Matrix<double> operator()(const Domain& domain, const Matrix<double>& x) const {
    if (domain != Domain::nodes() && domain != Domain::edges()) {
      return x;
    }
    const std::vector<Index>& to = domain == Domain::nodes() ? node_to_ : edge_to_;
    Matrix<double> moved = x;
    for (Index row = 0; row < x.rows(); ++row) {
      std::copy_n(x.data() + row * x.cols(), x.cols(), moved.data() + to[row] * x.cols());
    }
    return moved;
  }

  Batch<double> operator()(const Model<double>& model, Batch<double> batch) const {
    std::vector<Edge> edges = edges_;
    for (Index k = 0; k < std::ssize(edges); ++k) {
      edges[edge_to_[k]] = {node_to_[edges_[k].source], node_to_[edges_[k].target],
                            edges_[k].weight};
    }
    batch.graph = batch_graphs(
        from_edges<double>(std::ssize(node_to_), edges, {.duplicates = DuplicatePolicy::keep}),
        sizes_);
    batch.target = (*this)(model.output_domain(), batch.target);
    for (const ValueInfo& input : model.inputs()) {
      Features<double>& x = input_of(batch, input.name);
      x = (*this)(input.domain, x.to_dense());
    }
    for (const Domain& domain : pairs_of(model)) {
      for (auto& [source, target] : batch.pairs[domain.name]) {
        source = domain.source.empty() ? node_to_[source] : source;
        target = domain.target.empty() ? node_to_[target] : target;
      }
    }
    return batch;
  }

 private:
  std::vector<Edge> edges_;
  std::vector<Index> sizes_;
  std::vector<Index> node_to_;
  std::vector<Index> edge_to_;
};

/// `batch` must lie on `graph`.
inline void relabelling(const Model<double>& model, const Graph<double>& graph,
                        const Batch<double>& batch, const ForwardOptions& options = {}) {
  const Vector<double> parameters = lively_parameters(model);
  const Relabelling relabel(graph);
  Outcome expected = outcome_of(model, parameters, batch, options);
  expected[0] = relabel(model.output_domain(), expected[0]);
  std::size_t k = 2;
  for (const ValueInfo& input : model.inputs()) {
    expected[k] = relabel(input.domain, expected[k]);
    ++k;
  }
  CHECK(largest_gap(outcome_of(model, parameters, relabel(model, batch), options), expected) <
        1e-12);
}

/// Signals side by side give what each gives alone, and the sum of their gradients.
inline void batches(const Model<double>& model, const Graph<double>& graph) {
  constexpr Index signals = 3;
  const Vector<double> parameters = lively_parameters(model);
  Batch<double> all = random_batch(model, graph, signals);
  Workspace workspace(model);
  const Outcome together = outcome_of(workspace, parameters, all);
  Matrix<double> sum = Matrix<double>::Zero(parameters.size(), 1);
  for (Index signal = 0; signal < signals; ++signal) {
    const auto part = [&](const Matrix<double>& m) -> Matrix<double> {
      return m.middleCols(signal * m.cols() / signals, m.cols() / signals);
    };
    Batch<double> one = all;
    one.target = part(all.target);
    for (const ValueInfo& input : model.inputs()) {
      input_of(one, input.name) = part(input_of(all, input.name).to_dense());
    }
    const Outcome alone = outcome_of(workspace, parameters, one);
    Outcome expected = alone;
    for (std::size_t k = 0; k < together.size(); ++k) {
      expected[k] = k == 1 ? alone[k] : part(together[k]);
    }
    CHECK(largest_gap(alone, expected) < 1e-12);
    sum += alone[1];
  }
  CHECK(distance(together[1], sum) < 1e-12);
}

/// `batch` must be large enough for threads to start.
template <Real T>
void threads(const Model<T>& model, const Vector<double>& parameters, const Batch<T>& batch) {
  const auto outcome_on = [&](int count) {
    const ThreadScope scope(count);
    return outcome_of(model, parameters, batch, {.training = true});
  };
  const Outcome one = outcome_on(1);
  CHECK(same_bits(outcome_on(2), one));
  CHECK(same_bits(outcome_on(7), one));
}

}  // namespace graphonet::test::laws
