#pragma once

#include <string>

namespace CLI {
class App;
}

namespace graphonet::examples {

/// A reader's error or note, with each option that it names in backquotes given as the flag of
/// `app` that sets it. `table` is "feature", "label" or "edge", for the file that it speaks of: so
/// `header` becomes "--feature-header yes|no" in a message about the features.
std::string with_flag_names(const std::string& message, const CLI::App& app,
                            const std::string& table);

}  // namespace graphonet::examples
