#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <support/progress.hpp>
#include <utility>

namespace graphonet::examples {

Progress::Progress(std::string label, double total)
    : label_(std::move(label)), total_(total), visible_(isatty(STDERR_FILENO) != 0) {
  update(0);
}

Progress::~Progress() {
  if (visible_) {
    std::fputs("\r\033[K", stderr);
  }
}

void Progress::update(double done, const std::string& note) {
  done_ = done;
  if (visible_ && watch_.seconds() >= next_draw_) {
    next_draw_ = watch_.seconds() + 0.1;
    const double share = total_ > 0 ? std::clamp(done / total_, 0.0, 1.0) : 1;
    // Wrapping is off while the line is drawn: a carriage return cannot undo a wrapped line.
    fmt::print(stderr, "\r\033[K\033[?7l{}  {}\033[?7h",
               progress_line(label_, share, watch_.seconds()), note);
  }
}

std::string progress_line(const std::string& label, double share, double seconds) {
  constexpr int width = 20;
  std::string line = fmt::format("{} [{:<{}}] {:3.0f}%", label,
                                 std::string(std::lround(share * width), '#'), width, 100 * share);
  if (share > 0) {
    const long left = std::lround(seconds * (1 - share) / share);
    line += fmt::format("  {}:{:02} left", left / 60, left % 60);
  }
  return line;
}

}  // namespace graphonet::examples
