#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace graphonet::examples {

/// A gnuplot string that stands for `text`, whatever it holds.
std::string gnuplot_string(std::string_view text);

/// Runs gnuplot, without a shell, on `script`, and sends what it draws to `output`. Throws with
/// gnuplot's own words if it fails.
void run_gnuplot(const std::string& script, const std::filesystem::path& output);

}  // namespace graphonet::examples
