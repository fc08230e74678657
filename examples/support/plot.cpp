#include <fmt/format.h>

#include <array>
#include <cmath>
#include <fstream>
#include <graphonet/data/csv.hpp>
#include <stdexcept>
#include <support/gnuplot.hpp>
#include <support/plot.hpp>

namespace graphonet::examples {
namespace {

/// The contents of a plot's CSV file, and the gnuplot commands that draw it.
struct Drawing {
  std::string csv;
  std::string script;
};

/// Colours that stay apart for colour-blind readers (Okabe and Ito).
std::string colour(std::size_t series) {
  constexpr std::array colours{"0072b2", "d55e00", "009e73", "cc79a7",
                               "e69f00", "56b4e9", "000000"};
  return fmt::format("lc rgb '#{}'", colours[series % colours.size()]);
}

/// gnuplot reads a tic's label as a format.
std::string tic_label(std::string_view text) {
  std::string label;
  for (const char letter : text) {
    label.append(letter == '%' ? 2 : 1, letter);
  }
  return gnuplot_string(label);
}

void write(const std::string& path, const std::string& bytes) {
  if (!(std::ofstream(path) << bytes << std::flush)) {
    throw std::runtime_error("cannot write " + path);
  }
}

void require_length(const std::vector<double>& values, std::size_t length,
                    const std::string& name) {
  if (values.size() != length) {
    throw std::invalid_argument(fmt::format(
        "the plot's series '{}' has {} values where it needs {}", name, values.size(), length));
  }
}

std::vector<double> spread_or_zeros(const std::vector<double>& spread, std::size_t length) {
  return spread.empty() ? std::vector<double>(length) : spread;
}

bool can_show(const Axis& axis, double value) {
  return std::isfinite(value) && (!axis.log || value > 0);
}

/// The columns x, y, low and high of one point. A blank line leaves a gap in the curve.
std::string point(const Axis& axis, double x, double y, double spread) {
  const double low = can_show(axis, y - spread) ? y - spread : y;
  return can_show(axis, y) ? fmt::format("{} {} {} {}\n", x, y, low, y + spread) : "\n";
}

std::string set_axis(char name, const Axis& axis) {
  return fmt::format("set {0}label {1}\n{2}set logscale {0}\nset format {0} '%g'\n", name,
                     gnuplot_string(axis.label), axis.log ? "" : "un");
}

/// Gathers curves into one command. gnuplot refuses to scale axes to no points at all.
class Curves {
 public:
  void add(const std::string& points, const std::string& style) {
    if (points.find_first_not_of('\n') != std::string::npos) {
      styles_.push_back("'-' " + style);
      points_ += points + "e\n";
    }
  }
  std::string command() const {
    return styles_.empty() ? "plot [1:10][1:10] NaN notitle\n"
                           : fmt::format("plot {}\n{}", fmt::join(styles_, ", "), points_);
  }

 private:
  std::vector<std::string> styles_;
  std::string points_;
};

Drawing draw(const LinePlot& plot) {
  constexpr std::array strokes{"lines", "lines dt 2", "points pt 7 ps 0.5",
                               "linespoints pt 7 ps 0.5"};
  std::string csv =
      fmt::format("series,{},{},spread\n", csv_field(plot.x.label), csv_field(plot.y.label));
  Curves curves;
  std::size_t named = 0;
  for (std::size_t s = 0; s < plot.series.size(); ++s) {
    const Series& series = plot.series[s];
    const auto spread = spread_or_zeros(series.spread, series.y.size());
    require_length(series.y, series.x.empty() ? series.y.size() : series.x.size(), series.name);
    require_length(spread, series.y.size(), series.name);
    const std::string name = series.name.empty() ? std::to_string(s) : csv_field(series.name);
    std::string points;
    for (std::size_t i = 0; i < series.y.size(); ++i) {
      const double x = series.x.empty() ? static_cast<double>(i) : series.x[i];
      csv += fmt::format("{},{},{},{}\n", name, x, series.y[i], spread[i]);
      points += can_show(plot.x, x) ? point(plot.y, x, series.y[i], spread[i]) : "\n";
    }
    const std::string pen = series.name.empty() ? "lc rgb '#7f9db9'" : colour(named++);
    if (!series.spread.empty()) {
      curves.add(points, "using 1:3:4 with filledcurves fs transparent solid 0.2 notitle " + pen);
    }
    curves.add(points,
               fmt::format("using 1:2 with {} lw {} {} title {}",
                           strokes[static_cast<std::size_t>(series.stroke)],
                           series.name.empty() ? 0.7 : 2, pen, gnuplot_string(series.name)));
  }
  return {csv, set_axis('x', plot.x) + set_axis('y', plot.y) +
                   (plot.equal_scales ? "set size ratio -1\n" : "") + curves.command()};
}

Drawing draw(const BarChart& chart) {
  std::string csv = fmt::format("series,group,{},spread\n", csv_field(chart.y.label));
  const double width = 0.8 / static_cast<double>(chart.series.size());
  Curves curves;
  for (std::size_t s = 0; s < chart.series.size(); ++s) {
    const Bars& bars = chart.series[s];
    const auto spread = spread_or_zeros(bars.spread, chart.groups.size());
    require_length(bars.values, chart.groups.size(), bars.name);
    require_length(spread, chart.groups.size(), bars.name);
    std::string points;
    for (std::size_t i = 0; i < chart.groups.size(); ++i) {
      csv += fmt::format("{},{},{},{}\n", csv_field(bars.name), csv_field(chart.groups[i]),
                         bars.values[i], spread[i]);
      const double x = static_cast<double>(i) - 0.4 + (static_cast<double>(s) + 0.5) * width;
      points += point(chart.y, x, bars.values[i], spread[i]);
    }
    curves.add(points, fmt::format("using 1:2:({}) with boxes fs solid {} title {}", 0.9 * width,
                                   colour(s), gnuplot_string(bars.name)));
    if (!bars.spread.empty()) {
      curves.add(points,
                 "using 1:3:(0):($4-$3) with vectors heads size screen 0.005,90 "
                 "lc rgb 'black' notitle");
    }
  }
  std::string script = set_axis('y', chart.y) + (chart.y.log ? "" : "set yrange [*<0:0<*]\n");
  script += fmt::format("set xrange [-0.6:{}]\nunset grid\nset grid ytics\nset xtics scale 0 ()\n",
                        static_cast<double>(chart.groups.size()) - 0.4);
  for (std::size_t i = 0; i < chart.groups.size(); ++i) {
    script += fmt::format("set xtics add ({} {})\n", tic_label(chart.groups[i]), i);
  }
  if (chart.groups.size() > 4) {
    script += "set xtics rotate by 30 right\n";
  }
  return {csv, script + curves.command()};
}

Drawing draw(const HeatMap& map) {
  if (map.columns < 1 || map.values.empty() || std::ssize(map.values) % map.columns != 0) {
    throw std::invalid_argument(fmt::format("a heat map cannot put {} values in rows of {}",
                                            map.values.size(), map.columns));
  }
  std::string csv;
  for (auto row = map.values.begin(); row != map.values.end(); row += map.columns) {
    csv += fmt::format("{}\n", fmt::join(row, row + map.columns, ","));
  }
  const std::string range =
      map.low == map.high ? "" : fmt::format("set cbrange [{}:{}]\n", map.low, map.high);
  return {csv, fmt::format("$map << end\n{}end\n{}"
                           "set datafile separator comma\nunset grid\nset size ratio -1\n"
                           "set palette defined (0 '#ffffff', 1 '#56b4e9', 2 '#08306b')\n"
                           "plot [-0.5:{}-0.5][{}-0.5:-0.5] $map matrix with image notitle\n",
                           csv, range, map.columns, std::ssize(map.values) / map.columns)};
}

}  // namespace

void save(const Plot& plot, const std::filesystem::path& stem) {
  const Drawing drawing = std::visit([](const auto& held) { return draw(held); }, plot);
  const std::string title = std::visit([](const auto& held) { return held.title; }, plot);
  write(stem.string() + ".csv", drawing.csv);
  const std::string svg =
      run_gnuplot(fmt::format("set encoding utf8\n"
                              "set terminal svg size 720,440 font 'sans-serif,13' noenhanced "
                              "background 'white'\n"
                              "set grid lc rgb '#cccccc'\nset tics nomirror\nset border 3\n"
                              "set key below Left reverse height 1\nset title {}\n{}",
                              gnuplot_string(title), drawing.script));
  write(stem.string() + ".svg", svg);
}

}  // namespace graphonet::examples
