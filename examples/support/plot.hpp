#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

// Plots are plain descriptions, to hand to `Program::plot`:
//
//     program.plot("loss", LinePlot{.title = "Validation", .x = {"epoch"}, .y = {"loss", true},
//                                   .series = {{"growing", epochs, growing_losses},
//                                              {"full", epochs, full_losses}}});
namespace graphonet::examples {

/// One axis of a plot.
struct Axis {
  std::string label{};  ///< Also the heading of its column in the CSV file.
  bool log = false;     ///< Values of 0 or less are then in the CSV file, but not drawn.
};

/// How a series is drawn.
enum class Stroke : unsigned char { line, dashed, points, line_and_points };

/// One curve.
struct Series {
  std::string name{};            ///< Without one, it is a thin path that the legend leaves out.
  std::vector<double> x{};       ///< If empty, 0, 1, 2 and so on.
  std::vector<double> y{};       ///< One for each x.
  std::vector<double> spread{};  ///< If not empty, y ± spread is shaded.
  Stroke stroke = Stroke::line;  ///< How it is drawn.
};

/// Curves on shared axes. The CSV file has a row for each point: series, x, y, spread.
struct LinePlot {
  std::string title{};           ///< Above the plot.
  Axis x{};                      ///< The horizontal axis.
  Axis y{};                      ///< The vertical axis.
  std::vector<Series> series{};  ///< The curves.
  bool equal_scales = false;     ///< For a map: a unit is as long on both axes.
};

/// Bars of one colour.
struct Bars {
  std::string name{};            ///< For the legend.
  std::vector<double> values{};  ///< One for each group.
  std::vector<double> spread{};  ///< If not empty, value ± spread is marked.
};

/// Groups of bars. The CSV file has a row for each bar: series, group, value, spread.
struct BarChart {
  std::string title{};                ///< Above the plot.
  Axis y{};                           ///< The vertical axis.
  std::vector<std::string> groups{};  ///< The labels along the horizontal axis.
  std::vector<Bars> series{};         ///< Each has a bar in every group.
};

/// A matrix as colours, with its first row at the top. The CSV file is the matrix.
struct HeatMap {
  std::string title{};           ///< Above the plot.
  std::ptrdiff_t columns = 0;    ///< The length of a row.
  std::vector<double> values{};  ///< Row after row.
  double low = 0;                ///< The value of the first colour.
  double high = 0;               ///< The value of the last. If equal to `low`, the data decide.
};

/// Any plot.
using Plot = std::variant<LinePlot, BarChart, HeatMap>;

/// Writes `stem`.csv and then, through gnuplot, `stem`.svg. Throws if lengths disagree, if a file
/// cannot be written, or if gnuplot fails.
void save(const Plot& plot, const std::filesystem::path& stem);

}  // namespace graphonet::examples
