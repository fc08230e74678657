#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <support/flag_names.hpp>
#include <support/program.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace graphonet::examples {
namespace {

CLI::Validator number(const std::string& rule, const std::function<bool(double)>& holds) {
  return {[=](const std::string& word) {
            char* end = nullptr;
            const double value = std::strtod(word.c_str(), &end);
            const bool good = !word.empty() && *end == '\0' && std::isfinite(value) && holds(value);
            return good ? "" : fmt::format("'{}' is not a number {}", word, rule);
          },
          rule};
}

void complain(const std::string& program, std::string message) {
  std::ranges::replace(message, '\n', ' ');
  fmt::print(stderr, "{}: {}\n", program, message);
}

/// Tries every plot before it throws, so that all the CSV files are there even without gnuplot.
void save_all(const std::vector<std::pair<std::string, Plot>>& plots,
              const std::filesystem::path& folder, const std::vector<NamedPath>& in_use) {
  std::exception_ptr failure;
  for (const auto& [name, plot] : plots) {
    try {
      for (const char* extension : {".csv", ".svg"}) {
        require_distinct({"--out", folder / (name + extension)}, in_use);
      }
      save(plot, folder / name);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace

Argument Argument::required() { return Argument(option_->required()); }

Argument Argument::choices(const std::vector<std::string>& words) {
  return Argument(option_->check(CLI::IsMember(words)));
}

Argument Argument::between(double low, double high) {
  return Argument(option_->check(number(fmt::format("from {} to {}", low, high),
                                        [=](double x) { return low <= x && x <= high; })));
}

Argument Argument::at_least(double low) {
  return Argument(
      option_->check(number(fmt::format("from {} up", low), [=](double x) { return x >= low; })));
}

Argument Argument::positive() {
  return Argument(option_->check(number("above 0", [](double x) { return x > 0; })));
}

Argument Argument::needs(const std::string& name) { return Argument(option_->needs(name)); }

Argument Argument::excludes(const std::string& name) { return Argument(option_->excludes(name)); }

struct Program::State {
  struct PathArgument {
    std::string flag;
    const std::filesystem::path* value;
    bool is_written = false;
    std::function<std::vector<std::filesystem::path>()> beside{};
  };

  CLI::App app;
  std::ptrdiff_t seed = 1;
  int threads = 0;
  std::filesystem::path out;
  bool json = false;
  bool muted = false;
  std::vector<PathArgument> paths;
  Results results;
  std::vector<std::pair<std::string, Plot>> plots;
};

Program::Program(const std::string& name, const std::string& description)
    : state_(std::make_unique<State>()) {
  state_->app.name(name)->description(description);
  state_->app.get_formatter()->column_width(38);
}

Program::~Program() = default;

template <class T>
Argument Program::option(const std::string& name, T& value, const std::string& help) {
  CLI::Option* const option = state_->app.add_option(name, value, help);
  if constexpr (std::same_as<T, std::filesystem::path>) {
    option->type_name("PATH");
    state_->paths.push_back({name, &value});
  }
  if (value != T{}) {
    const std::string usual = option->capture_default_str()->get_default_str();
    option->default_str("")->description(fmt::format("{} (default: {})", help, usual));
  }
  if (option->get_items_expected_max() > 1) {
    option->delimiter(',');
  }
  return Argument(option);
}

using Text = const std::string&;
template Argument Program::option(Text, int&, Text);
template Argument Program::option(Text, std::ptrdiff_t&, Text);
template Argument Program::option(Text, double&, Text);
template Argument Program::option(Text, std::string&, Text);
template Argument Program::option(Text, std::filesystem::path&, Text);
template Argument Program::option(Text, std::vector<std::ptrdiff_t>&, Text);
template Argument Program::option(Text, std::vector<double>&, Text);
template Argument Program::option(Text, std::vector<std::string>&, Text);

Argument Program::output(const std::string& name, std::filesystem::path& value,
                         const std::string& help,
                         std::function<std::vector<std::filesystem::path>()> beside) {
  const Argument argument = option(name, value, help);
  state_->paths.back().is_written = true;
  state_->paths.back().beside = std::move(beside);
  return argument;
}

Argument Program::flag(const std::string& name, bool& value, const std::string& help) {
  return Argument(state_->app.add_flag(name, value, help));
}

Program& Program::with_seed() {
  option("--seed", state_->seed, "Decides every random draw").at_least(0);
  return *this;
}

Program& Program::with_threads() {
  option("--threads", state_->threads, "Threads to use (default: all)").between(1, 1024);
  return *this;
}

Program& Program::with_out() {
  option("--out", state_->out, "Write curves into this folder, as CSV and SVG");
  state_->paths.pop_back();  // It is no input, so other files may be written into it.
  return *this;
}

Program& Program::with_json() {
  flag("--json", state_->json, "Print the results as one JSON object");
  return *this;
}

Program& Program::mute() {
  state_->muted = true;
  return *this;
}

int Program::run(int argc, const char* const* argv, const std::function<void()>& work) {
  State& state = *state_;
  try {
    state.app.parse(argc, argv);
#ifdef _OPENMP
    if (state.threads > 0) {
      omp_set_num_threads(state.threads);
    }
#endif
    const std::vector<NamedPath> in_use = state.muted ? std::vector<NamedPath>() : check_paths();
    work();
    if (state.json && !state.muted) {
      fmt::print("{}\n", state.results.text());
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::runtime_error("cannot write to standard output");
    }
    save_all(state.plots, state.out, in_use);
    return 0;
  } catch (const CLI::CallForHelp&) {
    state.json = false;
    write(state.app.help());
    return 0;
  } catch (const CLI::ParseError& error) {
    if (!state.muted) {
      complain(state.app.get_name(), fmt::format("{} (see --help)", error.what()));
    }
  } catch (const std::bad_alloc&) {
    complain(state.app.get_name(), "out of memory; try a smaller size");
  } catch (const std::exception& error) {
    if (!state.muted) {
      complain(state.app.get_name(), in_terms_of_flags(error.what()));
    }
  }
  return 1;
}

bool Program::given(const std::string& name) const { return state_->app.count(name) > 0; }

std::vector<std::string> Program::argument_names() const {
  std::vector<std::string> names;
  for (const CLI::Option* option : state_->app.get_options()) {
    names.push_back(option->get_name());
  }
  return names;
}

std::uint64_t Program::seed() const { return state_->seed; }

const std::filesystem::path& Program::out() const { return state_->out; }

Results Program::results() const { return state_->results; }

void Program::plot(const std::string& name, Plot plot) {
  if (!state_->out.empty() && !state_->muted) {
    state_->plots.emplace_back(name, std::move(plot));
  }
}

void Program::show_notes(const std::vector<std::string>& notes) const {
  for (const std::string& note : notes) {
    fmt::print(stderr, "note: {}\n", in_terms_of_flags(note));
  }
}

/// A reader puts the path of the file before its message, and each file has flags of its own.
/// A note that starts with a column speaks of the features.
std::string Program::in_terms_of_flags(const std::string& message) const {
  const auto is_about = [&](const std::string& flag) {
    return std::ranges::any_of(state_->paths, [&](const State::PathArgument& path) {
      return path.flag == flag &&
             (": " + message).find(": " + path.value->string() + ": ") != std::string::npos;
    });
  };
  const bool on_features = is_about("--features") || message.starts_with("column ");
  const char* const other = is_about("--labels") ? "label" : "edge";
  return with_flag_names(message, state_->app, on_features ? "feature" : other);
}

/// Returns all that the arguments have the program read or write.
std::vector<NamedPath> Program::check_paths() const {
  if (!state_->out.empty()) {
    make_writable_folder({"--out", state_->out});  // First, since the others may lie in it.
  }
  std::vector<NamedPath> in_use;
  for (const auto& [flag, value, is_written, beside] : state_->paths) {
    if (!is_written && !value->empty()) {
      std::ranges::copy(files_read_for({flag, *value}), std::back_inserter(in_use));
    }
  }
  for (const auto& [flag, value, is_written, beside] : state_->paths) {
    if (!is_written || value->empty()) {
      continue;
    }
    require_writable_file({flag, *value});
    std::vector<std::filesystem::path> files =
        beside ? beside() : std::vector<std::filesystem::path>();
    files.insert(files.begin(), *value);
    for (const std::filesystem::path& file : files) {
      require_distinct({flag, file}, in_use);
      in_use.push_back({flag, file});
    }
  }
  return in_use;
}

void Program::write(const std::string& text) const {
  if (!state_->json && !state_->muted) {
    fmt::print("{}", text);
    std::fflush(stdout);
  }
}

}  // namespace graphonet::examples
