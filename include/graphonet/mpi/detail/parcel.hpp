#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/mpi/detail/whole_shapes.hpp>
#include <graphonet/mpi/partitioned_graph.hpp>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Gives the model's own input for some nodes, in place of `Batch::input`.
template <Real T>
using NodeReader = std::function<Features<T>(std::span<const Index>)>;

/// All that one rank is sent.
template <Real T>
struct Parcel {
  /// Names what `model` reads, and holds nothing yet.
  explicit Parcel(const Model<T>& model) : inputs(model.inputs().size()) {
    std::vector<ValueInfo> given = model.inputs();
    std::ranges::copy(model.outputs(), std::back_inserter(given));
    const auto is_listed = [&](const Domain& edges) {
      return std::ranges::count(given, edges, &ValueInfo::domain) > 0;
    };
    piece.domains[1].is_listed = is_listed(Domain::edges());
    for (const Domain& domain : named_links(model)) {
      (domain.source.empty() || domain.target.empty() ? piece.domains : apart)
          .push_back({domain, domain.kind == DomainKind::pairs || is_listed(domain)});
    }
  }

  /// After the `piece` is cut, takes its rows of all else.
  void fill(const Model<T>& model, const Batch<T>& whole, const NodeReader<T>& read_nodes) {
    for (std::size_t k = 0; const ValueInfo& input : model.inputs()) {
      const Features<T>& all = *input_called(whole, data_of(model).program, input.name);
      const DomainPiece<T>* const part = piece.find(input.domain);
      inputs[k] = k == 0 && read_nodes ? read_nodes(part->numbers)
                  : part != nullptr    ? all.select(part->numbers)
                                       : all;
      ++k;
    }
    for (DomainPiece<T>& links : apart) {
      copy_links(whole, links);
    }
    signals = read_nodes ? 1 : signals_in(whole, model);
    const DomainPiece<T>* const scored = piece.find(model.output_domain());
    target = scored != nullptr ? select_rows(whole.target, scored->numbers) : whole.target;
    weights = scored != nullptr ? select_rows(whole.weights, scored->numbers) : whole.weights;
    if (scored != nullptr && scored->owned < target.rows()) {
      weights = weights.size() > 0 ? weights : Matrix<T>::Ones(target.rows(), 1);
      weights.bottomRows(target.rows() - scored->owned).setZero();
    }
  }

  void travel(const Courier& carry) {
    piece.travel(carry);
    for (DomainPiece<T>& links : apart) {
      links.travel(carry);
    }
    for (Features<T>& input : inputs) {
      carry(input);
    }
    carry(target, weights, signals);
  }

  /// The batch, whose lists it loses. Collective.
  Batch<T> unpack(const mpi::Communicator& ranks, const Model<T>& model) {
    Batch<T> own{.graph = mpi::PartitionedGraph<T>(piece.take_part(ranks)),
                 .input = inputs[0],
                 .target = std::move(target),
                 .weights = std::move(weights),
                 .signals = signals};
    for (std::size_t k = 1; k < inputs.size(); ++k) {
      own.inputs[model.inputs()[k].name] = inputs[k];
    }
    for (const std::span<DomainPiece<T>> list : {std::span(piece.domains).subspan(2), {apart}}) {
      for (DomainPiece<T>& links : list) {
        if (links.domain.kind == DomainKind::pairs) {
          own.pairs[links.domain.name] = std::move(links.pairs);
        } else {
          own.relations[links.domain.name] = {links.take_graph(), links.sources, links.targets};
        }
      }
    }
    return own;
  }

  Piece<T> piece;
  std::vector<DomainPiece<T>> apart;  ///< What has no end in the graph, and so stays whole.
  std::vector<Features<T>> inputs;    ///< In the model's order.
  Matrix<T> target;
  Matrix<T> weights;
  Index signals = 1;
};

}  // namespace graphonet::detail
