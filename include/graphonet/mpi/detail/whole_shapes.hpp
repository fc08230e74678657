#pragma once

#include <algorithm>
#include <graphonet/nn/detail/runner.hpp>
#include <optional>
#include <vector>

// A workspace checks only the rows that it is given, so the whole is checked before it is cut.
namespace graphonet::detail {

/// The relations and the lists of pairs that `model` reads.
template <Real T>
std::vector<Domain> named_links(const Model<T>& model) {
  std::vector<Domain> links;
  for (const RowSet& rows : data_of(model).program.domains) {
    const Domain plain = rows.is_relation() ? as_stored(rows) : static_cast<Domain>(rows);
    if ((rows.is_relation() || rows.kind == DomainKind::pairs) &&
        std::ranges::count(links, plain) == 0) {
      links.push_back(plain);
    }
  }
  return links;
}

/// Throws unless `whole` has those `links`, with any of their ends that are nodes of the graph
/// among its `nodes`. Returns their number.
template <Real T>
Index count_links(const Batch<T>& whole, const Domain& links, Index nodes) {
  const bool are_pairs = links.kind == DomainKind::pairs;
  require(are_pairs ? whole.pairs.contains(links.name) : whole.relations.contains(links.name),
          "the model needs the ", links.text(), ", which the batch does not have");
  if (!are_pairs) {
    const Relation<T>& relation = whole.relations.at(links.name);
    require((!links.source.empty() || relation.sources() == nodes) &&
                (!links.target.empty() || relation.targets() == nodes),
            "the relation '", links.name, "' has ", relation.sources(), " sources and ",
            relation.targets(), " targets, but the graph has ", nodes, " nodes");
    return relation.graph().edge_count();
  }
  const std::vector<Pair>& pairs = whole.pairs.at(links.name);
  const auto fits = [&](Index node, const std::string& set) {
    return !set.empty() || (node >= 0 && node < nodes);
  };
  for (const Pair& pair : pairs) {
    require(fits(pair.source, links.source) && fits(pair.target, links.target), "pair ",
            &pair - pairs.data(), " of '", links.name, "' is ", pair.source, " -> ", pair.target,
            ", but the graph has ", nodes, " nodes");
  }
  return std::ssize(pairs);
}

/// Throws unless each input of `whole`, and its target and weights, has a row for all that it lies
/// on. `graph` is that of the batch.
template <Real T>
void require_whole_shapes(const Model<T>& model, const Batch<T>& whole, const Graph<T>& graph,
                          bool lacks_own_input) {
  require(!whole.seeds, "a batch with seeds cannot be shared out; give weights of 0 to the rest");
  std::vector<std::pair<Domain, Index>> sizes{{Domain::nodes(), graph.size()},
                                              {Domain::edges(), graph.edge_count()}};
  for (const Domain& links : named_links(model)) {
    sizes.emplace_back(links, count_links(whole, links, graph.size()));
  }
  const auto require_rows = [&](const std::string& what, Index rows, const Domain& domain) {
    for (const auto& [known, size] : sizes) {
      require(known != domain || rows == size, what, " has ", rows, " rows, but there are ", size,
              " ", domain.text());
    }
  };
  const std::vector<ValueInfo> inputs = model.inputs();
  for (const ValueInfo& input : std::span(inputs).subspan(lacks_own_input ? 1 : 0)) {
    const Features<T>* const given = input_called(whole, data_of(model).program, input.name);
    require(given != nullptr && given->cols() > 0, "the model needs the input '", input.name,
            "', which the batch does not have");
    require_rows("the input '" + input.name + "'", given->rows(), input.domain);
  }
  for (const auto& [what, values] :
       {std::pair("the target", &whole.target), {"the matrix of weights", &whole.weights}}) {
    if (values->rows() > 0) {
      require_rows(what, values->rows(), model.output_domain());
    }
  }
}

}  // namespace graphonet::detail
