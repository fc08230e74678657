#pragma once

// Defines the functions of the C interface. Exactly one C++ file of a program includes this, and is
// compiled with exceptions.

#include <graphonet/c/graphonet.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <graphonet/io/traced_model.hpp>
#include <graphonet/tasks/potential.hpp>
#include <new>
#include <optional>
#include <span>
#include <variant>

/// \cond
struct graphonet_model {  // NOLINT(readability-identifier-naming): C has no namespaces.
  std::optional<graphonet::AnyTracedModel> traced;
  std::optional<graphonet::AnyPotential> potential;
  std::array<char, 1024> error{};  // So that a lack of memory can be reported too.
};

namespace graphonet::detail::c {

/// Calls `action(*model)`, and turns what it throws into the status and the error.
template <class Action>
int guarded(graphonet_model* model, const Action& action) noexcept {
  if (model == nullptr) {
    return 1;
  }
  try {
    action(*model);
    model->error[0] = '\0';
    return 0;
  } catch (const std::exception& error) {
    std::snprintf(model->error.data(), model->error.size(), "%s", error.what());
    return 1;
  }
}

/// Makes a model, and has `fill` load it.
template <class Fill>
int opened(graphonet_model** model, const Fill& fill) noexcept {
  return model == nullptr ? 1 : guarded(*model = new (std::nothrow) graphonet_model, fill);
}

/// Calls `action` with the `TracedModel` that `model` holds.
template <class Action>
int with_traced(graphonet_model* model, const Action& action) noexcept {
  return guarded(model, [&](graphonet_model& own) {
    require(own.traced.has_value(), "graphonet_open has not opened this model");
    std::visit(action, *own.traced);
  });
}

/// The same with its `Potential`.
template <class Action>
int with_potential(graphonet_model* model, const Action& action) noexcept {
  return guarded(model, [&](graphonet_model& own) {
    require(own.potential.has_value(), "graphonet_open_potential has not opened this model");
    std::visit(action, *own.potential);
  });
}

inline std::optional<double> unless_zero(double cutoff) {
  return cutoff == 0 ? std::nullopt : std::optional(cutoff);
}

template <class Item>
Item* given(Item* pointer, const char* name) {
  require(pointer != nullptr, "the argument '", name, "' is null");
  return pointer;
}

template <class Item>
std::span<Item> array(Item* items, std::int64_t count, const char* name) {
  require(count >= 0, "the argument '", name, "' cannot have ", count, " items");
  return {count > 0 ? given(items, name) : items, static_cast<std::size_t>(count)};
}

inline std::span<const std::byte> bytes_at(const void* bytes, std::size_t size) {
  return array(static_cast<const std::byte*>(bytes), static_cast<std::int64_t>(size), "bytes");
}

inline Cell cell_at(const double* vectors, const int* periodic) {
  Cell cell;
  for (Index k = 0; vectors != nullptr && k < 9; ++k) {
    cell.vectors(k / 3, k % 3) = vectors[k];
    cell.periodic[k / 3] = periodic == nullptr || periodic[k / 3] != 0;
  }
  return cell;
}

template <Real T>
void copy_out(const ConstView<T>& found, graphonet_type type, void* numbers, std::int64_t count) {
  require(count == found.size(), "there are ", found.rows(), " x ", found.cols(),
          " numbers, but the array has room for ", count);
  if (type == GRAPHONET_FLOAT) {
    std::copy_n(found.data(), count, array(static_cast<float*>(numbers), count, "numbers").data());
  } else {
    require(type == GRAPHONET_DOUBLE, "results are given only as floats or doubles");
    std::copy_n(found.data(), count, array(static_cast<double*>(numbers), count, "numbers").data());
  }
}

}  // namespace graphonet::detail::c

// NOLINTBEGIN(misc-definitions-in-headers)

int graphonet_open(const char* path, graphonet_model** model) {
  using namespace graphonet::detail::c;
  return opened(model, [&](graphonet_model& own) {
    own.traced = graphonet::open_traced(std::filesystem::path(given(path, "path")));
  });
}

int graphonet_open_bytes(const void* bytes, size_t size, graphonet_model** model) {
  using namespace graphonet::detail::c;
  return opened(model, [&](graphonet_model& own) {
    own.traced = graphonet::open_traced(bytes_at(bytes, size));
  });
}

int graphonet_open_potential(const char* path, double cutoff, graphonet_model** model) {
  using namespace graphonet::detail::c;
  return opened(model, [&](graphonet_model& own) {
    own.potential =
        graphonet::open_potential(std::filesystem::path(given(path, "path")), unless_zero(cutoff));
  });
}

int graphonet_open_potential_bytes(const void* bytes, size_t size, double cutoff,
                                   graphonet_model** model) {
  using namespace graphonet::detail::c;
  return opened(model, [&](graphonet_model& own) {
    own.potential = graphonet::open_potential(bytes_at(bytes, size), unless_zero(cutoff));
  });
}

void graphonet_close(graphonet_model* model) { delete model; }

const char* graphonet_error(const graphonet_model* model) {
  return model == nullptr ? "the model is null" : model->error.data();
}

int graphonet_reserve(graphonet_model* model, int64_t nodes, int64_t edges, int64_t graphs,
                      int64_t signals, int for_gradients) {
  const graphonet::Capacity most{
      .nodes = nodes, .entries = edges, .batch = signals, .graphs = graphs};
  if (model != nullptr && model->potential) {
    return graphonet::detail::c::with_potential(
        model, [&](auto& potential) { potential.reserve({.nodes = nodes, .entries = edges}); });
  }
  return graphonet::detail::c::with_traced(model, [&](auto& net) {
    for_gradients != 0 ? net.reserve_for_gradients(most) : net.reserve(most);
  });
}

int graphonet_set_input(graphonet_model* model, const char* name, graphonet_type type,
                        const void* numbers, int64_t count) {
  using namespace graphonet::detail::c;
  return with_traced(model, [&](auto& net) {
    const auto set = [&]<class Number>(Number /*type*/) {
      net.set_copy(given(name, "name"),
                   array(static_cast<const Number*>(numbers), count, "numbers"));
    };
    switch (type) {
      case GRAPHONET_FLOAT:
        return set(float{});
      case GRAPHONET_DOUBLE:
        return set(double{});
      case GRAPHONET_INT32:
        return set(std::int32_t{});
      case GRAPHONET_INT64:
        return set(std::int64_t{});
    }
    graphonet::detail::fail("there is no type ", static_cast<int>(type));
  });
}

int graphonet_run(graphonet_model* model) {
  return graphonet::detail::c::with_traced(model, [](auto& net) { net.predict(); });
}

int graphonet_differentiate(graphonet_model* model) {
  return graphonet::detail::c::with_traced(model, [](auto& net) { net.differentiate(); });
}

int graphonet_output_shape(graphonet_model* model, const char* name, int64_t* rows,
                           int64_t* columns) {
  using namespace graphonet::detail::c;
  return with_traced(model, [&](const auto& net) {
    const auto y = net.output(given(name, "name"));
    *given(rows, "rows") = y.rows();
    *given(columns, "columns") = y.cols();
  });
}

int graphonet_get_output(graphonet_model* model, const char* name, graphonet_type type,
                         void* numbers, int64_t count) {
  using namespace graphonet::detail::c;
  return with_traced(model, [&](const auto& net) {
    copy_out(net.output(given(name, "name")), type, numbers, count);
  });
}

int graphonet_get_gradient(graphonet_model* model, const char* name, graphonet_type type,
                           void* numbers, int64_t count) {
  using namespace graphonet::detail::c;
  return with_traced(model, [&](const auto& net) {
    copy_out(net.gradient(given(name, "name")), type, numbers, count);
  });
}

int graphonet_forces(graphonet_model* model, int64_t atoms, const int64_t* species,
                     const double* positions, const double* cell, const int* periodic,
                     double* energy, double* forces, double* stress) {
  using namespace graphonet::detail::c;
  return with_potential(model, [&](auto& potential) {
    const std::span elements = array(species, atoms, "species");
    const graphonet::Forces found = potential.compute(
        elements, array(positions, 3 * atoms, "positions"), cell_at(cell, periodic));
    graphonet::detail::require(stress == nullptr || found.stress.has_value(),
                               "there is no stress without a periodic cell that has a volume");
    std::copy_n(&found.energy, energy != nullptr ? 1 : 0, energy);
    std::copy_n(found.forces.data(), forces != nullptr ? 3 * atoms : 0, forces);
    for (int k = 0; stress != nullptr && found.stress && k < 9; ++k) {
      stress[k] = (*found.stress)(k / 3, k % 3);
    }
  });
}

// NOLINTEND(misc-definitions-in-headers)
/// \endcond
