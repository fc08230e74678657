#pragma once

#include <graphonet/program/detail/operations/table.hpp>
#include <memory>
#include <optional>

namespace graphonet::detail {

/// The most records that the layers of a model may write, which a file could otherwise make
/// billions with one number.
inline constexpr Index max_records = Index{1} << 19;

/// The program that a layer is being added to.
struct Recording {
  Network* network = nullptr;     ///< Null once the layer is finished.
  std::optional<Domain> along{};  ///< If set, this relation stands in for the graph's own edges.

  /// Appends `record` to the last layer. If it shifts, `where` is the relation that it follows, and
  /// otherwise the domain of its rows; it may be null. Throws, naming the layer and the operation,
  /// unless that takes those inputs and settings.
  [[gnu::cold]] Index append(Record&& record, const Domain* where) const {
    const Index layer = std::ssize(network->layers) - 1;
    const std::string_view name = operation_of(record).name;
    try {
      place(record, where);
      number_draws(record, layer);
      Emitter emit(*network, operation_table);
      emit.layer = layer;
      const Term added = emit.add(std::move(record));
      require(added.width() >= 1 && added.width() <= max_width, "it would give ", added.width(),
              " features");
      require(added.value < max_records, "a model may have at most ", max_records, " operations");
      return added.value;
    } catch (const Error& error) {
      fail(network->layer_name(layer), ", in ", name, ": ", error.what());
    }
  }

 private:
  void place(Record& record, const Domain* where) const {
    const bool is_own =
        where == nullptr || (where->kind == DomainKind::edges && where->name.empty());
    if (record.convention) {
      record.relation = !is_own ? network->domain(*where)
                        : along ? network->domain(*along)
                                : absent;
    } else if (where != nullptr) {
      record.domain = network->domain(is_own && along ? as_stored(*along, where->loops) : *where);
    }
  }

  void number_draws(Record& record, Index layer) const {
    if (record.kind == "dropout" || record.kind == "shift_with_dropout" ||
        record.kind == "drop_edges" || record.kind == "layer") {
      record.stream = {layer, network->layers.back().draws++};
    }
    if (record.kind == "drop_edges") {
      require(!along, "it drops edges of the graph, and cannot drop those of a relation");
      network->thinnings.push_back({record.a, record.stream});
    }
    if ((record.convention && record.relation == absent) ||
        operation_of(record).reach == Reach::group || record.kind == "batch_norm") {
      record.thinning = std::ssize(network->thinnings) - 1;
    }
  }
};

}  // namespace graphonet::detail
