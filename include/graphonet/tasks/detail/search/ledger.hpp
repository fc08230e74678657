#pragma once

#include <filesystem>
#include <graphonet/tasks/detail/run_checkpoint.hpp>
#include <graphonet/tasks/search_options.hpp>
#include <optional>
#include <string>
#include <vector>

// The checkpoint of a search is an ordinary one, of its best trial. The rest lies in its settings.
namespace graphonet::detail {

/// What a search has found.
struct Ledger {
  std::vector<SearchTrial> trials;
  double seconds = 0;
  std::optional<double> baseline;
  std::optional<double> most_seconds;  ///< The budget that it had, as is the next.
  double most_bytes = 0;
};

/// Where the search that saves to `checkpoint` keeps the trial under way.
inline std::filesystem::path trial_checkpoint(const std::filesystem::path& checkpoint) {
  return checkpoint.empty() ? "" : checkpoint.string() + ".trial";
}

template <class Choice>
Choice choice_from(JsonMembers& members, const std::string& name) {
  const std::string word = members.get<std::string>(name);
  const std::optional<Choice> choice = choice_called<Choice>(word);
  require(choice.has_value(), "'", name, "' is ", shown(word), ", which is not known");
  return *choice;
}

template <class = void>
Json recipe_json(const Recipe& recipe) {
  return {{"model", choice_name(recipe.model)},
          {"layers", recipe.layers},
          {"width", recipe.width},
          {"dropout", recipe.dropout},
          {"input_dropout", recipe.input_dropout},
          {"norm", choice_name(recipe.norm)},
          {"residual", recipe.residual},
          {"link_score", choice_name(recipe.link_score)},
          {"learning_rate", recipe.learning_rate},
          {"weight_decay", recipe.weight_decay}};
}

template <class = void>
Recipe parse_recipe(const Json& object) {
  JsonMembers members(object, "recipe");
  return {choice_from<Convolution>(members, "model"),
          members.get<Index>("layers"),
          members.get<Index>("width"),
          members.get<double>("dropout"),
          members.get<double>("input_dropout"),
          choice_from<Norm>(members, "norm"),
          members.get<bool>("residual"),
          choice_from<PairScore>(members, "link_score"),
          members.get<double>("learning_rate"),
          members.get<double>("weight_decay")};
}

template <class = void>
std::string ledger_text(const Ledger& ledger) {
  const auto or_null = [](std::optional<double> score) { return score ? Json(*score) : Json(); };
  Json trials = Json::array();
  for (const SearchTrial& trial : ledger.trials) {
    trials.push_back({{"recipe", recipe_json(trial.recipe)},
                      {"end", choice_name(trial.end)},
                      {"validation", or_null(trial.validation)},
                      {"rounds", trial.rounds},
                      {"steps", trial.steps},
                      {"best_steps", trial.best_steps},
                      {"passes", trial.passes},
                      {"seconds", trial.seconds}});
  }
  return json_text({{"trials", trials},
                    {"seconds", ledger.seconds},
                    {"baseline", or_null(ledger.baseline)},
                    {"most_seconds", or_null(ledger.most_seconds)},
                    {"most_bytes", ledger.most_bytes}});
}

template <class = void>
Ledger parse_ledger(const std::string& source) {
  const Json object = parse_json(source);
  JsonMembers all(object, "search");
  Ledger ledger{{},
                all.get<double>("seconds"),
                all.get<std::optional<double>>("baseline"),
                all.get<std::optional<double>>("most_seconds"),
                all.get<double>("most_bytes")};
  for (const Json& entry : all.list("trials")) {
    JsonMembers members(entry, "trial");
    SearchTrial& trial = ledger.trials.emplace_back(
        SearchTrial{.recipe = parse_recipe(members.at("recipe")),
                    .end = choice_from<TrialEnd>(members, "end"),
                    .validation = members.get<std::optional<double>>("validation"),
                    .steps = members.get<Index>("steps"),
                    .best_steps = members.get<Index>("best_steps"),
                    .passes = members.get<double>("passes"),
                    .seconds = members.get<double>("seconds")});
    for (const Json& score : members.list("rounds")) {
      trial.rounds.push_back(json_as<double>(score, "rounds"));
    }
  }
  return ledger;
}

/// A checkpoint whose settings are those of one search, and one more that is its own.
struct SearchFile {
  std::filesystem::path path;  ///< If empty, nothing is saved.
  Settings settings;
  std::string own_name;

  /// That setting, if the file exists. Throws if it is not this search's.
  std::optional<std::string> saved() const {
    std::optional<Settings> found = saved_settings(path);
    if (!found) {
      return std::nullopt;
    }
    const auto own = found->extract(own_name);
    naming(path.string(), [&] {
      require(!own.empty(), "cannot resume: it is not the checkpoint of a search");
      require_same_settings(*found, settings);
    });
    return own.mapped();
  }

  TrainState<float> load(const Model<float>& model, const std::string& own) const {
    return load_checkpoint(path, model, with(own));
  }

  void save(const Model<float>& model, const TrainState<float>& state,
            const std::string& own) const {
    if (!path.empty()) {
      save_checkpoint(path, model, state, with(own));
    }
  }

 private:
  Settings with(const std::string& own) const {
    Settings all = settings;
    all[own_name] = own;
    return all;
  }
};

}  // namespace graphonet::detail
