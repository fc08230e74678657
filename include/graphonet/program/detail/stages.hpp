#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/program/detail/rewrites/trim.hpp>
#include <string>
#include <utility>
#include <vector>

// A program, cut where information crosses an edge. Stage s holds the values on nodes that lie s
// hops from the inputs. Once the earlier stages are known, its rows can be found a few at a time,
// by trimming it to those. Only values on nodes pass between stages. One on edges is found anew by
// each stage that needs it. Values on pairs make a last stage.
namespace graphonet::detail {

/// Which nodes a row of a value depends on.
enum class Extent : std::uint8_t { own, neighbors, all };

/// A part of a program. Its values keep their numbers.
struct Stage {
  Extent extent = Extent::own;
  Network network;  ///< Its further outputs are what later stages read.
  /// By input: whether only the rows of the nodes themselves are read, and not their neighbours'.
  std::vector<bool> is_own{};
};

class StageCutter {
 public:
  /// The output of `network` must lie on the graph's nodes, or on pairs that only gather from them.
  /// It must take no gradients.
  [[gnu::cold]] explicit StageCutter(const Network& network)
      : network_(network), values_(network.size()) {
    for (Index value = 0; value < network.size(); ++value) {
      const Record& record = network[value];
      Facts& own = values_[value];
      own.extent = extent_of(record);
      for (const Index input : record.inputs) {
        own.stage = std::max(own.stage, values_[input].stage);
        own.extent = std::max(own.extent, on_nodes(input) ? Extent::own : values_[input].extent);
      }
      own.stage += (on_nodes(value) ? own.extent != Extent::own : gathers_pairs(record)) ? 1 : 0;
      const bool keeps_zeros =
          record.kind == "dropout" || record.kind == "drop_edges" || record.declared.keeps_zeros;
      own.may_be_sparse =
          record.kind == "input" || (keeps_zeros && values_[record.inputs[0]].may_be_sparse);
    }
    values_[network.output()].is_needed = values_[network.output()].is_kept = true;
    for (Index value = network.output(); value >= 0; --value) {
      if (values_[value].is_needed) {
        keep_inputs(value);
      }
    }
  }

  [[gnu::cold]] std::vector<Stage> stages() const {
    std::vector<Stage> all;
    for (Index stage = 0; stage <= values_[network_.output()].stage; ++stage) {
      all.push_back(cut(stage));
    }
    return all;
  }

 private:
  struct Facts {
    Extent extent = Extent::own;
    Index stage = 0;
    bool may_be_sparse = false;
    bool is_needed = false;
    bool is_kept = false;
  };

  bool on_nodes(Index value) const { return network_[value].domain == 0; }

  bool gathers_pairs(const Record& record) const {
    return record.kind == "gather" && network_.domains[record.domain].kind == DomainKind::pairs;
  }

  Extent extent_of(const Record& record) const {
    if (gathers_pairs(record)) {
      return Extent::own;
    }
    if (record.map != absent) {
      const bool is_local = record.link != Link::graph && record.link != Link::whole;
      const bool stays_at_target = record.reach == Reach::linked || record.link == Link::target;
      return is_local && stays_at_target ? Extent::neighbors : Extent::all;
    }
    return record.reach > Reach::neighbors ? Extent::all
           : record.reach == Reach::neighbors || network_.domains[record.domain].is_edges()
               ? Extent::neighbors
               : Extent::own;
  }

  // What follows from a node's own inputs is found anew rather than stored, unless neighbours read
  // it. What may be sparse is never stored, since that would make it dense.
  void keep_inputs(Index value) {
    const Facts& own = values_[value];
    for (const Index input : network_[value].inputs) {
      Facts& read = values_[input];
      const bool crosses = own.extent != Extent::own || !on_nodes(value) ||
                           (read.stage > 0 && read.stage < own.stage);
      read.is_needed = true;
      read.is_kept = read.is_kept || (on_nodes(input) && crosses && !read.may_be_sparse);
    }
  }

  Stage cut(Index stage) const {
    Stage part{.network = network_};
    Network& network = part.network;
    network.inputs.clear();
    network.outputs.clear();
    for (Index value = 0; value < network.size(); ++value) {
      const Facts& own = values_[value];
      Record& record = network.records[value];
      if (own.stage == stage && own.is_kept) {
        network.outputs.push_back({std::to_string(value), value});
        network.exits.push_back(value);
      } else if (own.stage < stage && own.is_kept) {
        record = {.domain = record.domain, .width = record.width, .reach = Reach::row};
        record.kind = KindName("input").kind;
      }
    }
    const std::vector<Index> levels = find_levels(network);
    for (Index value = 0; value < network.size(); ++value) {
      if (Record& record = network.records[value];
          levels[value] != absent && record.kind == "input") {
        record.first = std::ssize(network.inputs);
        network.inputs.push_back({std::to_string(value), value});
        part.is_own.push_back(levels[value] == seed_level + 1);
      } else if (record.kind == "input") {  // Its number now belongs to another, or to none.
        record.kind = KindName("fill").kind;
      } else if (levels[value] != absent) {
        part.extent = std::max(part.extent, values_[value].extent);
      }
    }
    // A stage gives nothing of its own but its outputs.
    for (LayerSpan& layer : network.layers) {
      layer.output = network.exits.empty() ? 0 : network.exits[0];
    }
    network.exits.clear();
    return part;
  }

  const Network& network_;
  std::vector<Facts> values_;
};

}  // namespace graphonet::detail
