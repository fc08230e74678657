#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <graphonet/data/elements.hpp>
#include <graphonet/data/structure.hpp>
#include <graphonet/graph/neighbor_list.hpp>
#include <graphonet/io/detail/torch/traced_outputs.hpp>
#include <graphonet/io/model_file.hpp>
#include <graphonet/tasks/detail/atomic_inputs.hpp>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace graphonet {

/// What a `Potential` finds for one structure.
struct Forces {
  double energy = 0;         ///< E.
  ConstView<double> forces;  ///< atoms × 3: −∂E/∂positions. It lasts until the next call.
  /// ∂E/∂(strain), which is minus the virial. It is 0 for a model that takes positions alone.
  Eigen::Matrix3d strain_gradient = Eigen::Matrix3d::Zero();
  /// That over the volume, so that it is positive under tension, as in ASE. It is empty unless the
  /// cell is periodic and has a volume.
  std::optional<Eigen::Matrix3d> stress{};
};

/// How a model's output becomes an energy: E = scale · Σ output + Σ over atoms of their reference.
/// The references can be thousands of times larger than the rest, which a float would drown in.
struct EnergyScale {
  double scale = 1;  ///< Positive.
  /// By atomic number. Unless it is empty, any other element is refused.
  std::map<std::int64_t, double> references{};

  /// The sum of the references of these atoms. Throws on an element that has none.
  double reference(std::span<const std::int64_t> species) const {
    double sum = 0;
    for (std::size_t k = 0; !references.empty() && k < species.size(); ++k) {
      const auto found = references.find(species[k]);
      if (found == references.end()) {
        std::string known;
        for (const auto& entry : references) {
          known.append(known.empty() ? "" : ", ").append(element_symbol(entry.first));
        }
        detail::fail("the potential has never seen the element ", element_symbol(species[k]),
                     "; it was trained on ", known);
      }
      sum += found->second;
    }
    return sum;
  }
};

/// The energy of atoms as a function of their positions, with its forces and stress. Give each
/// thread its own. This header needs no libzip.
///
/// Its model takes each atom's atomic number, and for each edge j → i between atoms within the
/// cutoff the vector from i to j. Its first output is the energy of each atom, or of each graph. A
/// traced model may instead take positions and an offset for each edge, with or without a cell to
/// multiply that by. One that takes positions alone runs only in open space.
template <Real T = float>
class Potential {
 public:
  /// Throws if the model takes or gives anything else, or if `cutoff` is not positive.
  Potential(const Model<T>& model, Vector<T> parameters, double cutoff)
      : Potential(LoadedModel<T>{model, std::move(parameters)}, cutoff) {}
  /// The same from what `save` or `export_traced` wrote. The second does not know its `cutoff`, so
  /// that must then be given. Throws also if it is given and differs from the file's.
  explicit Potential(LoadedModel<T> loaded, std::optional<double> cutoff = {});
  /// The same from a file.
  explicit Potential(const std::filesystem::path& path, std::optional<double> cutoff = {})
      : Potential(load_model<T>(path), cutoff) {}

  /// The energy's operations.
  const Model<T>& model() const { return state_->loaded.model; }
  /// Its weights, which training changes in place.
  Vector<T>& parameters() { return state_->loaded.parameters; }
  /// The same, read-only.
  const Vector<T>& parameters() const { return state_->loaded.parameters; }
  /// `train_potential` sets this.
  EnergyScale& energy_scale() { return state_->scale; }
  /// The same, read-only.
  const EnergyScale& energy_scale() const { return state_->scale; }
  /// Atoms that are closer than this have an edge.
  double cutoff() const { return state_->neighbors.cutoff(); }

  /// Allocates now all that `compute` needs for `nodes` atoms with `entries` edges, and makes it
  /// throw past that.
  void reserve(const Capacity& capacity);

  /// For atoms of these atomic numbers at `positions`, which are atoms × 3, row after row. The
  /// neighbours are searched anew only once an atom has moved by a twentieth of the cutoff. Throws
  /// as `NeighborList::update` does, on an element without a reference, and if a result is not
  /// finite.
  Forces compute(std::span<const std::int64_t> species, std::span<const double> positions,
                 const Cell& cell = {});
  /// The same for a structure.
  Forces compute(const Structure& atoms) {
    detail::require(atoms.positions.cols() == 3, "the positions must have 3 columns");
    return compute(atoms.species, std::span(atoms.positions.data(), atoms.positions.size()),
                   atoms.cell);
  }

  /// Writes a model file that also holds the cutoff and the energy's scale. Throws as `save_model`.
  void save(const std::filesystem::path& path) const;

  /// \cond
  const detail::AtomicInputs<T>& inputs() const { return state_->inputs; }
  bool is_new() const { return energy_scale().references.empty() && !is_traced(state_->loaded); }
  /// \endcond

 private:
  struct State {
    LoadedModel<T> loaded;
    EnergyScale scale;
    NeighborList neighbors;
    detail::AtomicInputs<T> inputs{loaded.model};
    detail::TracedOutputs<T> outputs{detail::Json::object(), loaded.model};
    Workspace<T> workspace{loaded.model};
    detail::RebuiltGraph<T> graph{};
    std::vector<detail::Buffer<T>> values{inputs.all.size()};  ///< By input.
    detail::Buffer<T> ones{};
    detail::Buffer<double> forces{};
  };

  static bool is_traced(const LoadedModel<T>& loaded) {
    return loaded.usage.metadata.contains("torch.arguments");
  }
  /// The sum of the model's output, whose gradients the workspace then has.
  double differentiate(const detail::Atoms& atoms);
  void find_sign();

  detail::UniqueHolder<State> state_;
};

template <Real T>
[[gnu::cold]] Potential<T>::Potential(LoadedModel<T> loaded, std::optional<double> cutoff) {
  EnergyScale scale;
  const auto& metadata = loaded.usage.metadata;
  if (const auto saved = metadata.find("potential"); saved != metadata.end()) {
    const detail::Json object = detail::parse_json(saved->second);
    detail::JsonMembers members(object, "potential");
    const auto own = members.get<double>("cutoff");
    detail::require(cutoff.value_or(own) == own, "the potential was trained with the cutoff ", own,
                    ", not ", cutoff.value_or(own));
    cutoff = own;
    scale.scale = members.get<double>("scale");
    for (const detail::Json& entry : members.list("references")) {
      detail::JsonMembers reference(entry, "reference");
      scale.references[reference.get<Index>("element")] = reference.get<double>("energy");
    }
  }
  detail::require(cutoff.has_value(), "the file does not say within which distance the model ",
                  "joins atoms; give the cutoff that it was trained with");
  detail::require(loaded.usage.unweighted || !is_traced(loaded),
                  "a potential cannot give the model the weights of edges that it takes");
  detail::require_parameters(loaded.model, loaded.parameters);
  state_ = std::unique_ptr<State>(
      new State{std::move(loaded), std::move(scale), NeighborList(*cutoff, *cutoff / 10)});
  find_sign();
}

// Four atoms of no symmetry must have the same energy and slopes as `compute` gives them as in
// another form: by their positions, and in another cell. That is tried for each element that the
// model takes. These passes also settle the workspace on gradients for the inputs alone.
template <Real T>
[[gnu::cold]] void Potential<T>::find_sign() {
  detail::AtomicInputs<T>& inputs = state_->inputs;
  const bool has_positions = inputs.positions != detail::absent;
  const bool has_other_form = inputs.by_edges() && (has_positions || inputs.cell != detail::absent);
  const double side = inputs.cell != detail::absent ? 2 : 1;
  const Matrix<double> corners =
      cutoff() / 14 * Matrix<double>{{3, 1, 2}, {7, 2, 2}, {4, 6, 3}, {2, 3, 7}};
  NeighborList pairs(cutoff());
  pairs.update(const_view(corners), {});
  const Matrix<double> offsets = (has_positions ? 0 : 1 / side) * pairs.vectors();
  const auto numbers = [](const auto& m) { return std::span<const double>(m.data(), m.size()); };
  const auto slopes = [&] { return state_->workspace.input_gradient(inputs.variable().name); };
  std::array<double, 2> gaps{};  // Forwards and backwards.
  bool has_run = false;
  for (std::int64_t element = 1; element <= 118 && (has_other_form || !has_run); ++element) {
    const std::vector<std::int64_t> species(4, element);
    try {
      inputs.sign = 1;
      const double energy =
          differentiate({species, numbers(corners), pairs.ends(), numbers(offsets), {}, 1, side});
      const Matrix<T> expected = slopes() / side;
      has_run = true;
      for (std::size_t k = 0; has_other_form && k < 2; ++k, inputs.sign = -1) {
        const double other = differentiate({species, {}, pairs.ends(), numbers(pairs.vectors())});
        gaps[k] = std::max(gaps[k], std::abs(other - energy) / std::max(1.0, std::abs(energy)) +
                                        (slopes() - expected).norm() / (expected.norm() + 1e-30));
      }
    } catch (const Error&) {  // The model does not take this element.
      if (element == 118 && !has_run) {
        throw;
      }
    }
  }
  inputs.sign = gaps[1] < gaps[0] ? -1 : 1;
  detail::require(
      std::min(gaps[0], gaps[1]) < 1e-3, "a potential needs a model that uses positions and ",
      "the cell only through the edges' vectors, and this one's energy depends on more");
}

template <Real T>
[[gnu::cold]] void Potential<T>::reserve(const Capacity& capacity) {
  state_->neighbors.reserve(capacity);
  state_->graph.reserve(capacity);
  for (std::size_t k = 0; const ValueInfo& input : state_->inputs.all) {
    detail::ensure_size(state_->values[k++],
                        detail::most_rows(input.domain, capacity) * input.width);
  }
  state_->workspace.reserve(capacity, {.input_gradient = true});
  state_->ones.reserve(capacity.nodes);
  detail::ensure_size(state_->forces, 3 * capacity.nodes);
}

template <Real T>
double Potential<T>::differentiate(const detail::Atoms& atoms) {
  Workspace<T>& workspace = state_->workspace;
  atoms.link(state_->graph);
  workspace.bind(std::cref(state_->graph));
  for (Index k = 1; k < std::ssize(state_->values); ++k) {
    const ConstView<T> further = state_->inputs.fill(k, atoms, state_->values[k]);
    detail::runner_of(workspace).require_shape(k, further.rows(), further.cols());
    detail::runner_of(workspace).set_input(k, further);
  }
  const ConstView<T> x = state_->inputs.fill(0, atoms, state_->values[0]);
  const ConstView<T> y = workspace.forward(parameters(), x, {.input_gradient = true});
  state_->outputs.require_assertions(workspace);
  state_->ones.assign(y.size(), T{1});
  workspace.backward(parameters(), ConstView<T>(state_->ones.data(), y.rows(), 1));
  return std::accumulate(y.data(), y.data() + y.size(), 0.0);
}

template <Real T>
Forces Potential<T>::compute(std::span<const std::int64_t> species,
                             std::span<const double> positions, const Cell& cell) {
  const Index atoms = std::ssize(species);
  const detail::AtomicInputs<T>& inputs = state_->inputs;
  const bool by_edges = inputs.by_edges();
  detail::require(std::ssize(positions) == 3 * atoms, "there are ", atoms, " atoms, but ",
                  positions.size(), " coordinates");
  inputs.require_space(cell);
  double energy = energy_scale().reference(species);
  NeighborList& pairs = state_->neighbors;
  pairs.update(ConstView<double>(positions.data(), atoms, 3), cell);
  const std::span<const std::int64_t> ends = pairs.ends();
  const ConstView<double> vectors = pairs.vectors();
  const double scale = energy_scale().scale;
  energy += scale * differentiate({species, by_edges ? positions.first(0) : positions, ends,
                                   std::span(vectors.data(), vectors.size())});

  const ConstView<T> slopes = state_->workspace.input_gradient(inputs.variable().name);
  View<double> forces = detail::resize_view(state_->forces, atoms, 3);
  Forces found{energy, const_view(forces)};
  forces.setZero();
  if (!by_edges) {
    forces = -scale * slopes.template cast<double>();
  }
  for (Index k = 0; by_edges && k < pairs.size(); ++k) {
    const Eigen::RowVector3d pull =
        inputs.sign * scale * slopes.template block<1, 3>(k, 0).template cast<double>();
    forces.block<1, 3>(ends[k], 0) -= pull;
    forces.block<1, 3>(ends[pairs.size() + k], 0) += pull;
    found.strain_gradient.noalias() += vectors.block<1, 3>(k, 0).transpose() * pull;
  }
  detail::require(detail::is_finite(energy) && detail::all_finite(forces.data(), forces.size()),
                  "the model's energy or forces are not finite for these positions");
  if (cell.is_periodic() && cell.volume() > 0) {
    found.stress = found.strain_gradient / cell.volume();
  }
  return found;
}

template <Real T>
[[gnu::cold]] void Potential<T>::save(const std::filesystem::path& path) const {
  detail::Json::array_t references;
  for (const auto& [element, energy] : energy_scale().references) {
    references.push_back({{"element", element}, {"energy", energy}});
  }
  ModelUsage usage = state_->loaded.usage;
  usage.metadata["potential"] = detail::json_text(
      {{"cutoff", cutoff()}, {"scale", energy_scale().scale}, {"references", references}});
  save_model(path, model(), parameters(), std::move(usage));
}

/// A potential in either precision.
using AnyPotential = std::variant<Potential<float>, Potential<double>>;

/// The potential in the `bytes` of a file, in the precision that it was saved in. Throws as
/// `model_from_bytes` and `Potential` do.
template <class = void>
[[gnu::cold]] AnyPotential open_potential(std::span<const std::byte> bytes,
                                          std::optional<double> cutoff = {}) {
  return detail::holds_doubles(bytes)
             ? AnyPotential(Potential(model_from_bytes<double>(bytes), cutoff))
             : AnyPotential(Potential(model_from_bytes<float>(bytes), cutoff));
}

/// The same from a file, which errors name.
template <class = void>
AnyPotential open_potential(const std::filesystem::path& path, std::optional<double> cutoff = {}) {
  return detail::read_with(path, [&](std::string_view bytes) {
    return open_potential(std::as_bytes(std::span(bytes)), cutoff);
  });
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(Potential)
