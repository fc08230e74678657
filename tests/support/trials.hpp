#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/nn/workspace.hpp>
#include <string>
#include <support/matrices.hpp>
#include <vector>

// Data for any model, whatever inputs it takes, and all that one pass of it gives.
namespace graphonet::test {

/// For each place in the flat vector, whether it is trained.
inline std::vector<bool> trained_places(const Model<double>& model) {
  std::vector<bool> trained;
  for (const LayerInfo& layer : model.layers()) {
    for (const ParameterShape& shape : layer.parameters) {
      trained.resize(trained.size() + shape.rows * shape.cols, shape.trained);
    }
  }
  return trained;
}

/// Parameters of which none is zero, whatever the layers ask for. No running variance is negative.
inline Vector<double> lively_parameters(const Model<double>& model) {
  Vector<double> all =
      model.initialize(Key{5}) + 0.3 * random_matrix(model.parameter_count(), 1, 6);
  double* next = all.data();
  for (const bool trained : trained_places(model)) {
    *next = trained ? *next : std::abs(*next);
    ++next;
  }
  return all;
}

/// An `awkward_graph` of each size as one batch, with `degree` edges a node, listed in any order.
/// A graph of fewer than 3 nodes has no edges.
template <Real T = double>
Graph<T> awkward_batch(const std::vector<Index>& sizes, Index degree = 2) {
  std::vector<Edge> edges;
  Index first = 0;
  for (const Index size : sizes) {
    if (size >= 3) {
      for (const Edge& edge : edge_list(awkward_graph(size, degree * size, first + 1))) {
        edges.push_back({first + edge.source, first + edge.target, edge.weight});
      }
    }
    first += size;
  }
  std::vector<Edge> mixed;
  for (const Index k : Random(Key{4}).permutation(std::ssize(edges))) {
    mixed.push_back(edges[k]);
  }
  return batch_graphs(from_edges<T>(first, mixed, {.duplicates = DuplicatePolicy::keep}), sizes);
}

/// Another set of nodes is about half as large as the graph, and there are a pair and two edges of
/// a relation for each node.
template <Real T>
Index rows_of(const Domain& domain, const AnyShift<T>& graph) {
  const detail::Csr<T>* const stored = detail::stored_rows(graph);
  switch (domain.kind) {
    case DomainKind::edges:
      if (!domain.name.empty()) {
        return 2 * graph.size();
      }
      return stored != nullptr ? detail::listed_count(*stored) : graph.to_graph().edge_count();
    case DomainKind::graphs:
      return stored != nullptr && stored->members ? stored->members->count : 1;
    case DomainKind::nodes:
      return domain.name.empty() ? graph.size() : (graph.size() + 1) / 2;
    default:
      return domain.kind == DomainKind::fixed ? domain.rows : graph.size();
  }
}

/// Normal numbers, which repeat in a large matrix since drawing them would take most of a test.
template <Real T>
Matrix<T> noise(Index rows, Index cols, std::uint64_t seed) {
  const Matrix<double> drawn = random_matrix(std::min<Index>(rows * cols, 1021), 1, seed);
  Matrix<T> all(rows, cols);
  for (Index first = 0; first < all.size(); first += drawn.size()) {
    std::copy_n(drawn.data(), std::min(drawn.size(), all.size() - first), all.data() + first);
  }
  return all;
}

/// The model's input called `name` in `batch`.
template <Real T>
Features<T>& input_of(Batch<T>& batch, const std::string& name) {
  return name == "input"           ? batch.input
         : name == "edge_features" ? batch.edge_features
                                   : batch.inputs[name];
}

/// The model's lists of pairs.
template <Real T>
std::vector<Domain> pairs_of(const Model<T>& model) {
  const auto& domains = detail::data_of(model).program.domains;
  std::vector<Domain> all(domains.begin(), domains.end());
  std::erase_if(all, [](const Domain& domain) { return domain.kind != DomainKind::pairs; });
  return all;
}

/// Its edges follow from its name and the size of the graph.
template <Real T>
Relation<T> random_relation(const Domain& domain, const AnyShift<T>& graph) {
  const Index sources = rows_of(Domain::nodes(domain.source), graph);
  const Index targets = rows_of(Domain::nodes(domain.target), graph);
  Random random(Key{domain.name.size()});
  std::vector<Edge> edges(2 * graph.size());
  for (Edge& edge : edges) {
    edge = {random.below(sources), random.below(targets),
            static_cast<double>(1 + random.below(4)) / 4};
  }
  return {sources, targets, edges};
}

/// The same numbers in either precision. An input called "categories" holds 0, 1 and 2.
template <Real T>
Batch<T> random_batch(const Model<T>& model, const std::type_identity_t<AnyShift<T>>& graph,
                      Index signals = 1) {
  Batch<T> batch{
      .graph = graph,
      .target = noise<T>(rows_of(model.output_domain(), graph), signals * model.output_width(), 8)};
  std::uint64_t seed = 7;
  for (const ValueInfo& input : model.inputs()) {
    Matrix<T> x = noise<T>(rows_of(input.domain, graph), signals * input.width, seed);
    for (Index i = 0; input.name == "categories" && i < x.size(); ++i) {
      x.data()[i] = static_cast<T>((x.data()[i] > -0.5 ? 1 : 0) + (x.data()[i] > 0.5 ? 1 : 0));
    }
    input_of(batch, input.name) = std::move(x);
    seed += 100;
  }
  Random random(Key{seed});
  for (const Domain& domain : pairs_of(model)) {
    std::vector<Pair>& pairs = batch.pairs[domain.name];
    while (std::ssize(pairs) < rows_of(domain, graph)) {
      pairs.push_back({random.below(rows_of(Domain::nodes(domain.source), graph)),
                       random.below(rows_of(Domain::nodes(domain.target), graph))});
    }
  }
  for (const Domain& domain : detail::data_of(model).program.domains) {
    if (!domain.name.empty() &&
        (domain.kind == DomainKind::edges || domain.kind == DomainKind::listed_edges)) {
      batch.relations[domain.name] = random_relation<T>(domain, graph);
    }
  }
  return batch;
}

/// The output, the gradient of the parameters, and that of each input, in this order.
using Outcome = std::vector<Matrix<double>>;

/// One pass forward and one back, with the target as the output's gradient.
template <Real T>
Outcome outcome_of(Workspace<T>& workspace, const Vector<double>& parameters, const Batch<T>& batch,
                   ForwardOptions options = {}) {
  Outcome all;
  const auto keep = [&](const ConstView<T>& m) {
    std::copy_n(m.data(), m.size(), all.emplace_back(m.rows(), m.cols()).data());
  };
  Vector<T> rounded(parameters.size());
  std::copy_n(parameters.data(), parameters.size(), rounded.data());
  options.input_gradient = true;
  workspace.bind_batch(batch);
  keep(workspace.forward(rounded, batch.input, options));
  Vector<T> gradient;
  workspace.backward(rounded, batch.target, gradient);
  keep({gradient.data(), gradient.size(), 1});
  for (const ValueInfo& input : workspace.model().inputs()) {
    keep(workspace.input_gradient(input.name));
  }
  return all;
}

/// The same in a fresh workspace.
template <Real T>
Outcome outcome_of(const Model<T>& model, const Vector<double>& parameters, const Batch<T>& batch,
                   const ForwardOptions& options = {}) {
  Workspace<T> workspace(model);
  return outcome_of(workspace, parameters, batch, options);
}

/// The largest `distance` between like parts.
inline double largest_gap(const Outcome& actual, const Outcome& expected) {
  double largest = 0;
  for (std::size_t k = 0; k < expected.size(); ++k) {
    largest = std::max(largest, distance(actual.at(k), expected[k]));
  }
  return largest;
}

inline bool same_bits(const Outcome& a, const Outcome& b) {
  return std::ranges::equal(a, b, [](const Matrix<double>& x, const Matrix<double>& y) {
    return x.size() == y.size() &&
           (x.size() == 0 || std::memcmp(x.data(), y.data(), x.size() * sizeof(double)) == 0);
  });
}

}  // namespace graphonet::test
