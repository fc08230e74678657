#pragma once

#include <string>
#include <string_view>

namespace graphonet::examples {

/// A gnuplot string that stands for `text`, whatever it holds.
std::string gnuplot_string(std::string_view text);

/// Runs gnuplot, without a shell, on `script`, and returns the SVG file that it draws. Throws with
/// gnuplot's own words if it fails.
std::string run_gnuplot(const std::string& script);

}  // namespace graphonet::examples
