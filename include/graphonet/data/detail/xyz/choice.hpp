#pragma once

#include <graphonet/core/error.hpp>
#include <graphonet/data/detail/fields.hpp>
#include <graphonet/data/structure.hpp>

// Which key holds a frame's cell, energy or stress, and which column its forces.
namespace graphonet::detail {

template <class Named>
std::vector<std::string> xyz_names(const std::vector<Named>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Named::name);
  return names;
}

/// Whether `key` is the format's own key `name`. In another letter case it must hold a list, since
/// lattice=fcc is someone's note.
inline bool is_standard_key(const Structure::Info& key, std::string_view name) {
  return key.name == name || (lower_case(key.name) == lower_case(name) &&
                              key.value.find_first_of(" \t,:") != std::string::npos);
}

inline std::optional<Index> find_standard_key(const std::vector<Structure::Info>& keys,
                                              std::string_view name) {
  std::optional<Index> found;
  for (Index at = 0; at < std::ssize(keys); ++at) {
    if (is_standard_key(keys[at], name)) {
      require(!found, "the key '", keys[at].name, "' is given twice");
      found = at;
    }
  }
  return found;
}

/// Whether `name` is `quantity` in any letter case, alone or after a prefix that names a source.
/// Other prefixes, as in "formation_energy", name other quantities.
inline bool names_quantity(std::string_view name, std::string_view quantity) {
  const std::size_t mark = name.find_first_of("_-.");
  const bool has_source = is_one_of(lower_case(name.substr(0, mark)), {"ref", "dft", "total"});
  const std::string rest = lower_case(name.substr(has_source ? mark + 1 : 0));
  return rest == quantity || (quantity == "forces" && rest == "force");
}

/// The position among `items` of the one called `wanted`. If that is empty, it is that of the only
/// one which is named after `quantity` and `fits` it, if there is any.
template <class Named, class Fits>
std::optional<Index> choose_quantity(const std::vector<Named>& items, const std::string& wanted,
                                     std::string_view quantity, const Fits& fits) {
  std::vector<std::string> names;
  for (const Named& item : items) {
    if (wanted.empty() ? names_quantity(item.name, quantity) && fits(item) : item.name == wanted) {
      names.push_back(item.name);
    }
  }
  if (names.empty() && !wanted.empty()) {
    fail("there is no ", shown(wanted), " to take the ", quantity, " from; there is ",
         items.empty() ? "nothing else" : shown_list(xyz_names(items), 30));
  }
  // Electronic structure codes write the free energy beside the energy, and some in its place.
  if (names.empty() && quantity == "energy") {
    return choose_quantity(items, wanted, "free_energy", fits);
  }
  if (names.size() > 1) {
    fail("each of ", shown_list(names), " could be the ", quantity,
         "; choose one by its name, with `", quantity.substr(quantity.find('_') + 1), "`");
  }
  if (names.empty()) {
    return std::nullopt;
  }
  return std::ranges::find(items, names[0], &Named::name) - items.begin();
}

}  // namespace graphonet::detail
