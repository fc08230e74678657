#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>
#include <support/csv.hpp>
#include <tasks/node_data.hpp>

namespace graphonet::examples::fit {

/// A probability for each class, from one node's output. Two classes share the logit of the second.
inline Eigen::ArrayXf probabilities(const Eigen::ArrayXf& output) {
  const Eigen::ArrayXf logits =
      output.size() > 1 ? output : Eigen::ArrayXf(Eigen::Array2f(0, output(0)));
  const Eigen::ArrayXf odds = (logits - logits.maxCoeff()).exp();
  return odds / odds.sum();
}

/// A CSV table with a row for each node: its id, and then its likeliest class and the probability
/// of each, or its predicted values.
inline std::string predictions_csv(const NodeData& data, const Matrix<float>& output) {
  std::string csv = data.classes() > 0 ? "id,class" : "id";
  for (const std::string& name : data.class_names) {
    csv += ',' + csv_name(name);
  }
  for (Index column = 0; data.classes() == 0 && column < output.cols(); ++column) {
    csv += output.cols() == 1 ? ",value" : fmt::format(",value{}", column);
  }
  for (Index node = 0; node < output.rows(); ++node) {
    csv += '\n' + csv_name(data.ids[node]);
    Eigen::ArrayXf values;
    if (data.classes() > 0) {
      values = probabilities(output.row(node).transpose());
      Index likeliest = 0;
      values.maxCoeff(&likeliest);
      csv += ',' + csv_name(data.class_names[likeliest]);
    } else {
      values = data.target_scaling->undo(output.row(node)).transpose();
    }
    fmt::format_to(std::back_inserter(csv), ",{}", fmt::join(values, ","));
  }
  return csv + '\n';
}

}  // namespace graphonet::examples::fit
