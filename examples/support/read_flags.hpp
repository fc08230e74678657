#pragma once

#include <charconv>
#include <graphonet/data/dataset.hpp>
#include <optional>
#include <string>
#include <support/program.hpp>
#include <support/require.hpp>
#include <utility>
#include <vector>

namespace graphonet::examples {

/// A flag for each option that a reader's error or note may name, such as `--first-id` for
/// `first_id`. Those of a feature or label table start with `--feature-` or `--label-`.
///
///     const ReadFlags flags(program);
///     ...
///     const Dataset data = read_dataset(path, flags.options());
///     program.show_notes(data.notes);
class ReadFlags {
 public:
  /// Offers the flags, `--features` and `--labels` among them. `graph` is the argument that names
  /// the graph's file.
  explicit ReadFlags(Program& program, std::string graph = "--graph")
      : program_(program), graph_(std::move(graph)) {
    const auto earlier = std::ssize(program.argument_names());
    program.option("--features", options_.features, "A table or matrix of node features");
    program.option("--labels", options_.labels, "A table or matrix of node labels");
    program.option("--label", options_.label_heading,
                   "The heading of the labels' column, in --labels or else in --features");
    program.option("--nodes", nodes_, "The number of nodes, isolated ones included").at_least(0);
    program.option("--first-id", first_id_, "The nodes' ids count up from this").at_least(0);
    ask("--regression", regression_, "Whether whole-number labels are real targets");
    program.option("--separator", separator_, "What stands between fields in text files");
    ask("--decimal-comma", decimal_comma_, "Whether 1,5 is one and a half");
    program.flag("--text-ids", text_ids_, "Take every id as text");
    program.flag("--directed", options_.directed,
                 "Take edges as listed, even if the file calls them undirected");
    program.flag("--two-sided", options_.two_sided,
                 "Sources and targets are different things, even where their ids are equal");
    program.flag("--one-sided", options_.one_sided,
                 "They are one kind of thing, whatever the file says");
    program.option("--target-features", options_.target_features,
                   "A table or matrix of the targets' features; --features then has the sources'");
    program.option("--target-id", targets_.id, "The heading of the ids' column there");
    program.option("--target-ignore", targets_.ignored,
                   "The headings of its columns that are no features");
    program.option(
        "--relation", options_.relation,
        "The column of the edges' types, by heading, or without a header by number from 0");
    program.option("--id", id_, "The heading of the ids' column, in the features and the labels");
    program.option("--feature-id", features_.id, "The same for the features alone");
    program.option("--label-id", labels_.id, "The same for the labels alone");
    program.option("--ignore", features_.ignored, "The headings of columns that are no features");
    program.option("--categories", features_.categories,
                   "The headings of features that are categories, even if they look like numbers");
    program.option("--edge-ignore", edges_.ignored,
                   "The same as --ignore, for the features of edges");
    program.option("--edge-categories", edges_.categories, "The same as --categories, for those");
    offer("--", edges_, "the graph's file");
    offer("--feature-", features_, "the features");
    offer("--label-", labels_, "the labels");
    ask("--feature-id-column", features_.id_column, "Whether the features start with ids");
    ask("--label-id-column", labels_.id_column, "Whether the labels start with ids");
    of_files_ = program.argument_names();
    of_files_.erase(of_files_.begin(), of_files_.begin() + earlier);
    std::erase(of_files_, "--nodes");  // It is also the size of a sampled graph.
  }
  ReadFlags(const ReadFlags&) = delete;
  ReadFlags& operator=(const ReadFlags&) = delete;

  /// What the user gave. Call it inside `Program::run`. Throws on a flag that describes the files,
  /// if there is no graph's file.
  DatasetOptions options() const {
    for (const std::string& flag : of_files_) {
      require(program_.given(graph_) || !program_.given(flag), "{} needs {}", flag, graph_);
    }
    DatasetOptions options = options_;
    options.nodes = program_.given("--nodes") ? std::optional(nodes_) : std::nullopt;
    options.first_id = program_.given("--first-id") ? std::optional(first_id_) : std::nullopt;
    options.regression = answer(regression_);
    options.edge_table = table(edges_);
    options.feature_table = table(features_);
    options.label_table = table(labels_);
    options.target_feature_table = table(targets_);
    return options;
  }

 private:
  struct TableFlags {
    std::string header;
    std::string id_column;
    std::vector<std::string> columns;
    std::string id;
    std::vector<std::string> ignored;
    std::vector<std::string> categories;
  };

  static std::optional<bool> answer(const std::string& word) {
    return word.empty() ? std::nullopt : std::optional(word == "yes");
  }

  void ask(const std::string& name, std::string& word, const std::string& help) {
    program_.option(name, word, help).choices({"yes", "no"});
  }

  void offer(const std::string& prefix, TableFlags& flags, const std::string& what) {
    ask(prefix + "header", flags.header, "Whether a header names the columns of " + what);
    program_.option(prefix + "columns", flags.columns,
                    "The columns to read, by heading or by number from 0, of " + what);
  }

  TableOptions table(const TableFlags& flags) const {
    TableOptions options{
        .separator = separator_,
        .header = answer(flags.header),
        .decimal_comma = answer(decimal_comma_),
        .id_column = answer(flags.id_column),
        .text_ids = text_ids_,
        .id_heading = flags.id.empty() && &flags != &edges_ && &flags != &targets_ ? id_ : flags.id,
        .ignored_headings = flags.ignored,
        .category_headings = flags.categories};
    for (const std::string& word : flags.columns) {
      Index& column = options.columns.emplace_back();
      const char* const end = word.data() + word.size();
      if (std::from_chars(word.data(), end, column).ptr != end) {
        options.columns.clear();
        options.headings = flags.columns;
        break;
      }
    }
    return options;
  }

  Program& program_;
  std::string graph_;
  std::vector<std::string> of_files_;
  DatasetOptions options_;
  Index nodes_ = 0;
  Index first_id_ = 0;
  std::string id_;
  std::string regression_;
  std::string separator_;
  std::string decimal_comma_;
  bool text_ids_ = false;
  TableFlags edges_;
  TableFlags features_;
  TableFlags labels_;
  TableFlags targets_;
};

}  // namespace graphonet::examples
