#pragma once

#include <string>
#include <string_view>

namespace graphonet::examples {

/// `text` with each `special` letter twice.
std::string doubled(std::string_view text, char special);

/// `text` as a quoted field of a CSV file. One that a spreadsheet would take for a formula starts
/// with an apostrophe.
std::string csv_field(const std::string& text);

/// The same, but a whole number stays bare.
std::string csv_name(const std::string& text);

}  // namespace graphonet::examples
