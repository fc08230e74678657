#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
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
              const std::filesystem::path& folder) {
  std::exception_ptr failure;
  for (const auto& [name, plot] : plots) {
    try {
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
  CLI::App app;
  std::ptrdiff_t seed = 1;
  int threads = 0;
  std::filesystem::path out;
  bool json = false;
  bool muted = false;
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
    if (!state.out.empty()) {
      std::filesystem::create_directories(state.out);
    }
    work();
    if (state.json && !state.muted) {
      fmt::print("{}\n", state.results.text());
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::runtime_error("cannot write to standard output");
    }
    save_all(state.plots, state.out);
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
    complain(state.app.get_name(), error.what());
  }
  return 1;
}

bool Program::given(const std::string& name) const { return state_->app.count(name) > 0; }

std::uint64_t Program::seed() const { return state_->seed; }

const std::filesystem::path& Program::out() const { return state_->out; }

Results Program::results() const { return state_->results; }

void Program::plot(const std::string& name, Plot plot) {
  if (!state_->out.empty() && !state_->muted) {
    state_->plots.emplace_back(name, std::move(plot));
  }
}

void Program::write(const std::string& text) const {
  if (!state_->json && !state_->muted) {
    fmt::print("{}", text);
    std::fflush(stdout);
  }
}

}  // namespace graphonet::examples
