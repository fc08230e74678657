#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>
#include <support/csv.hpp>
#include <tasks/task_data.hpp>

namespace graphonet::examples::fit {

/// A probability for each class, from one node's output. Two classes share the logit of the second.
inline Eigen::ArrayXf probabilities(const Eigen::ArrayXf& output) {
  const Eigen::ArrayXf logits =
      output.size() > 1 ? output : Eigen::ArrayXf(Eigen::Array2f(0, output(0)));
  const Eigen::ArrayXf odds = (logits - logits.maxCoeff()).exp();
  return odds / odds.sum();
}

/// A CSV table with a row for each node, edge or graph: its id or ends, and then its likeliest
/// class and the probability of each, the probability of each label, or its predicted values.
inline std::string predictions_csv(const TaskData& data, const Matrix<float>& output) {
  const bool on_edges = data.domain == DomainKind::edges;
  const std::vector<Edge> edges = on_edges ? edge_list(data.graph) : std::vector<Edge>();
  // A collection numbers its graphs from where it numbers its nodes.
  const Ids ids = data.domain == DomainKind::graphs
                      ? Ids::counting(output.rows(), data.ids.number(0).value_or(0))
                      : data.ids;
  std::string csv = on_edges ? "source,target" : "id";
  csv += data.classes() > 0 ? ",class" : "";
  for (const std::string& name : data.class_names) {
    csv += ',' + csv_name(name);
  }
  for (Index column = 0; data.classes() == 0 && column < output.cols(); ++column) {
    csv += data.target_scaling ? ",value" : ",label";
    csv += output.cols() == 1 ? "" : std::to_string(column);
  }
  for (Index row = 0; row < output.rows(); ++row) {
    csv += '\n';
    csv += on_edges ? csv_name(ids[edges[row].source]) + ',' + csv_name(ids[edges[row].target])
                    : csv_name(ids[row]);
    Eigen::ArrayXf values = output.row(row).transpose();
    if (data.classes() > 0) {
      values = probabilities(values);
      Index likeliest = 0;
      values.maxCoeff(&likeliest);
      csv += ',' + csv_name(data.class_names[likeliest]);
    } else if (data.target_scaling) {
      values = data.target_scaling->undo(output.row(row)).transpose();
    } else {
      values = values.logistic();
    }
    fmt::format_to(std::back_inserter(csv), ",{}", fmt::join(values, ","));
  }
  return csv + '\n';
}

}  // namespace graphonet::examples::fit
