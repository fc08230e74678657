#pragma once

namespace graphonet::examples {

/// How far the process's resident memory has risen since this was made. Only the latest one works.
class MemoryWatch {
 public:
  /// Hands free memory back to the system, so that earlier work does not hide the rise.
  MemoryWatch();

  /// The highest rise so far, in megabytes. It is NaN on a system other than Linux.
  double peak() const;

 private:
  double start_;
};

}  // namespace graphonet::examples
