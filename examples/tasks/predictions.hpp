#pragma once

#include <fmt/format.h>

#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/io/ids.hpp>
#include <graphonet/io/model_file.hpp>
#include <iterator>
#include <string>
#include <support/csv.hpp>
#include <vector>

namespace graphonet::examples {

/// A probability for each class, from one node's output. Two classes share the logit of the second.
inline Eigen::ArrayXf probabilities(const Eigen::ArrayXf& output) {
  const Eigen::ArrayXf logits =
      output.size() > 1 ? output : Eigen::ArrayXf(Eigen::Array2f(0, output(0)));
  const Eigen::ArrayXf odds = (logits - logits.maxCoeff()).exp();
  return odds / odds.sum();
}

/// What the rows of a model's output are called.
struct RowNames {
  std::string heading = "id";
  std::vector<std::string> fields{};  ///< As CSV.
};

/// The ids of the nodes, the ends of the edges, or the numbers of the graphs.
template <Real T>
RowNames row_names(DomainKind domain, const Graph<T>& graph, const Ids& ids) {
  RowNames names;
  if (domain == DomainKind::edges) {
    names.heading = "source,target";
    for (const Edge& edge : edge_list(graph)) {
      names.fields.push_back(csv_name(ids[edge.source]) + ',' + csv_name(ids[edge.target]));
    }
    return names;
  }
  // A collection numbers its graphs from where it numbers its nodes.
  const Ids rows =
      domain == DomainKind::nodes
          ? ids
          : Ids::counting(graph.graph_count(), ids.size() > 0 ? ids.number(0).value_or(0) : 0);
  for (Index row = 0; row < rows.size(); ++row) {
    names.fields.push_back(csv_name(rows[row]));
  }
  return names;
}

/// A CSV table with a row for each of `output`: its name, and then its likeliest class and the
/// probability of each, the probability of each label, or its values.
inline std::string predictions_csv(const RowNames& names, const ModelUsage& usage,
                                   const Matrix<float>& output) {
  const std::vector<std::string>& classes = usage.class_names;
  const auto kind = usage.metadata.find("output");
  const bool are_logits = kind != usage.metadata.end() && kind->second == "logits";
  if (!classes.empty() && std::ssize(classes) != std::max<Index>(2, output.cols())) {
    throw Error(fmt::format("the model names {} classes, but has {} outputs", classes.size(),
                            output.cols()));
  }
  std::string csv = names.heading + (classes.empty() ? "" : ",class");
  for (const std::string& name : classes) {
    csv += ',' + csv_name(name);
  }
  for (Index column = 0; classes.empty() && column < output.cols(); ++column) {
    csv += are_logits ? ",label" : ",value";
    csv += output.cols() == 1 ? "" : std::to_string(column);
  }
  for (Index row = 0; row < output.rows(); ++row) {
    csv += '\n' + (names.fields.empty() ? std::to_string(row) : names.fields.at(row));
    Eigen::ArrayXf values = output.row(row).transpose();
    if (!classes.empty()) {
      values = probabilities(values);
      Index likeliest = 0;
      values.maxCoeff(&likeliest);
      csv += ',' + csv_name(classes[likeliest]);
    } else if (are_logits) {
      values = values.logistic();
    }
    fmt::format_to(std::back_inserter(csv), ",{}", fmt::join(values, ","));
  }
  return csv + '\n';
}

}  // namespace graphonet::examples
