#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/core/types.hpp>
#include <map>
#include <string>
#include <vector>

// Lists that grow while a layer is added, and shrink again if that fails.
namespace graphonet::detail {

using Numbering = std::map<std::string, Index, std::less<>>;

/// Forgets the numbers from `first` on.
[[gnu::cold]] inline void forget_from(Numbering& numbering, Index first) {
  for (auto entry = numbering.begin(); entry != numbering.end();) {
    entry = entry->second >= first ? numbering.erase(entry) : std::next(entry);
  }
}

template <class Item>
void truncate(std::vector<Item>& items, std::size_t size) {
  while (items.size() > size) {
    items.pop_back();
  }
}

template <class Item>
Index intern(std::vector<Item>& items, const Item& item) {
  const Index place = std::find(items.begin(), items.end(), item) - items.begin();
  if (place == std::ssize(items)) {
    items.push_back(item);
  }
  return place;
}

}  // namespace graphonet::detail
