#pragma once

#include <cstdint>
#include <graphonet/graph/cell.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/shift/detail/rebuilt_graph.hpp>
#include <span>
#include <vector>

// What a model of atoms takes. Each input is known by its rows and its width.
namespace graphonet::detail {

/// Atoms and their edges, of one structure or of several.
struct Atoms {
  std::span<const std::int64_t> species{};
  std::span<const double> positions{};  ///< Empty for all at the origin.
  std::span<const std::int64_t> ends{};
  std::span<const double> vectors{};  ///< Empty for zeros.
  std::span<const std::int64_t> structure_of{};
  Index structures = 1;
  double side = 1;  ///< Of the cube that stands for the cell.

  template <Real T>
  void link(RebuiltGraph<T>& graph) const {
    graph.rebuild({std::ssize(species), ends, {}, structure_of, structures});
  }
};

/// A model that takes positions and the edges' offsets only ever adds them up. So it is given every
/// atom at the origin, the edges' vectors as offsets, and the unit cube as its cell. No digit is
/// then lost in a large cell, and one gradient gives both forces and stress.
template <Real T>
class AtomicInputs {
 public:
  explicit AtomicInputs(const Model<T>& model);

  bool by_edges() const { return vectors != absent; }
  /// The input whose gradient gives the forces.
  const ValueInfo& variable() const { return all[by_edges() ? vectors : positions]; }
  void require_space(const Cell& space) const {
    require(by_edges() || !space.is_periodic(), "the model takes positions but no offsets for its ",
            "edges, so it cannot run in a periodic cell");
  }

  /// Input number `k`, in `room`.
  ConstView<T> fill(Index k, const Atoms& atoms, Buffer<T>& room) const;
  Batch<T> batch(const Atoms& atoms) const;

  std::vector<ValueInfo> all;
  // The numbers of the inputs, or `absent`.
  Index species = absent;
  Index positions = absent;
  Index vectors = absent;
  Index cell = absent;
  double sign = 1;  ///< −1 if the model's offsets point against the edges' vectors.
};

template <Real T>
[[gnu::cold]] AtomicInputs<T>::AtomicInputs(const Model<T>& model) : all(model.inputs()) {
  for (Index k = 0; k < std::ssize(all); ++k) {
    const auto& [name, rows, width] = all[k];
    const bool is_one = rows.kind == DomainKind::graphs || rows.kind == DomainKind::whole_batch;
    Index* const role = rows == Domain::nodes() && width == 1   ? &species
                        : rows == Domain::nodes() && width == 3 ? &positions
                        : rows == Domain::edges() && width == 3 ? &vectors
                        : is_one && width == 9                  ? &cell
                                                                : nullptr;
    require(role != nullptr && *role == absent, "a potential cannot give the model its input '",
            name, "', of ", width, " number(s) on the ", rows.text(),
            "; it has only atomic numbers, positions, a vector for each edge, and a cell");
    *role = k;
  }
  require(by_edges() || (positions != absent && cell == absent),
          "a potential needs a model that takes a vector for each edge, or positions and no cell");
  const Domain rows = model.output_domain();
  require(model.output_width() == 1 && rows.name.empty() && rows.kind != DomainKind::edges,
          "a potential needs the energy of each atom or structure as the model's first output, ",
          "but that has ", model.output_width(), " number(s) on the ", rows.text());
}

template <Real T>
ConstView<T> AtomicInputs<T>::fill(Index k, const Atoms& atoms, Buffer<T>& room) const {
  const Index rows = most_rows(all[k].domain, {.nodes = std::ssize(atoms.species),
                                               .entries = std::ssize(atoms.ends) / 2,
                                               .graphs = atoms.structures});
  View<T> x = resize_view(room, rows, all[k].width);
  const std::span<const double> given = k == positions ? atoms.positions : atoms.vectors;
  const double factor = k == vectors ? sign : 1;
  for (Index i = 0; i < x.size(); ++i) {
    x.data()[i] = static_cast<T>(k == species    ? static_cast<double>(atoms.species[i])
                                 : k == cell     ? (i % 9 % 4 == 0 ? atoms.side : 0)
                                 : given.empty() ? 0
                                                 : factor * given[i]);
  }
  return const_view(x);
}

template <Real T>
Batch<T> AtomicInputs<T>::batch(const Atoms& atoms) const {
  RebuiltGraph<T> graph;
  atoms.link(graph);
  Batch<T> made{.graph = graph.to_graph(), .signals = 1};
  Buffer<T> room;
  for (Index k = 0; k < std::ssize(all); ++k) {
    (k == 0 ? made.input : made.inputs[all[k].name]) = Matrix<T>(fill(k, atoms, room));
  }
  return made;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::AtomicInputs)
