#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <support/gnuplot.hpp>
#include <system_error>

extern char** environ;  // NOLINT(readability-redundant-declaration): not every unistd.h has it.

namespace graphonet::examples {
namespace {

auto temporary_file() {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  std::unique_ptr<std::FILE, decltype(close)> file(std::tmpfile(), close);
  if (!file) {
    throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
  }
  return file;
}

std::string contents(std::FILE* file) {
  std::fseek(file, 0, SEEK_END);
  std::string bytes(std::ftell(file), '\0');
  std::fseek(file, 0, SEEK_SET);
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file));
  return bytes;
}

}  // namespace

std::string gnuplot_string(std::string_view text) {
  // Quotes, backquotes and @ mean something to gnuplot, but not once they are octal escapes. After
  // a leading 0 it reads three more digits.
  std::string quoted = "\"";
  for (const unsigned char byte : text) {
    if (std::ispunct(byte) != 0) {
      quoted += fmt::format("\\0{:03o}", byte);
    } else {
      quoted += std::iscntrl(byte) != 0 ? ' ' : static_cast<char>(byte);
    }
  }
  return quoted + '"';
}

std::string run_gnuplot(const std::string& script) {
  const auto input = temporary_file();
  const auto output = temporary_file();
  const auto errors = temporary_file();
  fmt::print(input.get(), "{}", script);
  std::fseek(input.get(), 0, SEEK_SET);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(errors.get()), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
  std::string name = "gnuplot";
  std::string no_user_settings = "--default-settings";
  const std::array<char*, 3> arguments{name.data(), no_user_settings.data(), nullptr};
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, name.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw std::system_error(failure, std::generic_category(), "cannot run gnuplot to draw a plot");
  }

  int status = 0;
  const bool has_failed = waitpid(child, &status, 0) < 0 || status != 0;
  std::string svg = contents(output.get());
  // gnuplot does not report a write that fails.
  if (has_failed || svg.find("</svg>") == std::string::npos) {
    throw std::runtime_error(
        fmt::format("gnuplot could not draw a plot: {:.500}", contents(errors.get())));
  }
  return svg;
}

}  // namespace graphonet::examples
