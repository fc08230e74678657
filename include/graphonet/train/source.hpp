#pragma once

#include <concepts>
#include <graphonet/core/random.hpp>
#include <graphonet/core/settings.hpp>
#include <graphonet/graph/detail/edge_order.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/train/detail/fingerprint.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

template <class B, class T>
concept Batches = std::convertible_to<B, Batch<T>> || std::convertible_to<B, std::vector<Batch<T>>>;

template <Real T, Batches<T> B>
std::vector<Batch<T>> as_batches(B&& drawn) {
  if constexpr (std::convertible_to<B, Batch<T>>) {
    std::vector<Batch<T>> one;
    one.push_back(std::forward<B>(drawn));
    return one;
  } else {
    return std::forward<B>(drawn);
  }
}

template <Real T>
std::string rows_digest(const Csr<T>& csr) {
  return digest(csr.offsets) + ", " + digest(csr.columns) + ", " + digest(csr.weights);
}

/// Digests of a batch's data, by which a checkpoint knows it.
template <Real T>
Settings batch_settings(const Batch<T>& batch) {
  const auto entries = [](const Matrix<T>& m) { return digest(std::span(m.data(), m.size())); };
  const auto stored = [&](const Features<T>& x) {
    return x.is_sparse() ? rows_digest(data_of(x).sparse) : entries(data_of(x).dense);
  };
  const Csr<T>* const rows = stored_rows(batch.graph);
  Settings all{{"graph", rows != nullptr ? rows_digest(*rows) : std::to_string(batch.graph.size())},
               {"input", stored(batch.input)},
               {"target", entries(batch.target)},
               {"weights", entries(batch.weights)}};
  // What a batch lacks has no setting, so the checkpoints of such batches all stay comparable.
  if (rows == nullptr && !is_partitioned(batch.graph)) {
    all["fingerprint"] = std::to_string(fingerprint(batch.graph, 0, batch.graph.size()));
  }
  if (batch.edge_features.cols() > 0) {
    all["edge_features"] = stored(batch.edge_features);
    if (const EdgeListing* const listing = rows != nullptr ? listing_of(*rows) : nullptr) {
      all["edge_order"] = digest(listing->origins);
    }
  }
  if (rows != nullptr && rows->members) {
    all["graphs"] = digest(rows->members->graph_of_node);
  }
  for (const auto& [name, input] : batch.inputs) {
    all["inputs." + name] = stored(input);
  }
  for (const auto& [name, pairs] : batch.pairs) {
    std::vector<Index> ends;
    for (const auto [source, target] : pairs) {
      ends.insert(ends.end(), {source, target});
    }
    all["pairs." + name] = digest(ends);
  }
  for (const auto& [name, relation] : batch.relations) {
    all["relations." + name] = rows_digest(detail::rows(relation.graph()));
  }
  return all;
}

template <Real T>
struct FixedSource {
  const Batch<T>* batch;

  Batch<T> operator()(Index /*nodes*/, Key /*key*/) const { return *batch; }
  Settings settings() const { return batch_settings(*batch); }
};

}  // namespace detail

/// Gives an epoch its data: any function of `(Index nodes, Key key)` that returns a `Batch<T>` or
/// a `std::vector` of them. For a run to be repeatable, it must draw from `key` alone. If it
/// has one of these members, `train` uses it:
///
/// - `max_nodes()` is the largest size. A schedule's `limit` past it is refused at the start.
/// - `draws_in_parallel()` says that each draw is one batch, and that threads may draw at once.
/// - `cost(batch)` says how many nodes of the whole graph cost as much as a batch, and
/// `whole_cost()` as the largest. Such a source is given a `BatchSize`.
/// - `stand_in_for(model)` is a model of the same parameters, which runs on its batches.
template <class S, class T>
concept Source = requires(const S& source) {
  { source(Index{}, Key{}) } -> detail::Batches<T>;
};

}  // namespace graphonet

GRAPHONET_COMPILE(detail::batch_settings)
