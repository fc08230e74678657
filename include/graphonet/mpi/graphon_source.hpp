#pragma once

#include <functional>
#include <graphonet/mpi/partitioned_graph.hpp>
#include <graphonet/train/graphon_source.hpp>
#include <utility>
#include <vector>

namespace graphonet::mpi {

/// A `Source` of the graphs that `graphonet::GraphonSource` samples, partitioned anew for each
/// size. The two have the same settings, so either resumes the other's checkpoint.
template <Real T = float>
class GraphonSource {
 public:
  /// `draw(const PartitionedGraph<T>&, Key)` gives this rank's rows of the signals: a `Batch<T>` or
  /// a `std::vector` of them. It gets the same key on all ranks. A batch whose graph is left empty
  /// gets the sampled one.
  template <Graphon W, class Draw>
    requires detail::DrawsOn<Draw, PartitionedGraph<T>, T>
  GraphonSource(const Communicator& ranks, W w, Draw draw, const SamplingOptions& options = {})
      : settings_(detail::graphon_settings(w, options)),
        draw_([ranks, w = std::move(w), draw = std::move(draw), options](Index nodes, Key key) {
          const PartitionedGraph<T> graph = mpi::sample<T>(ranks, w, nodes, key.child(0), options);
          return ranks.together([&] {
            return detail::on_graph<T>(graph, detail::as_batches<T>(draw(graph, key.child(1))));
          });
        }) {}

  /// This rank's part of the batches on a graph of `nodes` nodes in all. Collective.
  std::vector<Batch<T>> operator()(Index nodes, Key key) const { return draw_(nodes, key); }

  /// See `Settings`.
  Settings settings() const { return settings_; }

 private:
  Settings settings_;
  std::function<std::vector<Batch<T>>(Index, Key)> draw_;
};

/// A source is of `double` if `draw` serves that type alone, and otherwise of `float`.
template <Graphon W, class Draw>
  requires(!detail::DrawsOn<Draw, PartitionedGraph<float>, float> &&
           detail::DrawsOn<Draw, PartitionedGraph<double>, double>)
GraphonSource(const Communicator&, W, Draw, const SamplingOptions& = {}) -> GraphonSource<double>;

}  // namespace graphonet::mpi
