#pragma once

#include <algorithm>
#include <graphonet/nn/detail/can_run_in_parts.hpp>
#include <graphonet/shift/detail/part_shift.hpp>
#include <graphonet/train/batch_size.hpp>
#include <graphonet/train/detail/block_model.hpp>
#include <graphonet/train/detail/node_data.hpp>
#include <graphonet/train/link_source.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

/// A `Source` that lets one model train on any share of a graph, with labels on nodes, edges or
/// pairs, or on links. A batch is a *block*: some rows of the loss, the nodes that they lie on,
/// which are the seeds, and a sample of the nodes that reach those, for as many hops as the model
/// looks. A pass on it computes only what those rows depend on.
///
/// - A node keeps `BatchSize::fanout` of its neighbours, and a seed also any other seeds among
/// them. Their weights stand for all, as in a
///   `NeighborSource`. With `BatchSize::all`, or no fanout, the rows have the outputs that they
///   have on the whole graph.
/// - The model's first hops are taken once, on the whole graph, as far as they depend on no
/// parameter and the input is dense. That
///   holds a further copy of the input for each, and one more.
/// - A `BatchNorm` takes its moments over the seeds.
/// - The largest size with all neighbours is the whole graph, or a block if that is under a quarter
/// of it. Every size is the whole graph if a row may depend on any node, as after a pooling, or
///   if the model takes relations or several signals.
template <Real T = float>
class BlockSource {
 public:
  /// `whole` is what `model` would train on in every step: its graph is normalised as the model
  /// expects, and its weights are 0 outside the training rows. The size is a number of those rows.
  /// Throws if there are none, or if the model cannot run on `whole`.
  BlockSource(const Model<T>& model, std::type_identity_t<Batch<T>> whole);
  /// The size is a number of links, as in `links`, but at most 65,536. A block lacks the links that
  /// it asks about, and so do its degrees. No hop can then be taken beforehand.
  BlockSource(const Model<T>& model, const LinkSource<T>& links);

  /// What runs on the batches, which `train` asks for. It has the parameters and the outputs of
  /// `model`. Throws unless that is the source's model or a copy.
  const Model<T>& stand_in_for(const Model<T>& model) const;
  /// All the data, as that takes them. An output on edges lies on a pair for each listed edge.
  const Batch<T>& whole() const& { return whole_; }
  /// The same of a temporary, as a copy.
  Batch<T> whole() const&& { return whole(); }
  /// How many hops a block has. It is empty if every batch is the whole graph.
  std::optional<Index> hops() const { return hops_; }

  /// The largest size.
  Index max_nodes() const {
    return links_ ? std::clamp<Index>(links_->max_nodes() / 2, 1, 1 << 16) : std::ssize(counted_);
  }
  /// A block. Under one key, the rows of a larger draw include those of a smaller. Throws unless
  /// the size is from 1 to `max_nodes()`, and on a negative fanout.
  Batch<T> operator()(BatchSize size, Key key) const;
  /// The same with every neighbour.
  Batch<T> operator()(Index rows, Key key) const { return (*this)({rows, BatchSize::all}, key); }

  /// The block of just those distinct `nodes`, with every neighbour. Throws unless there are
  /// `hops()` and the output lies on the nodes, or on a node out of range.
  Batch<T> around(const std::vector<Index>& nodes) const {
    detail::require(hops_ && stand_in_.output_domain() == Domain::nodes(),
                    "only a model of nodes that looks a few hops far has a block around some");
    const std::vector<Index> fanouts(hops_.value_or(0), BatchSize::all);
    return block(nodes, nodes, {.fanouts = fanouts});
  }

  /// See `Source`. It goes by the batch's entries and nodes, and by how much input those have.
  Index cost(const Batch<T>& batch) const;
  /// The cost of the largest size.
  Index whole_cost() const { return cost(largest_); }
  /// See `Source`.
  static bool draws_in_parallel() { return true; }
  /// See `Settings`. They hold digests of the graph and the data.
  Settings settings() const;

 private:
  void suit_model(bool hoists);
  Batch<T> draw(BatchSize size, Key key) const;
  Batch<T> block(std::vector<Index> seeds, const std::vector<Index>& rows,
                 detail::PartRule rule) const;

  Model<T> model_;
  Model<T> stand_in_;
  Batch<T> whole_;
  Batch<T> largest_;
  Features<T> given_input_;
  std::optional<LinkSource<T>> links_;
  std::vector<detail::NodeId> counted_;
  std::optional<Index> hops_;
  std::optional<detail::PartCutter<T>> cutter_;  ///< Set if the hops are.
};

template <Real T>
BlockSource<T>::BlockSource(const Model<T>& model, std::type_identity_t<Batch<T>> whole)
    : model_(model), stand_in_(model), whole_(std::move(whole)), given_input_(whole_.input) {
  detail::require(whole_.weights.size() == 0 || whole_.weights.rows() == whole_.target.rows(),
                  "the target has ", whole_.target.rows(), " rows, but the weights ",
                  whole_.weights.rows());
  detail::require_loss_weights(whole_);
  counted_ = detail::rows_in_loss(whole_);
  suit_model(true);
  const auto pairs = whole_.pairs.find(stand_in_.output_domain().name);
  const Index rows = pairs != whole_.pairs.end() ? std::ssize(pairs->second) : whole_.graph.size();
  detail::require(!hops_ || whole_.target.rows() == rows, "the target has ", whole_.target.rows(),
                  " rows, but there are ", rows, " ", model.output_domain().text());
  constexpr Index worth_cutting = 4;
  largest_ = whole_;
  if (hops_ && worth_cutting * max_nodes() < whole_.graph.size()) {
    Batch<T> all = draw({max_nodes(), BatchSize::all}, {});
    largest_ = worth_cutting * cost(all) < whole_cost() ? std::move(all) : whole_;
  }
}

template <Real T>
BlockSource<T>::BlockSource(const Model<T>& model, const LinkSource<T>& links)
    : model_(model),
      stand_in_(model),
      whole_(links.whole()),
      given_input_(whole_.input),
      links_(links) {
  detail::require(model.output_domain() == Domain::pairs(),
                  "links need an output on the pairs, not on the ", model.output_domain().text());
  whole_.pairs[Domain::pairs().name];
  suit_model(false);
}

// If anything is amiss, the batches are whole, and the first pass says what.
template <Real T>
void BlockSource<T>::suit_model(bool hoists) {
  if (!detail::PartCutter<T>::can_cut(whole_.graph) || whole_.seeds ||
      !detail::can_run_in_parts(model_, whole_)) {
    return;
  }
  Model<T> model = model_;
  Batch<T> whole = whole_;
  detail::take_hops_first(model, whole, hoists);
  if (model.output_domain() == Domain::edges()) {
    detail::ask_for_edges(model, whole);
  }
  for (detail::Record& record : detail::own_data(model).program.records) {
    record.is_of_seeds = record.kind == detail::KindName("batch_norm");
  }
  hops_ = detail::count_hops(detail::data_of(model).program);
  if (hops_) {
    stand_in_ = model;
    whole_ = std::move(whole);
    cutter_.emplace(whole_.graph);
  }
}

template <Real T>
const Model<T>& BlockSource<T>::stand_in_for(const Model<T>& model) const {
  detail::require(&detail::data_of(model) == &detail::data_of(model_),
                  "this BlockSource was made for another model");
  return stand_in_;
}

template <Real T>
Batch<T> BlockSource<T>::operator()(BatchSize size, Key key) const {
  detail::require(size.nodes >= 1 && size.nodes <= max_nodes() && size.fanout >= 0, "cannot draw ",
                  size.nodes, " of ", max_nodes(), " rows with a fanout of ", size.fanout);
  const Index fanout = size.fanout > 0 ? size.fanout : BatchSize::all;
  if (!hops_ || (size.nodes == max_nodes() && fanout >= BatchSize::all)) {
    return links_ ? (*links_)(size.nodes, key) : largest_;
  }
  return draw({size.nodes, fanout}, key);
}

template <Real T>
Batch<T> BlockSource<T>::draw(BatchSize size, Key key) const {
  const std::vector<Index> fanouts(*hops_, size.fanout);
  detail::PartRule rule{.fanouts = fanouts, .key = key.child(2), .joins_seeds = true};
  const std::vector<Index> rows =
      links_ ? std::vector<Index>() : detail::pick_among(counted_, size.nodes, key);
  const Domain answers = stand_in_.output_domain();
  if (answers == Domain::nodes()) {
    return block(rows, rows, rule);
  }
  std::vector<Pair> pairs = links_ ? links_->pairs(size.nodes, key) : std::vector<Pair>();
  for (const Index row : rows) {
    pairs.push_back(whole_.pairs.at(answers.name)[row]);
  }
  std::vector<Index> seeds = detail::number_ends(pairs, whole_.graph.size());
  std::vector<std::pair<Index, Index>> hidden;
  for (const auto [source, target] : std::span(pairs).first(links_ ? size.nodes : 0)) {
    hidden.insert(hidden.end(), {{source, target}, {target, source}});
  }
  std::ranges::sort(hidden);
  rule.hidden = hidden;
  Batch<T> batch = block(std::move(seeds), rows, rule);
  if (links_) {
    batch.target = Matrix<T>::Zero(2 * size.nodes, 1);
    batch.target.topRows(size.nodes).setOnes();
  }
  batch.pairs[answers.name] = std::move(pairs);
  return batch;
}

template <Real T>
Batch<T> BlockSource<T>::block(std::vector<Index> seeds, const std::vector<Index>& rows,
                               detail::PartRule rule) const {
  const Index count = std::ssize(seeds);
  const auto layout = detail::lay_out_part(cutter_->rows(), std::move(seeds), rule);
  Batch<T> batch{.graph = cutter_->cut(layout),
                 .input = whole_.input.select(layout->nodes),
                 .target = detail::select_rows(whole_.target, rows),
                 .weights = detail::select_rows(whole_.weights, rows),
                 .signals = 1,
                 .seeds = count};
  for (const auto& [name, domain, width] : stand_in_.inputs()) {
    const Features<T>& all =
        *detail::input_called(whole_, detail::data_of(stand_in_).program, name);
    if (&all != &whole_.input) {
      batch.inputs[name] = domain == Domain::nodes() ? all.select(layout->nodes)
                           : domain == Domain::edges()
                               ? detail::edge_rows(cutter_->rows(), layout->entries, all)
                               : all.select(rows);
    }
  }
  return batch;
}

template <Real T>
Index BlockSource<T>::cost(const Batch<T>& batch) const {
  if (!batch.seeds) {
    return whole_.graph.size();
  }
  // The unit is an entry of the graph. A node's dense products cost about 16, and a number of its
  // input 1, or a quarter if that is dense.
  const auto work = [](const Batch<T>& part) {
    const auto nodes = static_cast<double>(part.graph.size());
    const auto stored = static_cast<double>(detail::signal_of(part.input).stored());
    return 16 * nodes + (part.input.is_sparse() ? stored : stored / 4) +
           static_cast<double>(detail::stored_rows(part.graph)->entries());
  };
  return std::llround(
      std::ceil(static_cast<double>(whole_.graph.size()) * work(batch) / work(whole_)));
}

template <Real T>
Settings BlockSource<T>::settings() const {
  if (links_) {
    return links_->settings();
  }
  Batch<T> given = whole_;  // What was hoisted follows the processor's rounding.
  given.input = given_input_;
  Settings all = detail::batch_settings(given);
  all["type"] = "BlockSource";
  return all;
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(BlockSource)
