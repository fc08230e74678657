#pragma once

#include <cstddef>
#include <filesystem>

namespace graphonet::examples::predict_program {

struct Arguments {
  std::filesystem::path model;
  std::filesystem::path layers;
  std::filesystem::path graph;
  std::filesystem::path inputs;
  std::filesystem::path check;
  std::filesystem::path output;
  std::filesystem::path pairs;
  std::ptrdiff_t top = 0;
  bool undirected = false;
  bool sum_duplicates = false;
  bool float64 = false;

  bool writes_csv() const { return output.extension() == ".csv" || output.extension() == ".CSV"; }
};

}  // namespace graphonet::examples::predict_program
