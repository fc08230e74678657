#pragma once

#include <string>
#include <support/stopwatch.hpp>

namespace graphonet::examples {

/// One line on standard error, if that is a terminal, with the share done and the time left. It is
/// erased at the end of the scope, so close the scope before printing anything else.
///
///     Progress progress("growing", epochs);
///     progress.update(epoch + 1, fmt::format("{} nodes", nodes));
class Progress {
 public:
  /// `total` is the whole of the work, in any unit that takes about equal time.
  Progress(std::string label, double total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// Corrects the total, for work whose end shows only as it goes.
  void set_total(double total) { total_ = total; }
  /// Says that `done` of the total is done. The line is redrawn at most ten times a second.
  void update(double done, const std::string& note = "");
  /// Says that `amount` more is done.
  void advance(double amount = 1, const std::string& note = "") { update(done_ + amount, note); }

 private:
  std::string label_;
  double total_;
  double done_ = 0;
  double next_draw_ = 0;
  bool visible_;
  Stopwatch watch_;
};

/// The line that `Progress` shows when `share`, from 0 to 1, has taken `seconds`.
std::string progress_line(const std::string& label, double share, double seconds);

}  // namespace graphonet::examples
