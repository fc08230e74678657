#pragma once

#include <algorithm>
#include <graphonet/graph/build.hpp>
#include <graphonet/nn/detail/can_run_in_parts.hpp>
#include <graphonet/train/detail/block_model.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace graphonet::detail {

/// The value on the nodes whose rows the output multiplies pair by pair, if it is such a dot
/// product.
[[gnu::cold]] inline std::optional<Index> dotted_value(const Network& network) {
  const Record& dot = network[network.output()];
  if (dot.kind != "dot" || dot.width != 1 || network.domains[dot.domain] != Domain::pairs()) {
    return std::nullopt;
  }
  const Record& a = network[dot.inputs[0]];
  const Record& b = network[dot.inputs[1]];
  const bool joins_ends = a.kind == "gather" && b.kind == "gather" && a.inputs == b.inputs &&
                          a.link != b.link && std::max(a.link, b.link) == Link::target;
  return joins_ends ? std::optional(a.inputs[0]) : std::nullopt;
}

/// A model of links, cut where it gathers the ends of its pairs. All that comes before is found
/// once.
template <Real T>
class PairScorer {
 public:
  /// Throws unless each pair gets one score, from its two ends alone.
  PairScorer(const Model<T>& model, const Vector<T>& parameters, Batch<T> whole)
      : model_(model), parameters_(parameters), head_(data_of(model).program) {
    require_length(model, parameters);
    whole.pairs[Domain::pairs().name].clear();
    require(model.output_domain() == Domain::pairs() && model.output_width() == 1 &&
                stored_rows(whole.graph) != nullptr && can_run_in_parts(model, whole),
            "links can be ranked only by a model that gives each pair one score from its two ends, "
            "and that has all its inputs");
    std::vector<Index> values;
    for (const Record& record : head_.records) {
      if (record.kind == "gather" && head_.domains[record.domain] == Domain::pairs() &&
          std::ranges::count(values, record.inputs[0]) == 0) {
        values.push_back(record.inputs[0]);
      }
    }
    require(!values.empty(), "the model's scores do not depend on the nodes");
    const std::optional<Index> dotted = dotted_value(head_);
    values = dotted ? std::vector{*dotted} : values;
    is_dot = dotted.has_value();
    rows = find_values(data_of(model), parameters.data(), values, whole);
    cut_before(head_, values);
    nodes_ = from_edges<T>(whole.graph.size(), {});
  }

  /// Scores pairs on one thread.
  class Head {
   public:
    explicit Head(const PairScorer& scorer)
        : scorer_(scorer), executor_(scorer.head_, data_of(scorer.model_).kernels) {
      graph_.bind(scorer.nodes_);
      for (const Matrix<T>& value : scorer.rows) {
        inputs_.push_back({value.data(), value.rows(), value.cols()});
      }
    }

    /// They last until the next call.
    const T* scores(std::span<const Pair> pairs) {
      executor_.pass.topology.given(scorer_.head_[scorer_.head_.output()].domain).pairs = pairs;
      executor_.forward(graph_, scorer_.parameters_.data(), inputs_, {});
      return executor_.result(0).data();
    }

   private:
    const PairScorer& scorer_;
    Executor<T> executor_;
    BoundGraph<T> graph_;
    std::vector<Signal<T>> inputs_;
  };

  std::vector<Matrix<T>> rows;  ///< The values that the pairs gather.
  bool is_dot = false;          ///< Whether a score is the product of two rows of the first.

 private:
  /// Makes `values` the only inputs of `network`, and its output the only exit.
  static void cut_before(Network& network, const std::vector<Index>& values) {
    network.inputs.clear();
    network.outputs.clear();
    for (Record& record : network.records) {
      record.kind = record.kind == "input" ? KindName("fill").kind : record.kind;
    }
    for (const Index value : values) {
      network.records[value] = {.first = std::ssize(network.inputs),
                                .domain = 0,
                                .width = network[value].width,
                                .reach = Reach::row,
                                .kind = KindName("input").kind};
      network.inputs.push_back({std::to_string(value), value});
    }
    const Index output = network.output();
    for (LayerSpan& layer : network.layers) {
      layer.output = output;
    }
  }

  Model<T> model_;
  Vector<T> parameters_;
  Network head_;
  Graph<T> nodes_;  ///< Without edges.
};

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::PairScorer)
