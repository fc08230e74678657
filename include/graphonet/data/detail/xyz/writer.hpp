#pragma once

#include <algorithm>
#include <graphonet/data/detail/xyz/choice.hpp>
#include <graphonet/data/detail/xyz/comment_line.hpp>
#include <graphonet/data/detail/xyz/values.hpp>
#include <iterator>
#include <set>

// One frame of extended XYZ as text.
namespace graphonet::detail {

inline void require_xyz_vectors(const Matrix<double>& values, Index atoms, const char* what) {
  require(values.rows() == atoms && (values.cols() == 3 || atoms == 0), "the ", what, " are ",
          values.rows(), " x ", values.cols(), ", not ", atoms, " x 3");
  require_finite(const_view(values), text("one of the ", what));
}

inline void require_xyz_column(const Structure::Column& column, Index atoms) {
  const auto is_word = [](std::string_view word) {
    return !word.empty() &&
           word.find_first_of(std::string_view(" \t\r\n\0", 5)) == std::string_view::npos;
  };
  const std::string name = shown(column.name);
  require(is_word(column.name) && column.name.find(':') == std::string::npos &&
              is_xyz_type(column.type),
          "the column ", name, " needs a name without blanks or colons, and the type S, R, I or L");
  require(column.width >= 1 && column.width <= std::numeric_limits<std::int32_t>::max() &&
              std::ssize(column.cells) == atoms * column.width,
          "the column ", name, " has ", column.cells.size(), " cells, not ", atoms, " x ",
          column.width);
  require(std::ranges::all_of(column.cells, is_word), "a cell of the column ", name,
          " is empty or holds a blank");
}

/// Takes `name`, or else the first of name_2, name_3 and so on that is free.
inline std::string take_free_name(std::set<std::string>& taken, const std::string& name) {
  std::string free = name;
  for (Index number = 2; !taken.insert(free).second; ++number) {
    free = text(name, '_', number);
  }
  return free;
}

inline void append_numbers(std::string& line, const double* values, Index count) {
  for (Index i = 0; i < count; ++i) {
    append_number(line += line.empty() ? "" : " ", values[i]);
  }
}

inline std::string xyz_properties(const Structure& structure) {
  std::string properties = "species:S:1:pos:R:3";
  std::set<std::string> taken{"species", "symbols", "Z", "numbers", "pos", "positions"};
  if (structure.forces.rows() > 0) {
    properties += ':' + take_free_name(taken, "forces") + ":R:3";
  }
  for (const Structure::Column& column : structure.columns) {
    properties +=
        text(':', take_free_name(taken, column.name), ':', column.type, ':', column.width);
  }
  return properties;
}

inline std::string xyz_comment(const Structure& structure) {
  std::string line;
  std::set<std::string> taken;
  const auto add = [&](const std::string& name, const std::string& value) {
    line += (line.empty() ? "" : " ") + xyz_quoted(take_free_name(taken, name)) + '=' +
            xyz_quoted(value);
  };
  const auto add_numbers = [&](const std::string& name, const double* values, Index count) {
    require(all_finite(values, count), "the ", name, " is not finite");
    std::string value;
    append_numbers(value, values, count);
    add(name, value);
  };
  const Eigen::Matrix3d lattice = structure.cell.vectors.transpose();
  if (!all_finite(lattice) || !lattice.isZero(0)) {
    add_numbers("Lattice", lattice.data(), 9);
  }
  add("Properties", xyz_properties(structure));
  if (structure.energy) {
    add_numbers("energy", &*structure.energy, 1);
  }
  if (structure.stress) {
    add_numbers("stress", structure.stress->data(), 9);
  }
  const auto flag = [&](Index d) { return structure.cell.periodic[d] ? 'T' : 'F'; };
  add("pbc", {flag(0), ' ', flag(1), ' ', flag(2)});
  // ASE takes whatever follows empty text as its value, so those keys go last.
  std::vector<Structure::Info> info;
  for (const bool is_empty : {false, true}) {
    std::ranges::copy_if(structure.info, std::back_inserter(info),
                         [&](const auto& key) { return key.value.empty() == is_empty; });
  }
  for (const Structure::Info& key : info) {
    require(!key.name.empty(), "a key has no name");
    if (is_standard_key(key, "Lattice") || is_standard_key(key, "Properties") ||
        is_standard_key(key, "pbc")) {
      taken.insert(key.name);
    }
    add(key.name, key.value);
  }
  return line;
}

inline std::string xyz_frame(const Structure& structure) {
  const Index atoms = structure.size();
  require_xyz_vectors(structure.positions, atoms, "positions");
  if (structure.forces.rows() > 0) {
    require_xyz_vectors(structure.forces, atoms, "forces");
  }
  for (const Structure::Column& column : structure.columns) {
    require_xyz_column(column, atoms);
  }
  std::string frame = text(atoms, '\n', xyz_comment(structure), '\n');
  for (Index atom = 0; atom < atoms; ++atom) {
    frame += element_symbol(structure.species[atom]);
    append_numbers(frame, &structure.positions(atom, 0), 3);
    if (structure.forces.rows() > 0) {
      append_numbers(frame, &structure.forces(atom, 0), 3);
    }
    for (const Structure::Column& column : structure.columns) {
      for (Index k = 0; k < column.width; ++k) {
        (frame += ' ') += column.cells[atom * column.width + k];
      }
    }
    frame += '\n';
  }
  return frame;
}

}  // namespace graphonet::detail
