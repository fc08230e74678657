#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <graphonet/data/csv.hpp>
#include <graphonet/data/detail/file.hpp>
#include <graphonet/data/ids.hpp>
#include <graphonet/program/domain.hpp>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {

/// What a model of links is asked. Other models ignore it.
struct PredictOptions {
  /// The pairs of nodes to score, by their ids, as `FittedModel::read_pairs` gives them. If there
  /// are none, the best missing links are listed.
  std::vector<std::pair<std::string, std::string>> pairs{};
  Index top = 1000;  ///< How many those are in all. `LinkRanker` says which are tried.
  /// If positive, so many are listed for each source instead.
  Index top_of_each = 0;
};

/// What a model says of some data: a row for each node, listed edge, graph or pair of nodes.
struct Predictions {
  DomainKind domain = DomainKind::nodes;  ///< What the rows stand for.
  /// What the data calls each node; or, if the rows stand for graphs, each graph.
  Ids ids{};
  std::vector<Pair> pairs{};  ///< For edges and pairs, the two nodes of each row.
  /// The model's output: logits, or values in the labels' units. Two classes may share one logit,
  /// which is then that of the second.
  Matrix<double> output{};
  std::vector<std::string> class_names{};  ///< None unless each row has one class.
  bool are_logits = false;                 ///< Whether each output is the logit of a yes.
  std::vector<std::string> notes{};  ///< What was assumed of the data. Show these to the user.

  /// The probability of each class or each label in `row`, or else its output. Throws if there is
  /// no such row.
  std::vector<double> values(Index row) const {
    detail::require(row >= 0 && row < output.rows(), "there is no row ", row, " among ",
                    output.rows(), " predictions");
    std::vector<double> numbers(output.row(row).begin(), output.row(row).end());
    if (class_names.empty()) {
      for (double& number : numbers) {
        number = are_logits ? 1 / (1 + std::exp(-number)) : number;
      }
      return numbers;
    }
    numbers.insert(numbers.begin(), numbers.size() == 1 ? 1 : 0, 0.0);
    detail::require(numbers.size() == class_names.size(), "the model names ", class_names.size(),
                    " classes, but has ", output.cols(), " outputs");
    const double largest = std::ranges::max(numbers);
    double sum = 0;
    for (double& number : numbers) {
      sum += number = std::exp(number - largest);
    }
    for (double& number : numbers) {
      number /= sum;
    }
    return numbers;
  }

  /// The name of the likeliest class in `row`. Throws if there is no such row, or there are no
  /// classes.
  const std::string& class_of(Index row) const {
    detail::require(!class_names.empty(), "the model names no classes");
    return likeliest(values(row));
  }

  /// Writes a table with a header, and for each row its id or its two ends, any likeliest class,
  /// and its `values`. Text stays text: see `csv_field`. If this throws, an existing file is left
  /// as it was.
  void write_csv(const std::filesystem::path& path) const {
    detail::write_atomically(path, [&](detail::PendingFile& file) {
      file.write(header());
      for (Index row = 0; row < output.rows(); ++row) {
        file.write(line(row));
      }
    });
  }

 private:
  bool has_ends() const { return domain == DomainKind::edges || domain == DomainKind::pairs; }

  const std::string& likeliest(const std::vector<double>& chances) const {
    return class_names[std::ranges::max_element(chances) - chances.begin()];
  }

  std::string header() const {
    std::string text = has_ends() ? "source,target" : ids.has_sides() ? "id,side" : "id";
    text += class_names.empty() ? "" : ",class";
    for (const std::string& name : class_names) {
      text += ',' + csv_field(name);
    }
    for (Index column = 0; class_names.empty() && column < output.cols(); ++column) {
      text += domain == DomainKind::pairs ? ",score" : are_logits ? ",label" : ",value";
      text += output.cols() == 1 ? "" : std::to_string(column);
    }
    return text + '\n';
  }

  std::string line(Index row) const {
    const std::vector<double> numbers = values(row);
    std::string text =
        has_ends() ? csv_field(ids[pairs.at(row).source]) + ',' + csv_field(ids[pairs[row].target])
                   : csv_field(ids[row]);
    text += has_ends() || !ids.has_sides() ? "" : row < ids.source_count() ? ",source" : ",target";
    text += class_names.empty() ? "" : ',' + csv_field(likeliest(numbers));
    for (const double number : numbers) {
      // A value may need more digits than a float has, as a time does.
      const auto narrow = static_cast<float>(number);
      const bool is_float = narrow == number || are_logits || !class_names.empty();
      is_float ? detail::append_number(text += ',', narrow)
               : detail::append_number(text += ',', number);
    }
    return text + '\n';
  }
};

}  // namespace graphonet
