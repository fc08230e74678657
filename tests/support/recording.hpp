#pragma once

#include <fstream>
#include <graphonet/graph/build.hpp>
#include <map>
#include <string>
#include <support/data.hpp>
#include <vector>

namespace graphonet::test {

/// The matrices of a fixture in which each line is a name, the rows, the columns and the entries.
class Recording {
 public:
  explicit Recording(const std::string& path) {
    std::ifstream file(fixture(path));
    std::string name;
    Index rows = 0;
    Index cols = 0;
    while (file >> name >> rows >> cols) {
      Matrix<double>& matrix = matrices_[name] = Matrix<double>(rows, cols);
      for (Index i = 0; i < matrix.size(); ++i) {
        file >> matrix.data()[i];
      }
    }
  }

  const Matrix<double>& operator()(const std::string& name) const {
    detail::require(matrices_.contains(name), "nothing is recorded as ", name);
    return matrices_.at(name);
  }

  /// How many names start with `prefix`.
  Index count(const std::string& prefix) const {
    return std::distance(matrices_.lower_bound(prefix), matrices_.lower_bound(prefix + '~'));
  }

  /// Each row of "edges" is a source, a target and a weight.
  Graph<double> graph() const {
    const Matrix<double>& listed = (*this)("edges");
    std::vector<Edge> edges(listed.rows());
    for (Index k = 0; k < listed.rows(); ++k) {
      edges[k] = {static_cast<Index>(listed(k, 0)), static_cast<Index>(listed(k, 1)), listed(k, 2)};
    }
    return from_edges<double>((*this)("input").rows(), edges,
                              {.duplicates = DuplicatePolicy::keep});
  }

 private:
  std::map<std::string, Matrix<double>> matrices_;
};

}  // namespace graphonet::test
