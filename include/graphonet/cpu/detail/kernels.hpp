#pragma once

#include <array>
#include <cstddef>
#include <graphonet/cpu/detail/derive_maps.hpp>
#include <graphonet/cpu/detail/kernels/arithmetic.hpp>
#include <graphonet/cpu/detail/kernels/copies.hpp>
#include <graphonet/cpu/detail/kernels/dropout.hpp>
#include <graphonet/cpu/detail/kernels/entrywise.hpp>
#include <graphonet/cpu/detail/kernels/formula.hpp>
#include <graphonet/cpu/detail/kernels/links.hpp>
#include <graphonet/cpu/detail/kernels/norms.hpp>
#include <graphonet/cpu/detail/kernels/products.hpp>
#include <graphonet/cpu/detail/kernels/shifts.hpp>
#include <string_view>
#include <utility>

// Which kernels a model has. There is no switch that names them all.
namespace graphonet::detail {

/// Hand-written code is its own kernel.
template <KindName Name, Real T>
  requires(operation_of(Name.kind).name.starts_with("function") || Name.kind == "layer" ||
           Name.kind == "layer_gradient" || Name.kind == "layer_result")
void compute(Is<Name> /*kind*/, const Call<T>& call) {
  call.pass.kernels.hand_written[call.record->first]->compute(call);
}

/// The place in the table of need number `k` of `kind`, or the table's size past the last.
constexpr std::size_t need_of(Kind kind, std::size_t k) {
  std::string_view needs = operation_of(kind).needs;
  for (; k > 0; --k) {
    next_word(needs);
  }
  return needs.empty()
             ? operation_table.size()
             : &operation_table.at(place_in_table(next_word(needs))) - operation_table.data();
}

/// Adds the kernel of the operation in that `Place` of the table, and those of its needs from
/// number `Need` on.
template <Real T, std::size_t Place, std::size_t Need = 0>
[[gnu::cold]] void provide_kernel(Kernels<T>& kernels) {
  constexpr auto kind = static_cast<Kind>(Place);
  if constexpr (Need == 0) {
    if (std::exchange(kernels.has[Place], true)) {
      return;
    }
    if constexpr (operation_of(kind).work != Work::none) {
      kernels.of[Place] = [](const Call<T>& call) { compute(Is<KindName(kind)>{}, call); };
    }
    if constexpr (operation_of(kind).reach == Reach::linked ||
                  operation_of(kind).reach == Reach::group) {
      kernels.derive_map = derive_map<T>;
    }
  }
  if constexpr (need_of(kind, Need) < operation_table.size()) {
    provide_kernel<T, need_of(kind, Need)>(kernels);
    provide_kernel<T, Place, Need + 1>(kernels);
  }
}

/// Adds what `kind` needs, at the price of compiling every kernel.
template <Real T>
[[gnu::cold]] void provide_any(Kernels<T>& kernels, Kind kind) {
  static constexpr auto providers = []<std::size_t... Place>(std::index_sequence<Place...>) {
    return std::array{&provide_kernel<T, Place>...};
  }(std::make_index_sequence<operation_table.size()>());
  providers[static_cast<std::size_t>(kind)](kernels);
}

/// Adds what the operation `Name` needs. A file then compiles only the kernels of its own layers,
/// and none with graphonet::compiled.
template <KindName Name, Real T>
void provide(Kernels<T>& kernels) {
#ifdef GRAPHONET_COMPILED
  provide_any(kernels, Name.kind);
#else
  provide_kernel<T, static_cast<std::size_t>(Name.kind)>(kernels);
#endif
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::provide_any)
