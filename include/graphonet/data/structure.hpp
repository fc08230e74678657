#pragma once

#include <cstdint>
#include <graphonet/core/types.hpp>
#include <graphonet/graph/cell.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// A molecule or a crystal, with what is known of its energy. The units are those of its source.
struct Structure {
  /// A further fact about the whole structure, as text.
  struct Info {
    std::string name{};   ///< Such as "config_type".
    std::string value{};  ///< Without quotes or escapes.
  };

  /// A further fact about each atom, as text.
  struct Column {
    std::string name{};                ///< Such as "tags".
    char type = 'S';                   ///< 'S' text, 'R' real, 'I' integer or 'L' logical.
    Index width = 1;                   ///< How many cells each atom has.
    std::vector<std::string> cells{};  ///< atoms × width words, atom after atom.
  };

  std::vector<std::int64_t> species{};      ///< The atomic number of each atom.
  Matrix<double> positions{};               ///< atoms × 3.
  Cell cell{};                              ///< Open space by default.
  std::optional<double> energy{};           ///< Of the whole structure.
  Matrix<double> forces{};                  ///< atoms × 3, or no rows if they are unknown.
  std::optional<Eigen::Matrix3d> stress{};  ///< With the sign that its source gives it.
  std::vector<Info> info{};                 ///< The other keys of its file, in their order.
  std::vector<Column> columns{};            ///< The other columns of its file, in their order.

  /// The number of atoms.
  Index size() const { return std::ssize(species); }
};

}  // namespace graphonet
