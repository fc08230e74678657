#include <fcntl.h>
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

void run_gnuplot(const std::string& script, const std::filesystem::path& output) {
  const auto input = temporary_file();
  const auto errors = temporary_file();
  fmt::print(input.get(), "{}", script);
  std::fseek(input.get(), 0, SEEK_SET);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(errors.get()), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0666);
  std::string name = "gnuplot";
  std::string no_user_settings = "--default-settings";
  const std::array<char*, 3> arguments{name.data(), no_user_settings.data(), nullptr};
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, name.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    unlink(output.c_str());  // It was opened, and is empty.
    throw std::system_error(failure, std::generic_category(),
                            "cannot run gnuplot to draw " + output.string());
  }

  int status = 0;
  if (waitpid(child, &status, 0) < 0 || status != 0) {
    std::string words(500, '\0');
    std::fseek(errors.get(), 0, SEEK_SET);
    words.resize(std::fread(words.data(), 1, words.size(), errors.get()));
    throw std::runtime_error(fmt::format("gnuplot could not draw {}: {}", output.string(), words));
  }
}

}  // namespace graphonet::examples
