#pragma once

#include <charconv>
#include <graphonet/core/error.hpp>
#include <graphonet/core/settings.hpp>
#include <optional>
#include <string>
#include <string_view>

// What the settings of a saved run say about going on with it.
namespace graphonet::detail {

/// Saved settings with this name among them are compared only as far as they go.
inline constexpr std::string_view others_may_differ = "others_may_differ";

inline std::string setting_text(const Settings& settings, const std::string& name) {
  return settings.contains(name) ? settings.at(name) : "not set";
}

template <class = void>
[[gnu::cold]] void require_same_settings(const Settings& saved, const Settings& given) {
  for (const Settings* side : {&given, &saved}) {
    for (const auto& entry : *side) {
      const std::string& name = entry.first;
      require(setting_text(saved, name) == setting_text(given, name), "cannot resume: ", name,
              " was ", setting_text(saved, name), " and is now ", setting_text(given, name));
    }
  }
}

/// Makes the two agree on `name`.
[[gnu::cold]] inline void excuse_setting(const std::string& name, Settings& saved,
                                         const Settings& given) {
  saved[name] = setting_text(given, name);
}

inline std::optional<Index> planned_epochs(const Settings& settings) {
  const std::string digits = setting_text(settings, "epochs");
  Index epochs = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), epochs);
  return parsed.ec == std::errc{} ? std::optional(epochs) : std::nullopt;
}

/// Whether the schedule is known to carry on from its last size when more epochs are planned.
[[gnu::cold]] inline bool sizes_go_on(const Settings& settings) {
  const auto field = [&](const std::string& name) {
    return setting_text(settings, "schedule." + name);
  };
  const std::string type = field("type");
  const bool never_grows = field("start") == field("limit");
  return type == "FixedSize" || type == "AutomaticGrowth" ||
         (type == "AdaptiveGrowth" && never_grows) ||
         (type == "LinearGrowth" && (never_grows || field("step") != "automatic")) ||
         (type == "GeometricGrowth" && (never_grows || field("factor") != "automatic"));
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::require_same_settings)
