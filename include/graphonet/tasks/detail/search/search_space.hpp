#pragma once

#include <algorithm>
#include <array>
#include <graphonet/core/random.hpp>
#include <graphonet/tasks/recipe.hpp>
#include <optional>
#include <span>
#include <vector>

namespace graphonet::detail {

/// The recipes that a search may try, and the order in which it does. The ranges follow Luo, Shi
/// and Wu, "Classic GNNs are Strong Baselines" (2024).
class SearchSpace {
 public:
  /// Borrows its arguments. What `options` set is the same in every candidate.
  SearchSpace(const TaskData& data, const FitOptions& options)
      : data_(data), options_(options), usual_(choose_recipe(data, options)) {
    // No other convolution reads types of edge, or leaves a ranking its plain dot product.
    const bool has_choice =
        usual_.model != Convolution::rgcn && usual_.model != Convolution::lightgcn;
    using enum Convolution;
    for (const Convolution model : {filter, gcn, sage, gat, gcnii, gin, gine}) {
      if (has_choice && (model != gine || data.edges.values.cols() > 0) &&
          !negative_weight_for(model, data.graph)) {
        models_.push_back(model);
      }
    }
  }

  /// A recipe that is not among those `tried`: first the default and some of very different kinds,
  /// and then small changes to the `leaders`, of which the best comes first. It is empty if there
  /// seem to be no more.
  std::optional<Recipe> next(std::span<const Recipe> tried, std::span<const Recipe> leaders) const {
    const auto is_new = [&](const Recipe& recipe) {
      return std::ranges::find(tried, recipe) == tried.end();
    };
    if (tried.empty()) {
      return usual_;
    }
    for (const Recipe& opening : openings()) {
      if (const Recipe recipe = allowed(opening); is_new(recipe)) {
        return recipe;
      }
    }
    Random random(Key{options_.seed}.child(4).child(tried.size()));
    constexpr Index most_attempts = 1000;
    for (Index attempt = 0; attempt < most_attempts; ++attempt) {
      // Each leader is half as likely as the one before. The further the search has to look for
      // something new, the more it changes at once.
      Index place = 0;
      while (place + 1 < std::ssize(leaders) && random.below(2) == 0) {
        ++place;
      }
      Recipe recipe = leaders.empty() ? usual_ : leaders[place];
      for (Index changes = 1 + random.below(3) + attempt / 20; changes > 0; --changes) {
        change(recipe, random);
      }
      if (is_new(allowed(recipe))) {
        return allowed(recipe);
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr std::array<Index, 9> depths{1, 2, 3, 4, 6, 8, 12, 16, 24};
  static constexpr std::array<Index, 6> widths{16, 32, 64, 128, 256, 512};
  static constexpr std::array dropouts{0.0, 0.1, 0.2, 0.3, 0.5, 0.7};
  static constexpr std::array input_dropouts{0.0, 0.2, 0.5, 0.7};
  static constexpr std::array learning_rates{0.001, 0.002, 0.005, 0.01, 0.03};
  static constexpr std::array weight_decays{0.0, 5e-5, 5e-4, 2e-3, 5e-3, 0.015};

  /// Each kind of network that is best on some graphs, with the default's optimiser.
  std::vector<Recipe> openings() const {
    const bool has_many_features = data_.nodes.breadth > 100;
    const auto kind = [&](Convolution model, Index layers, Index width, Norm norm, bool residual) {
      Recipe recipe = usual_;
      recipe.model = model;
      recipe.layers = layers;
      recipe.width = width;
      recipe.norm = norm;
      recipe.residual = residual;
      recipe.dropout = std::max(usual_.dropout, 0.2);
      recipe.learning_rate = std::min(usual_.learning_rate, 0.01);
      return recipe;
    };
    const Convolution own = usual_.model;
    const Index width = usual_.width;
    Recipe guarded = kind(own, usual_.layers + 1, width, Norm::batch, true);
    guarded.input_dropout = has_many_features ? 0.5 : 0;
    Recipe wide = kind(own, usual_.layers, 2 * width, Norm::layer, false);
    wide.dropout = has_many_features ? 0.5 : wide.dropout;
    wide.weight_decay = usual_.weight_decay / 10;
    return {guarded,
            wide,
            kind(Convolution::gcn, 4, 64, Norm::batch, true),
            kind(Convolution::gcnii, 8, 64, Norm::none, false),
            kind(Convolution::sage, usual_.layers, 64, Norm::layer, false),
            kind(Convolution::gin, 2, 64, Norm::batch, false),
            kind(own, 12, 32, Norm::batch, true),
            kind(Convolution::gat, 2, 64, usual_.norm, usual_.residual)};
  }

  /// Moves `value` to the next of `ladder`, up or down.
  template <class Value, std::size_t Size>
  static void step_along(const std::array<Value, Size>& ladder, Value& value, Random& random) {
    const auto above = std::ranges::upper_bound(ladder, value);
    const auto here = std::ranges::lower_bound(ladder, value);
    const bool rises = here == ladder.begin() || (above != ladder.end() && random.below(2) == 0);
    value = rises ? *above : *(here - 1);
  }

  void change(Recipe& recipe, Random& random) const {
    switch (random.below(9)) {
      case 0:
        return step_along(depths, recipe.layers, random);
      case 1:
        return step_along(widths, recipe.width, random);
      case 2:
        return step_along(dropouts, recipe.dropout, random);
      case 3:
        return step_along(input_dropouts, recipe.input_dropout, random);
      case 4:
        return step_along(learning_rates, recipe.learning_rate, random);
      case 5:
        return step_along(weight_decays, recipe.weight_decay, random);
      case 6:
        recipe.norm = static_cast<Norm>(random.below(3));
        return;
      case 7:
        recipe.residual = !recipe.residual;
        return;
      default:
        recipe.model = models_.empty() ? recipe.model : models_[random.below(std::ssize(models_))];
    }
  }

  /// `recipe` as the data and the user allow it. What a network ignores is as in the default, so
  /// that none is trained twice.
  Recipe allowed(Recipe recipe) const {
    if (options_.own_model) {
      recipe = {.learning_rate = recipe.learning_rate, .weight_decay = recipe.weight_decay};
    } else if (options_.model || std::ranges::count(models_, recipe.model) == 0) {
      recipe.model = usual_.model;
    }
    if (recipe.model == Convolution::lightgcn) {
      recipe.norm = usual_.norm;
      recipe.residual = usual_.residual;
    }
    return overruled(recipe, options_, data_);
  }

  const TaskData& data_;
  const FitOptions& options_;
  Recipe usual_;
  std::vector<Convolution> models_;
};

}  // namespace graphonet::detail
