#include <nlohmann/json.hpp>
#include <support/results.hpp>

namespace graphonet::examples {

using Json = nlohmann::ordered_json;

Results::Results() : document_(std::make_shared<Json>(Json::object())) {}

Results Results::operator[](std::string_view key) const {
  Results member = *this;
  member.path_.emplace_back(std::string(key));
  return member;
}

Results Results::append() const {
  Results item = *this;
  item.path_.emplace_back(place().size());
  place().push_back(nullptr);
  return item;
}

std::string Results::text() const {
  return place().dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json& Results::place() const {
  Json* place = document_.get();
  for (const auto& step : path_) {
    place = std::visit([&](const auto& key) { return &(*place)[key]; }, step);
  }
  return *place;
}

void Results::set(const std::variant<bool, std::int64_t, double, std::string>& value) const {
  std::visit([&](const auto& held) { place() = held; }, value);
}

void Results::set_empty_list() const { place() = Json::array(); }

}  // namespace graphonet::examples
