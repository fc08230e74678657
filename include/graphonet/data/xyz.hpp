#pragma once

#include <filesystem>
#include <graphonet/data/detail/file.hpp>
#include <graphonet/data/detail/text/tokenizer.hpp>
#include <graphonet/data/detail/xyz/choice.hpp>
#include <graphonet/data/detail/xyz/comment_line.hpp>
#include <graphonet/data/detail/xyz/values.hpp>
#include <graphonet/data/detail/xyz/writer.hpp>
#include <graphonet/data/structure.hpp>
#include <span>

namespace graphonet {

/// Where `read_xyz` finds each quantity. A name that is given must be in every frame, letter for
/// letter. An empty one stands for the quantity's own name in any letter case, alone or after a
/// prefix as in `REF_energy`; a frame may then lack it, but may not have several.
struct XyzKeys {
  std::string energy{};  ///< A key with one number. `free_energy` gives way to `energy`.
  std::string forces{};  ///< A column of three numbers. `force` is found too.
  std::string stress{};  ///< A key with nine numbers, or six in the order xx yy zz yz xz xy.
};

namespace detail {

class XyzReader {
 public:
  XyzReader(std::string_view bytes, XyzKeys keys) : keys_(std::move(keys)) {
    for (std::string_view rest = plain_text(bytes); !rest.empty();) {
      const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
      lines_.emplace_back(rest.begin(), std::ranges::find_if(rest, ends_line));
      rest.remove_prefix(lines_.back().size());
      rest.remove_prefix(rest.starts_with("\r\n") ? 2 : rest.empty() ? 0 : 1);
    }
  }

  std::vector<Structure> read() {
    std::vector<Structure> frames;
    try {
      for (; at_ < std::ssize(lines_); ++at_) {
        if (!trimmed(lines_[at_]).empty()) {
          frames.push_back(read_frame());
        }
      }
    } catch (const Error& error) {
      fail("frame ", frames.size() + 1, ", line ", at_ + 1, ": ", error.what());
    }
    require(!frames.empty(), "it holds no frame");
    return frames;
  }

 private:
  /// Goes from the frame's first line to its last.
  Structure read_frame() {
    const Index atoms = read_count();
    Structure frame;
    frame.info = XyzCommentLine(lines_[++at_]).read();
    read_keys(frame);
    read_atoms(frame, atoms);
    return frame;
  }

  Index read_count() const {
    const std::optional<Index> count = parse<Index>(trimmed(lines_[at_]));
    if (!count || *count < 0) {
      fail("a frame starts with its number of atoms, not with ", shown(lines_[at_]));
    }
    const Index left = std::ssize(lines_) - at_ - 2;
    require(*count <= left, "the frame is cut short: it declares ", *count,
            " atoms, but the file has lines for only ", std::max<Index>(left, 0));
    return *count;
  }

  static std::optional<Structure::Info> take_key(Structure& frame, std::optional<Index> at) {
    if (!at) {
      return std::nullopt;
    }
    Structure::Info key = std::move(frame.info[*at]);
    frame.info.erase(frame.info.begin() + *at);
    return key;
  }

  void read_keys(Structure& frame) const {
    const auto properties = take_key(frame, find_standard_key(frame.info, "Properties"));
    frame.columns = xyz_columns(properties ? properties->value : "species:S:1:pos:R:3");
    if (const auto key = take_key(frame, find_standard_key(frame.info, "Lattice"))) {
      frame.cell = {Eigen::Matrix3d(xyz_numbers(*key, 9).data()).transpose(), {true, true, true}};
    }
    if (const auto key = take_key(frame, find_standard_key(frame.info, "pbc"))) {
      frame.cell.periodic = xyz_periodic(*key);
    }
    // Such keys as has_energy=T and max_stress=0.2 are not the quantities themselves.
    const auto is_no_flag = [](const Structure::Info& key) { return !xyz_logical(key.value); };
    const auto is_list = [](const Structure::Info& key) {
      return xyz_entries(key.value).size() > 1;
    };
    const auto energy = choose_quantity(frame.info, keys_.energy, "energy", is_no_flag);
    if (const auto key = take_key(frame, energy)) {
      frame.energy = xyz_numbers(*key, 1)[0];
    }
    const auto stress = choose_quantity(frame.info, keys_.stress, "stress", is_list);
    if (const auto key = take_key(frame, stress)) {
      frame.stress = xyz_stress(*key);
    }
  }

  /// The position of the first of `names` that is a column. The last is the usual one.
  static Index find_column(const Structure& frame, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      const auto found = std::ranges::find(frame.columns, name, &Structure::Column::name);
      if (found != frame.columns.end()) {
        return found - frame.columns.begin();
      }
    }
    fail("Properties has no column ", shown(*std::rbegin(names)), ", only ",
         shown_list(xyz_names(frame.columns)));
  }

  static void require_width(const Structure::Column& column, Index width) {
    require(column.width == width, "the column ", shown(column.name), " is ", column.width,
            " wide, not ", width);
  }

  void read_atoms(Structure& frame, Index atoms) {
    std::vector<Structure::Column>& columns = frame.columns;
    const Index species = find_column(frame, {"Z", "numbers", "symbols", "species"});
    const Index positions = find_column(frame, {"positions", "pos"});
    const auto is_wide = [](const Structure::Column& column) { return column.width > 1; };
    const Index forces = choose_quantity(columns, keys_.forces, "forces", is_wide).value_or(-1);
    require_width(columns[species], 1);
    require_width(columns[positions], 3);
    if (forces >= 0) {
      require_width(columns[forces], 3);
    }
    frame.positions.resize(atoms, 3);
    frame.forces.resize(forces >= 0 ? atoms : 0, 3);
    for (Index atom = 0; atom < atoms; ++atom) {
      const std::string_view* word = next_words(columns);
      for (Index c = 0; c < std::ssize(columns); word += columns[c++].width) {
        if (c == species) {
          frame.species.push_back(xyz_element(*word));
        } else if (c == positions || c == forces) {
          for (Index d = 0; d < 3; ++d) {
            (c == positions ? frame.positions : frame.forces)(atom, d) =
                xyz_number(word[d], columns[c].name);
          }
        } else {
          columns[c].cells.insert(columns[c].cells.end(), word, word + columns[c].width);
        }
      }
    }
    for (Index c = std::ssize(columns) - 1; c >= 0; --c) {
      if (c == species || c == positions || c == forces || repeats_species(columns[c], frame)) {
        columns.erase(columns.begin() + c);
      }
    }
  }

  /// Beside atomic numbers, the symbols are worth keeping only if they say something else.
  static bool repeats_species(const Structure::Column& column, const Structure& frame) {
    return column.name == "species" &&
           std::ranges::equal(column.cells, frame.species, {}, {}, element_symbol);
  }

  const std::string_view* next_words(const std::vector<Structure::Column>& columns) {
    words_.clear();
    append_words(words_, lines_[++at_], " \t");
    Index width = 0;
    for (const Structure::Column& column : columns) {
      width += column.width;
    }
    if (std::ssize(words_) != width) {
      fail("an atom needs ", width, " columns, for ", shown_list(xyz_names(columns)), ", but ",
           shown(lines_[at_]), " has ", words_.size(),
           words_.size() <= 1 ? "; is the frame cut short?"
                              : "; the key Properties must name them all");
    }
    return words_.data();
  }

  XyzKeys keys_;
  std::vector<std::string_view> lines_;
  std::vector<std::string_view> words_;
  Index at_ = 0;  ///< The line that an error is about.
};

}  // namespace detail

/// The frames of an extended or a plain XYZ file, which may be gzip. The cell comes from `Lattice`,
/// and is periodic unless `pbc` says otherwise. Other keys and columns are kept as text, and a
/// comment without keys is kept as the key "comment".
///
/// Throws, with the file, the frame and the line, counted from 1, on a frame that is cut short, a
/// wrong number of columns, an unknown element, a number that is not finite, and a quantity that
/// `keys` does not find or leaves ambiguous. Throws too if there is no frame.
inline std::vector<Structure> read_xyz(const std::filesystem::path& path,
                                       const XyzKeys& keys = {}) {
  return detail::naming(path.string(), [&] {
    const detail::Buffer<char> bytes = detail::without_gzip(detail::read_file(path));
    return detail::XyzReader(detail::as_text(bytes), keys).read();
  });
}

/// Writes extended XYZ whose numbers read back exactly, under the names `energy`, `forces` and
/// `stress`. A kept key or column whose name is already taken gets a number, as in `energy_2`.
/// Throws on shapes that disagree, an unknown element, a number that is not finite, or text that
/// the format cannot hold; an existing file is then left as it was.
inline void write_xyz(const std::filesystem::path& path, std::span<const Structure> structures) {
  detail::write_atomically(path, [&](detail::PendingFile& file) {
    for (std::size_t k = 0; k < structures.size(); ++k) {
      file.write(detail::naming(detail::text("frame ", k + 1),
                                [&] { return detail::xyz_frame(structures[k]); }));
    }
  });
}

}  // namespace graphonet
