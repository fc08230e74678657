#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/core/error.hpp>
#include <graphonet/data/detail/fields.hpp>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet {

/// What a file calls the nodes, users or items that the library numbers from 0.
class Ids {
 public:
  /// No ids.
  Ids() = default;

  /// The ids `first`, `first` + 1, and so on. Throws if `count` is negative or they overflow.
  static Ids counting(Index count, Index first = 0) {
    detail::require(count >= 0 && first <= std::numeric_limits<Index>::max() - count,
                    "cannot count ", count, " ids from ", first);
    Ids ids;
    ids.size_ = count;
    ids.first_ = first;
    return ids;
  }

  /// Whole numbers. Throws unless they increase.
  static Ids numbers(std::vector<Index> numbers) {
    const auto fall = std::adjacent_find(numbers.begin(), numbers.end(), std::greater_equal{});
    if (fall != numbers.end()) {
      detail::fail("the id ", fall[1], " follows ", fall[0], "; they must increase");
    }
    Ids ids;
    ids.size_ = std::ssize(numbers);
    ids.numbers_ = std::move(numbers);
    return ids;
  }

  /// Text, in any order. Throws if one is repeated.
  static Ids names(std::vector<std::string> names) {
    Ids ids;
    ids.size_ = std::ssize(names);
    ids.order_ = detail::counting_to(std::ssize(names));
    std::sort(ids.order_.begin(), ids.order_.end(),
              [&](Index a, Index b) { return names[a] < names[b]; });
    for (Index i = 1; i < ids.size_; ++i) {
      if (const std::string& name = names[ids.order_[i]]; name == names[ids.order_[i - 1]]) {
        detail::fail("the id ", detail::shown(name), " is repeated");
      }
    }
    ids.names_ = std::move(names);
    return ids;
  }

  /// Two sets, of which each may have an id that the other has too. The targets are numbered after
  /// the sources.
  static Ids of_sides(Ids sources, Ids targets) {
    Ids ids;
    ids.size_ = sources.size() + targets.size();
    ids.sides_ = {std::move(sources), std::move(targets)};
    return ids;
  }

  /// Whether they are two such sets.
  bool has_sides() const { return !sides_.empty(); }
  /// How many come before the targets; without sides, all.
  Index source_count() const { return has_sides() ? sides_[0].size() : size_; }

  /// How many there are.
  Index size() const { return size_; }

  /// The id at `index`, as text. Throws if there is none.
  std::string operator[](Index index) const {
    const std::optional<Index> value = number(index);
    return value                    ? std::to_string(*value)
           : !has_sides()           ? names_[index]
           : index < source_count() ? sides_[0][index]
                                    : sides_[1][index - source_count()];
  }

  /// The id at `index`, unless the ids are text. Throws if there is none.
  std::optional<Index> number(Index index) const {
    detail::require(index >= 0 && index < size_, "there is no id ", index, " among ", size_);
    if (has_sides()) {
      return index < source_count() ? sides_[0].number(index)
                                    : sides_[1].number(index - source_count());
    }
    if (!names_.empty()) {
      return std::nullopt;
    }
    return numbers_.empty() ? first_ + index : numbers_[index];
  }

  /// As `find`, among the sources if there are sides.
  std::optional<Index> find_source(std::string_view id) const {
    return has_sides() ? sides_[0].find(id) : find(id);
  }
  /// The same among the targets.
  std::optional<Index> find_target(std::string_view id) const {
    const std::optional<Index> found = has_sides() ? sides_[1].find(id) : find(id);
    return found && has_sides() ? std::optional(source_count() + *found) : found;
  }

  /// The index that has `id`, if any does, in logarithmic time. Throws if both sides have it.
  std::optional<Index> find(std::string_view id) const {
    if (has_sides()) {
      const std::optional<Index> source = find_source(id);
      detail::require(!source || !find_target(id), "both a source and a target have the id ",
                      detail::shown(id), "; use find_source or find_target");
      return source ? source : find_target(id);
    }
    if (!names_.empty()) {
      const auto at = std::partition_point(order_.begin(), order_.end(),
                                           [&](Index i) { return names_[i] < id; });
      return at != order_.end() && names_[*at] == id ? std::optional(*at) : std::nullopt;
    }
    const std::optional<Index> value = detail::parse<Index>(id);
    if (!value || std::to_string(*value) != id) {
      return std::nullopt;
    }
    if (numbers_.empty()) {
      return *value >= first_ && *value < first_ + size_ ? std::optional(*value - first_)
                                                         : std::nullopt;
    }
    const auto at = std::lower_bound(numbers_.begin(), numbers_.end(), *value);
    return at != numbers_.end() && *at == *value ? std::optional(at - numbers_.begin())
                                                 : std::nullopt;
  }

 private:
  Index size_ = 0;
  Index first_ = 0;
  std::vector<Index> numbers_;
  std::vector<std::string> names_;
  std::vector<Index> order_;  // Sorts `names_`.
  std::vector<Ids> sides_;
};

}  // namespace graphonet
