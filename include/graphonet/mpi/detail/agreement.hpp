#pragma once

#include <graphonet/mpi/detail/channel.hpp>
#include <graphonet/train/state.hpp>
#include <span>
#include <string>
#include <type_traits>

// All of these are collective. Those named "from root" replace a value by the one that rank 0 has.
namespace graphonet::detail {

template <class Value>
  requires std::is_trivially_copyable_v<Value>
void from_root(Channel& channel, Value& value) {
  channel.broadcast(std::span(&value, 1));
}

template <class List>
void list_from_root(Channel& channel, List& list) {
  Index size = std::ssize(list);
  from_root(channel, size);
  list.resize(size);
  channel.broadcast(std::span(list.data(), size));
}

/// The settings are left out, since each rank has those of its own source.
template <Real T>
void state_from_root(Channel& channel, TrainState<T>& state) {
  list_from_root(channel, state.parameters);
  list_from_root(channel, state.history);
  list_from_root(channel, state.best_parameters);
  list_from_root(channel, state.average);
  from_root(channel, state.best_epoch);
  from_root(channel, state.optimizer.steps);
  Matrix<T>& moments = state.optimizer.moments;
  Index rows = moments.rows();
  Index cols = moments.cols();
  from_root(channel, rows);
  from_root(channel, cols);
  moments.resize(rows, cols);
  channel.broadcast(std::span(moments.data(), moments.size()));
}

/// Throws, saying that the ranks do `what`, unless all have the same `description`.
inline void require_same_as_root(Channel& channel, const char* what,
                                 const std::string& description) {
  std::string root = description;
  list_from_root(channel, root);
  require(description == root, "the ranks ", what, ": it has ", description, ", but rank 0 has ",
          root);
}

/// Ranks that updated the parameters differently would drift apart unseen. Their data may differ.
inline void require_root_settings(Channel& channel, const Settings& settings) {
  for (const auto& [name, value] : settings) {
    if (!name.starts_with("source.")) {
      const std::string own = text(name, " = ", value);
      std::string root = own;
      list_from_root(channel, root);
      require(own == root, "it has ", own, ", but rank 0 has ", root);
    }
  }
}

}  // namespace graphonet::detail
