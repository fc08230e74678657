#pragma once

#include <functional>
#include <graphonet/nn/workspace.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// From now on each pass calls `watcher(value, rows)` as soon as it has found a value of the
/// model's program that `is_watched`. Whatever the watcher writes to the rows, later operations
/// read.
template <Real T>
void watch_values(Workspace<T>& workspace, std::vector<Index> is_watched,
                  std::function<void(Index, View<T>)> watcher) {
  Executor<T>& executor = runner_of(workspace).executor;
  provide<"watch">(executor.pass.kernels);
  is_watched.resize(executor.pass.network.size());
  executor.request.is_watched = std::move(is_watched);
  executor.pass.watcher = std::move(watcher);
}

}  // namespace graphonet::detail
