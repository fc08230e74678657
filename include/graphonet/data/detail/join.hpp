#pragma once

#include <graphonet/data/detail/text/edge_list.hpp>
#include <graphonet/data/detail/text/node_table.hpp>

// Lines up the rows of features and labels with the nodes of a graph.
namespace graphonet::detail {

/// Makes the nodes of an edge list `count` consecutive numbers, some of which no edge may name.
template <Real T>
void count_nodes(GraphFile<T>& file, Index count, std::optional<Index> first,
                 std::string_view counted_by) {
  const Index named = file.ids.size();
  if (file.node_set != NodeSet::mentioned || (named == count && !first)) {
    const bool may_grow = file.node_set == NodeSet::from_zero;
    require(may_grow ? count >= named : count == named, counted_by, " give ", count,
            " nodes, but the graph has ", may_grow ? "at least " : "", named);
    file.ids = may_grow ? Ids::counting(count, first.value_or(0)) : std::move(file.ids);
    file.node_set = NodeSet::complete;
    return;
  }
  if (!first && named > 0) {
    const std::optional<Index> low = file.ids.number(0);
    const std::optional<Index> high = file.ids.number(named - 1);
    require(low && *low >= 0 && *high - (*low == 0 ? 0 : 1) < count, counted_by, " give ", count,
            " nodes, but the edges name ", named, ", from ", shown(file.ids[0]), " to ",
            shown(file.ids[named - 1]), ", and those are not row numbers");
    require(*low == 0 || *high == count, counted_by, " give ", count,
            " nodes, and the edges name only ", *low, " to ", *high,
            ", so ids may count from 0 or from 1; set the option `first_id`, or start the edge "
            "list with the line '# graphonet nodes ",
            count, " from 0'");
    first = *low == 0 ? 0 : 1;
  }
  declare_nodes(file, Ids::counting(count, first.value_or(0)), counted_by);
}

/// `first`, then those of `second` that it lacks; whole numbers are put in increasing order.
inline Ids united(const Ids& first, const Ids& second) {
  const auto is_text = [](const Ids& ids) { return ids.size() > 0 && !ids.number(0); };
  IdReader reader(is_text(first) || is_text(second));
  std::vector<Index> keys;
  for (const Ids* ids : {&first, &second}) {
    for (Index i = 0; i < ids->size(); ++i) {
      keys.push_back(reader.key((*ids)[i], 0));
    }
  }
  Notes none;
  return reader.finish(keys, none);
}

/// With text in increasing order, as numbers always are.
inline Ids sorted(Ids ids) {
  if (ids.size() == 0 || ids.number(0)) {
    return ids;
  }
  std::vector<std::string> names(ids.size());
  for (Index node = 0; node < ids.size(); ++node) {
    names[node] = ids[node];
  }
  std::ranges::sort(names);
  return Ids::names(std::move(names));
}

/// Adds to the graph the nodes that only `rows` knows of, if its own file leaves room for them.
template <Real T>
void admit_nodes(GraphFile<T>& file, const NodeRows<T>& rows, WantedColumns wanted,
                 const DatasetOptions& options, Notes& notes) {
  const Index before = file.ids.size();
  if (!rows.ids) {
    const Index count = rows.count();
    if (file.node_set == NodeSet::mentioned && count == before && !options.first_id && count > 0) {
      const bool by_row =
          (wanted.features ? options.feature_table : options.label_table).id_column == false;
      const std::optional<Index> last = file.ids.number(count - 1);
      require(last || by_row,
              "its rows carry no ids, and the graph's ids are text, which has no natural order; "
              "add a column of ids, or set the option `id_column` to false if the rows are in the "
              "order in which the edges name the nodes");
      if (!by_row && (file.ids.number(0) < 0 || (last != count - 1 && last != count))) {
        notes.emplace_back(
            "its rows carry no ids, and are given to the nodes in increasing order of id");
      }
    }
    count_nodes(file, count, options.first_id, "its rows");
  } else if (file.node_set == NodeSet::mentioned) {
    Ids all = united(*rows.ids, file.ids);
    require(before == 0 || all.size() < rows.ids->size() + before, "none of its ids, such as ",
            shown((*rows.ids)[0]), ", is one of the graph's");
    renumber(file, options.sort_ids ? sorted(std::move(all)) : std::move(all));
  } else if (file.node_set == NodeSet::from_zero) {
    count_nodes(file, std::max(before, rows.ids->size()), options.first_id, "its rows");
  }
  if (file.ids.size() > before) {
    notes.push_back(text("it adds ", file.ids.size() - before, " node(s) that no edge names"));
  }
}

/// The rows of `values` in the order of `nodes`, with `missing` for a node that has none.
template <class Scalar, Real T>
Matrix<Scalar> in_node_order(Matrix<Scalar> values, const NodeRows<T>& rows, const Ids& nodes,
                             Scalar missing) {
  if (!rows.ids) {
    require(values.rows() == nodes.size(), "it has ", values.rows(), " rows for ", nodes.size(),
            " nodes");
    return values;
  }
  Matrix<Scalar> ordered = Matrix<Scalar>::Constant(nodes.size(), values.cols(), missing);
  for (Index row = 0; row < values.rows(); ++row) {
    const std::string id = (*rows.ids)[rows.owners[row]];
    const std::optional<Index> node = nodes.find(id);
    if (!node) {
      fail("the id ", shown(id), " is not one of the graph's ", nodes.size(), " nodes",
           nodes.size() == 0 ? "" : ", which start with " + shown(nodes[0]),
           " (see the options `first_id` and `id_column`)");
    }
    ordered.row(*node) = values.row(row);
  }
  return ordered;
}

template <Real T>
void join(GraphFile<T>& file, NodeRows<T> rows, WantedColumns wanted, const DatasetOptions& options,
          Notes& notes) {
  if (wanted.features && rows.ids) {
    if (const auto unknown = first_unknown(file.ids, *rows.ids)) {
      fail("it has no row for the graph's node ", shown(*unknown),
           " (see the options `first_id` and `id_heading`)");
    }
  }
  admit_nodes(file, rows, wanted, options, notes);
  file.node_set = NodeSet::complete;
  if (wanted.features) {
    file.features = in_node_order(std::move(rows.features), rows, file.ids, T{0});
    require_features(file.features, options);
    file.feature_columns = std::move(rows.feature_columns);
    file.id_heading = std::move(rows.id_heading);
    file.kept_sparse.swap(rows.kept_sparse);  // A matrix carries no ids, so its rows are in order.
  }
  if (wanted.labels) {
    file.labels = std::move(rows.labels);
    file.labels.values = in_node_order(std::move(file.labels.values), rows, file.ids, no_label);
  }
  if (rows.split_masks.rows() > 0 && file.label_domain == DomainKind::nodes) {
    const DataSplit split = split_from_masks(in_node_order(rows.split_masks, rows, file.ids, 0.0));
    if (!file.splits.empty() && file.splits[0].train != split.train) {
      notes.emplace_back("its split takes the place of another that an earlier file gives");
    }
    file.splits = {split};
  }
}

}  // namespace graphonet::detail
