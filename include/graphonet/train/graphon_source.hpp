#pragma once

#include <functional>
#include <graphonet/core/settings.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/train/source.hpp>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

template <class = void>
Settings sampling_settings(const std::function<float(double, double)>& w,
                           const SamplingOptions& options) {
  std::vector<double> values;
  for (Random random(Key{}); values.size() < 16;) {
    const double u = random.uniform();
    values.push_back(w(u, random.uniform()));
  }
  const LatentRule* const rule = std::get_if<LatentRule>(&options.latents);
  return {{"type", "GraphonSource"},
          {"graphon", detail::digest(values)},
          {"sparsity", detail::exact_text(options.sparsity)},
          {"bound", detail::exact_text(options.bound)},
          {"latents", rule != nullptr ? std::to_string(static_cast<int>(*rule))
                                      : detail::digest(std::get<Vector<double>>(options.latents))}};
}

template <Graphon W>
Settings graphon_settings(const W& w, const SamplingOptions& options) {
  return sampling_settings([&w](double u, double v) { return static_cast<float>(w(u, v)); },
                           options);
}

/// `batches`, with `graph` in each that has none.
template <Real T>
std::vector<Batch<T>> on_graph(const AnyShift<T>& graph, std::vector<Batch<T>> batches) {
  for (Batch<T>& batch : batches) {
    if (batch.graph.size() == 0 && !is_partitioned(batch.graph)) {
      batch.graph = graph;
    }
  }
  return batches;
}

/// Whether `draw(graph, key)` gives batches of `T` for a graph of type `G`.
template <class Draw, class G, class T>
concept DrawsOn = Batches<std::invoke_result_t<const Draw&, const G&, Key>, T>;

}  // namespace detail

/// A `Source` that samples a fresh graph from a graphon for each draw, stored sparse or bit-packed
/// as its density suggests.
template <Real T = float>
class GraphonSource {
 public:
  /// `draw(const SampledGraph<T>&, Key)` gives the signals for a graph: a `Batch<T>` or a
  /// `std::vector` of them. A batch whose graph is left empty gets the sampled one.
  template <Graphon W, class Draw>
    requires detail::DrawsOn<Draw, SampledGraph<T>, T>
  GraphonSource(W w, Draw draw, const SamplingOptions& options = {})
      : settings_(detail::graphon_settings(w, options)),
        sample_([w = std::move(w), options](Index nodes, Key key) {
          return sample<T>(w, nodes, key, options);
        }),
        draw_([draw = std::move(draw)](const SampledGraph<T>& graph, Key key) {
          return detail::as_batches<T>(draw(graph, key));
        }) {}

  /// The batches on a graph of `nodes` nodes, with the errors of `sample`.
  std::vector<Batch<T>> operator()(Index nodes, Key key) const;

  /// See `Settings`. A few of the graphon's values stand in for it.
  Settings settings() const { return settings_; }

 private:
  Settings settings_;
  std::function<SampledGraph<T>(Index, Key)> sample_;
  std::function<std::vector<Batch<T>>(const SampledGraph<T>&, Key)> draw_;
};

template <Real T>
std::vector<Batch<T>> GraphonSource<T>::operator()(Index nodes, Key key) const {
  const SampledGraph<T> graph = sample_(nodes, key.child(0));
  return detail::on_graph<T>(graph, draw_(graph, key.child(1)));
}

/// A source is of `double` if `draw` serves that type alone, and otherwise of `float`.
template <Graphon W, class Draw>
  requires(!detail::DrawsOn<Draw, SampledGraph<float>, float> &&
           detail::DrawsOn<Draw, SampledGraph<double>, double>)
GraphonSource(W, Draw, const SamplingOptions& = {}) -> GraphonSource<double>;

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::sampling_settings)
GRAPHONET_COMPILE_CLASS(GraphonSource)
