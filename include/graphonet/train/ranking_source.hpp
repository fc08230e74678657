#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/train/detail/pair_scorer.hpp>
#include <graphonet/train/link_source.hpp>
#include <vector>

namespace graphonet {

/// A `Source` for `TargetSoftmax`, which trains a model that ends in `LinkDot` to rank each
/// source's links above its other targets. A batch is that of a `LinkSource`, without negatives.
/// Its weights mark the targets to rank against: all of them, or where that would make over 2²⁵
/// scores a uniform sample, of at least 256, that stands for all. Each step takes the whole graph.
template <Real T = float>
class RankingSource {
 public:
  /// Throws unless `model` ends in `LinkDot`.
  RankingSource(const Model<T>& model, const LinkSource<T>& links)
      : model_(model), rows_(model), links_(links), targets_(links.targets()) {
    detail::ModelData<T>& data = detail::own_data(rows_);
    const std::optional<Index> dotted = detail::dotted_value(data.program);
    detail::require(dotted.has_value(), "a RankingSource needs a model that ends in LinkDot");
    data.program.layers.back().output = *dotted;
    data.infos.back().width = data.program[*dotted].width;
  }

  /// What runs on the batches, which `train` asks for: `model` up to the rows that it multiplies.
  /// Throws unless that is the source's model or a copy.
  const Model<T>& stand_in_for(const Model<T>& model) const {
    detail::require(&detail::data_of(model) == &detail::data_of(model_),
                    "this RankingSource was made for another model");
    return rows_;
  }

  /// The most links in a batch.
  Index max_nodes() const { return links_.max_nodes(); }

  /// A batch of `links` training links, with the errors of `LinkSource`.
  Batch<T> operator()(Index links, Key key) const {
    Batch<T> batch = links_(links, key);
    std::vector<Pair>& pairs = batch.pairs.begin()->second;
    pairs.resize(links);
    std::vector<Index> sources;
    for (Index k = 0; k < links; ++k) {
      // Without sides, either end of a link may be the one that asks.
      if (std::ssize(targets_) == batch.graph.size()) {
        pairs.push_back({pairs[k].target, pairs[k].source});
        sources.push_back(pairs[k].target);
      }
      sources.push_back(pairs[k].source);
    }
    detail::sort_distinct(sources, batch.graph.size());
    const Index all = std::ssize(targets_);
    const Index count = std::min(all, std::max<Index>(256, (Index{1} << 25) / std::ssize(sources)));
    batch.target = Matrix<T>();
    batch.weights = Matrix<T>::Zero(batch.graph.size(), 1);
    Random random(key.child(2));
    for (const Index place : detail::pick_uniformly(all, count, random)) {
      batch.weights(targets_[place]) = static_cast<T>(all) / static_cast<T>(count);
    }
    return batch;
  }

  /// See `Settings`.
  Settings settings() const { return links_.settings(); }

 private:
  Model<T> model_;
  Model<T> rows_;
  LinkSource<T> links_;
  std::vector<Index> targets_;
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(RankingSource)
