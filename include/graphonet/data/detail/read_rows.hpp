#pragma once

#include <filesystem>
#include <graphonet/data/detail/file_format.hpp>
#include <graphonet/data/detail/join.hpp>
#include <graphonet/data/detail/numpy/npz_graph.hpp>
#include <limits>
#include <numeric>

// Files of features or labels, in any format.
namespace graphonet::detail {

template <Real T>
NodeRows<T> rows_from_array(const NpyArray& array, WantedColumns wanted) {
  return wanted.features ? NodeRows<T>{.features = array.matrix<T>()}
                         : NodeRows<T>{.labels = labels_from_array(array)};
}

template <Real T>
NodeRows<T> rows_from_entries(const CoordinateMatrix& entries, Index bytes, WantedColumns wanted) {
  return wanted.features ? features_from_entries<T>(entries, bytes, wanted.keep_sparse)
                         : NodeRows<T>{.labels = {.values = entries.dense<double>(bytes)}};
}

template <Real T>
NodeRows<T> rows_from_archive(const NpzArchive& archive, WantedColumns wanted, Notes& notes) {
  if (archive.has("format")) {
    return rows_from_entries<T>(read_sparse(archive, ""), archive.bytes(), wanted);
  }
  if (auto rows =
          wanted.features ? archived_features<T>(archive, wanted.keep_sparse) : std::nullopt) {
    return std::move(*rows);
  }
  if (auto labels = wanted.labels ? archived_labels(archive, notes) : std::nullopt) {
    return {.labels = std::move(*labels)};
  }
  const std::vector<std::string> keys = archive.keys();
  require(keys.size() == 1, "it holds ", archive.listing(), "; call the array to read '",
          wanted.features ? 'x' : 'y', "', or save it alone");
  return archive.with(keys[0],
                      [&](const NpyArray& array) { return rows_from_array<T>(array, wanted); });
}

template <Real T>
NodeRows<T> parse_node_rows(Format format, std::string_view bytes, const TableOptions& options,
                            const Ids* nodes, WantedColumns wanted, Notes& notes) {
  switch (format) {
    case Format::npy:
      return rows_from_array<T>(NpyArray(bytes), wanted);
    case Format::npz: {
      const NpzArchive archive(bytes);
      NodeRows<T> rows = rows_from_archive<T>(archive, wanted, notes);
      if (wanted.notes_unread) {
        note_unread(archive, notes);
      }
      return rows;
    }
    case Format::matrix_market:
      return rows_from_entries<T>(MarketReader(bytes).read<T>(), std::ssize(bytes), wanted);
    default:
      return parse_node_table<T>(bytes, options, nodes, wanted, notes);
  }
}

/// Joins features or labels to the graph; both at once if `wanted` and the file is a table.
template <Real T>
void read_node_file(const std::filesystem::path& path, GraphFile<T>& file, WantedColumns wanted,
                    const DatasetOptions& options, Notes& notes) {
  read_noting(path, notes, [&](std::string_view bytes, Notes& own) {
    const Format format = find_format(path, bytes);
    const TableOptions& table = wanted.features ? options.feature_table : options.label_table;
    std::string label_heading = options.label_heading;
    if (options.find_labels && format == Format::table && options.labels.empty() &&
        label_heading.empty() && file.label_domain == DomainKind::nodes &&
        file.labels.values.size() == 0) {
      Notes unused;
      label_heading =
          plain_label_heading(open_node_table(bytes, table, &file.ids, wanted, unused), table);
      wanted.labels = !label_heading.empty();
    }
    const auto read = [&](WantedColumns part) {
      part.keep_sparse = options.keep_sparse;
      part.label_heading = label_heading;
      part.cells = {options.keep_raw_columns, options.feature_columns};
      part.notes_unread = options.features != options.labels;
      require(!part.labels || part.label_heading.empty() || format == Format::table,
              "the labels are to be found by their heading, but only a text table has headings");
      NodeRows<T> rows = parse_node_rows<T>(format, bytes, table, &file.ids, part, own);
      if (rows.count() > file.ids.size()) {
        require_plausible_nodes(rows.count(), std::ssize(bytes));
      }
      join(file, std::move(rows), part, options, own);
    };
    if (format != Format::table && wanted.features && wanted.labels) {
      require(format == Format::npz, "one matrix cannot be both the features and the labels");
      read({.features = true});
      wanted.features = false;
    }
    read(wanted);
    return true;
  });
}

/// Joins the numbers of the features' rows to the graph, as the features themselves would be.
template <Real T>
void number_feature_rows(GraphFile<T>& file, const DatasetOptions& options, Notes& notes) {
  const Index rows = options.feature_rows.value_or(0);
  noting(options.features, notes, [&](Notes& own) {
    require_node_count(rows);
    require(rows >> std::numeric_limits<T>::digits == 0,
            "its rows are too many to number in floats; read doubles");
    Matrix<T> numbers(rows, 1);
    std::iota(numbers.data(), numbers.data() + rows, T{0});
    join(file, NodeRows<T>{std::move(numbers)}, {.features = true}, options, own);
    return true;
  });
}

/// Gives the edges or graphs of `file` the labels of `options`, which are in their order.
template <Real T>
void read_row_labels(GraphFile<T>& file, const DatasetOptions& options, Notes& notes) {
  file.labels = read_noting(options.labels, notes, [&](std::string_view bytes, Notes& own) {
    const Format format = find_format(options.labels, bytes);
    Notes unused;
    require(
        format != Format::table || !Table(bytes, options.label_table, unused).named(Role::source),
        "it names the ends of edges, but labels are matched to ", file.label_owners(),
        " by position; give it as the graph, or keep only the labels");
    const Index count = file.label_rows();
    // A collection numbers its graphs from where it numbers its nodes.
    Ids numbers =
        Ids::counting(count, file.label_domain == DomainKind::graphs && file.ids.size() > 0
                                 ? file.ids.number(0).value_or(0)
                                 : 0);
    NodeRows<T> rows =
        parse_node_rows<T>(format, bytes, options.label_table, &numbers,
                           {.labels = true, .label_heading = options.label_heading}, own);
    require(rows.count() == count, "it has ", rows.count(), " rows for ", count, " ",
            file.label_owners());
    numbers = Ids::counting(count, rows.ids && rows.ids->number(0) == 1 ? 1 : 0);
    if (const auto unknown = rows.ids ? first_unknown(*rows.ids, numbers) : std::nullopt) {
      fail("the id ", shown(*unknown), " is not the number of one of the ", count, " ",
           file.label_owners(), "; without ids, the rows are taken in order");
    }
    rows.labels.values = in_node_order(std::move(rows.labels.values), rows, numbers, no_label);
    if (rows.split_masks.rows() > 0) {
      file.splits = {split_from_masks(in_node_order(rows.split_masks, rows, numbers, 0.0))};
    }
    return std::move(rows.labels);
  });
}

/// Whether the features are a table with a column of the labels' heading. A pipe, which can be read
/// only once, is taken to be one.
inline bool features_hold_labels(const DatasetOptions& options) {
  if (options.features.empty() || options.label_heading.empty()) {
    return false;
  }
  std::error_code unreadable;
  Notes unused;
  return !std::filesystem::is_regular_file(options.features, unreadable) ||
         read_noting(options.features, unused, [&](std::string_view bytes, Notes& own) {
           return find_format(options.features, bytes) == Format::table &&
                  Table(bytes, options.feature_table, own, 1, {options.label_heading})
                      .find_heading(options.label_heading);
         });
}

}  // namespace graphonet::detail
