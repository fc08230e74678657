#pragma once

#include <array>
#include <functional>
#include <graphonet/core/detail/prefetcher.hpp>
#include <graphonet/cpu/detail/row_loops.hpp>
#include <graphonet/cpu/detail/signal.hpp>
#include <graphonet/cpu/detail/statistics.hpp>
#include <graphonet/cpu/detail/topology.hpp>
#include <graphonet/program/detail/plan.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace graphonet::detail {

template <Real T>
class Call;

/// Stands for one kind of operation. Its kernel is an overload of `compute`:
///
///     template <Real T>
///     void compute(Is<"exp">, const Call<T>& call);  // fills call.output()
template <KindName Name>
struct Is {};

/// Code that a model's user wrote, as a kernel.
template <Real T>
class HandWrittenCode {
 public:
  virtual ~HandWrittenCode() = default;
  virtual void compute(const Call<T>& call) const = 0;
};

/// The code that a program runs with, which is all of a model that depends on the scalar type.
template <Real T>
struct Kernels {
  std::array<void (*)(const Call<T>&), operation_table.size()> of{};  ///< By kind.
  std::array<bool, operation_table.size()> has{};  ///< Whether all that a kind needs is there.
  typename Topology<T>::Derive derive_map = nullptr;
  std::vector<std::shared_ptr<const HandWrittenCode<T>>> hand_written;
};

/// Numbered blocks of memory, which grow when they are asked for more.
template <Real T>
class Slots {
 public:
  Buffer<T>& operator[](Index slot) {
    reserve(slot + 1);
    return buffers_[slot];
  }
  /// Threads may then ask for the first `count` slots at once.
  void reserve(Index count) {
    if (count > std::ssize(buffers_)) {
      grow(count);
    }
  }
  View<T> view(Index slot, Index rows, Index cols) {
    return resize_view((*this)[slot], rows, cols);
  }
  std::span<const Buffer<T>> all() const { return buffers_; }

 private:
  [[gnu::noinline]] void grow(Index count) { buffers_.resize(count); }

  std::vector<Buffer<T>> buffers_;
};

struct RunSettings {
  Index batch = 1;               ///< The number of signals.
  std::optional<Index> seeds{};  ///< If set, only so many of the first nodes need an output.
  bool training = false;
  Key key{};
  bool goes_back = false;  ///< A backward pass may follow.
  bool input_gradient = false;
  bool keeps_layers = false;
  /// If set, what depends on the graph and the inputs alone is kept for as long as this number,
  /// which stands for the inputs, stays the same.
  std::optional<Index> hoists_for{};
  bool is_rehearsal = false;  ///< The inputs are zeros, which only stand in for those to come.
  bool is_piece = false;      ///< Inputs have only the rows that are read.
};

/// What all the kernels of a pass share.
template <Real T>
struct PassState {
  [[gnu::cold]] PassState(Network written, Kernels<T> code)
      : network(std::move(written)),
        kernels(std::move(code)),
        topology(network, kernels.derive_map),
        statistics(network),
        saved(2 * kernels.hand_written.size() + 1) {}

  Network network;
  Kernels<T> kernels;
  Topology<T> topology;
  RunningStatistics<T> statistics;
  RunSettings settings;
  std::vector<Signal<T>> given;  ///< The inputs, and then the gradient of each output.
  T* gradient = nullptr;         ///< Of the parameters.
  std::function<void(Index, View<T>)> watcher;
  Buffer<T> zeros;  ///< As wide as any row that a kernel needs them for, as are the `ones`.
  Buffer<T> ones;
  Slots<T> scratch;  ///< For kernels that do not run on blocks.
  std::vector<Slots<T>>
      saved;  ///< For hand-written layers: two of each one's own, and one for all.
};

/// The rows of an input: one after another, one for all, or looked up.
template <Real T>
struct Rows {
  const T* data = nullptr;
  Index width = 0;
  Index stride = 0;
  const RowId* index = nullptr;
  const T* zeros = nullptr;  ///< For a row that is linked to none.

  /// Whether its entries follow each other.
  bool is_plain() const { return index == nullptr && stride == width; }
  [[gnu::always_inline]] const T* operator[](Index row) const {
    if (index == nullptr) {
      return data + row * stride;
    }
    return index[row] == absent ? zeros : data + index[row] * stride;
  }
};

/// All that a kernel may touch during one call. A value has (rows of its domain · batch) rows.
template <Real T>
class Call {
 public:
  Call(PassState<T>& state, const PassPlan& plan, T* const* places, Index domain)
      : pass(state),
        program(plan.program),
        homes_(plan.homes.data()),
        places_(places),
        domain_(domain) {}

  /// Runs the kernel of `value`.
  void run(Index value) {
    value_ = value;
    record = &program[value];
    pass.kernels.of[static_cast<std::size_t>(record->kind)](*this);
  }

  Index width() const { return record->width; }
  Index input_count() const { return std::ssize(record->inputs); }
  /// The rows of input `k` that belong to this call.
  Rows<T> input(Index k) const;
  /// The same of the output. For a sum, it is where this call adds its share.
  T* output() const { return sums != nullptr ? sums : place_of(value_); }
  /// All rows of input `k`, which no chain makes if it is a weight or the kernel runs whole.
  ConstView<T> whole_input(Index k) const {
    const Record& read = program[record->inputs[k]];
    return {places_[record->inputs[k]], pass.topology.rows(read.domain), read.width};
  }
  View<T> whole_output() const {
    return {places_[value_], pass.topology.rows(record->domain), record->width};
  }
  RowMap<T>& map() const { return pass.topology.map(record->map); }
  Key key() const { return key_of(record->stream, pass.settings.key); }
  std::string layer_name() const { return pass.network.layer_name(record->layer); }

  PassState<T>& pass;
  const Program& program;
  const Record* record = nullptr;

  Index top = 0;                     ///< The first row of the block.
  Index rows = 0;                    ///< How many it has,
  Index most_rows = 0;               ///< and how many it could.
  Buffer<T>* memory = nullptr;       ///< It lasts through this thread's blocks of this operation,
  bool is_first = false;             ///< of which this is the first.
  bool is_only = false;              ///< Whether this block is all the rows.
  std::span<Prefetcher> upcoming{};  ///< What a product is to fetch while it computes.

  // Where the chain has put things.
  T* block = nullptr;
  T* slab = nullptr;
  Index slab_top = 0;
  Index slab_rows = 0;
  T* sums = nullptr;

 private:
  T* place_of(Index value) const;

  const Home* homes_;
  T* const* places_;
  Index domain_;  ///< Whose rows the blocks are.
  Index value_ = absent;
};

template <Real T>
T* Call<T>::place_of(Index value) const {
  const Home& home = homes_[value];
  switch (home.storage) {
    case Storage::block:
      return block + home.place * most_rows;
    case Storage::slab:
      return slab + home.place * slab_rows + (top - slab_top) * program[value].width;
    default:
      return places_[value] + top * program[value].width;
  }
}

template <Real T>
Rows<T> Call<T>::input(Index k) const {
  const Index value = record->inputs[k];
  const Record& read = program[value];
  if (homes_[value].storage == Storage::lookup) {
    return {places_[read.inputs[0]], read.width, read.width,
            pass.topology.map(read.map).group_of() + top, pass.zeros.data()};
  }
  return read.domain == domain_ ? Rows<T>{place_of(value), read.width, read.width}
                                : Rows<T>{places_[value], read.width, 0};
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Call)
