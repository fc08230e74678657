#pragma once

#include <algorithm>
#include <graphonet/ops/detail/chain_layout.hpp>
#include <graphonet/ops/detail/group_loops.hpp>
#include <memory>
#include <utility>
#include <vector>

// Several operations that work row by row, run together on one block of rows after another while it
// is in the cache. The values between them are never stored whole for inference. For training,
// those that the backward rules read are kept if they are small, and otherwise computed again.
namespace graphonet::detail {

/// Where one value of a chain, and its gradient, lie for all rows. Null stands for a block's
/// memory.
template <Real T>
struct ChainPlace {
  const T* data = nullptr;
  T* result = nullptr;
  const Index* group_of = nullptr;
  bool needs_gradient = false;
  T* gradient = nullptr;  ///< For a fixed input, the sum over the first part of the rows.
  bool adds = false;
};

/// One thread's memory.
template <Real T>
struct ChainWorker {
  explicit ChainWorker(const Program<T>& program) : pass(program) {}

  PassState<T> pass;
  std::vector<ValueState<T>> values;
  Slots<T> blocks;
};

/// What all chains of a pass share.
template <Real T>
struct ChainMemory {
  std::vector<std::unique_ptr<ChainWorker<T>>> workers;
  std::vector<ChainPlace<T>> places;
};

/// One call of a chain's `forward` or `backward`.
template <Real T>
class ChainPass {
 public:
  ChainPass(const ChainLayout<T>& layout, const Step<T>& step);

  void forward();
  void backward();

 private:
  static ChainMemory<T>& memory_of(PassState<T>& pass) {
    if (!pass.workers) {
      pass.workers = std::make_shared<ChainMemory<T>>();
    }
    return *static_cast<ChainMemory<T>*>(pass.workers.get());
  }

  Index width(Index value) const { return layout_.nodes[value].width; }
  Index size_of(Index input) const { return step_.signal(input).rows * width(input); }
  Index padded_size_of(Index input) const { return ceil_div(size_of(input), 16) * 16; }

  void place_values();
  void place_gradients();
  void run_blocks();
  void ready_block(ChainWorker<T>& worker, Index part, Index top, Index count) const;
  void run_block(ChainWorker<T>& worker) const;
  void send_gradients() const;

  const ChainLayout<T>& layout_;
  const Step<T>& step_;
  ChainMemory<T>& memory_;
  std::vector<ChainPlace<T>>& places_;
  Index rows_;
  Index parts_;  ///< Sums over the rows are taken part by part, whatever the number of threads.
  bool keeps_;
  bool is_backward_ = false;
  const T* output_gradient_ = nullptr;
};

template <Real T>
ChainPass<T>::ChainPass(const ChainLayout<T>& layout, const Step<T>& step)
    : layout_(layout),
      step_(step),
      memory_(memory_of(step.pass())),
      places_(memory_.places),
      rows_(step.own().signal.rows),
      parts_(rows_ <= layout.block_rows
                 ? 1
                 : std::min(2 * ceil_div(rows_, 8 * layout.block_rows), most_parts)),
      keeps_(step.pass().settings.keep != Keep::output && rows_ <= layout.most_kept_rows) {
  places_.assign(layout.nodes.size(), {});
  place_values();
}

template <Real T>
void ChainPass<T>::place_values() {
  for (Index value = 0; value <= layout_.last(); ++value) {
    ChainPlace<T>& place = places_[value];
    if (value < layout_.inputs) {
      const Rows<T> x = step_.rows(value);
      place = {
          .data = x.data, .group_of = x.group_of, .needs_gradient = step_.needs_gradient(value)};
      continue;
    }
    for (const Operand& operand : layout_.nodes[value].inputs) {
      place.needs_gradient |= places_[operand.value].needs_gradient;
    }
    if (value == layout_.last()) {
      place.result = step_.output().data();
    } else if (layout_.roles[value].is_read_back && step_.pass().settings.keep != Keep::output) {
      // It is asked for even if unused, so that a smaller pass after this allocates nothing.
      T* const kept =
          step_.saved(value, std::min(rows_, layout_.most_kept_rows), width(value)).data();
      place.result = keeps_ ? kept : nullptr;
    }
    place.data = place.result;
  }
}

template <Real T>
void ChainPass<T>::place_gradients() {
  for (Index value = 0; value < layout_.last(); ++value) {
    const ChainRole& role = layout_.roles[value];
    ChainPlace<T>& place = places_[value];
    if (!place.needs_gradient) {
      continue;
    }
    if (role.is_fixed) {
      place.gradient = step_.scratch(value, parts_, padded_size_of(value)).setZero().data();
    } else if (role.stores_gradient) {
      place.gradient = step_.scratch(value, rows_, width(value)).data();
    } else if (role.is_gathered) {
      place.needs_gradient = false;
    } else if (value < layout_.inputs) {
      Gradient<T> whole = step_.gradient(value);
      place.gradient = whole.to.data();
      place.adds = whole.add;
    }
  }
}

template <Real T>
void ChainPass<T>::ready_block(ChainWorker<T>& worker, Index part, Index top, Index count) const {
  for (Index value = 0; value <= layout_.last(); ++value) {
    const ChainRole& role = layout_.roles[value];
    const ChainPlace<T>& place = places_[value];
    const Index columns = width(value);
    const auto block = [&](Index slot) {
      return worker.blocks.view(2 * value + slot, layout_.block_rows, columns).data();
    };
    ValueState<T>& state = worker.values[value];
    state.group_of = nullptr;
    state.needs_gradient = place.needs_gradient;
    state.has_gradient = role.is_fixed || place.adds;
    if (role.is_fixed) {
      state.signal = {place.data, step_.signal(value).rows, columns};
      state.gradient_window =
          place.gradient != nullptr ? place.gradient + part * padded_size_of(value) : nullptr;
      continue;
    }
    if (role.is_copied) {
      const Rows<T> x{place.data, columns, place.group_of + top, worker.pass.zeros.data()};
      T* const copy = block(0);
      for (Index row = 0; row < count; ++row) {
        copy_row(copy + row * columns, columns, false, x[row]);
      }
      state.signal = {copy, count, columns};
    } else if (role.is_gathered) {
      state.signal = {place.data, count, columns};
      state.group_of = place.group_of + top;
    } else if (value < layout_.inputs) {
      state.signal = {place.data + top * columns, count, columns};
    } else {
      state.result = place.result != nullptr ? place.result + top * columns : block(0);
      state.signal = {state.result, count, columns};
    }
    if (is_backward_ && value == layout_.last()) {
      state.gradient = output_gradient_ + top * columns;
      state.has_gradient = true;
    } else if (is_backward_ && place.needs_gradient) {
      state.gradient_window = place.gradient != nullptr ? place.gradient + top * columns : block(1);
    }
  }
}

template <Real T>
void ChainPass<T>::run_block(ChainWorker<T>& worker) const {
  const auto step = [&](Index value) {
    return Step<T>(worker.pass, layout_.nodes, worker.values.data(), value);
  };
  worker.pass.is_backward = false;
  for (Index value = layout_.inputs; value <= layout_.last(); ++value) {
    if (!is_backward_ || (!keeps_ && layout_.roles[value].is_redone)) {
      layout_.nodes[value].operation->forward(step(value));
    }
  }
  worker.pass.is_backward = true;
  for (Index value = layout_.last(); is_backward_ && value >= layout_.inputs; --value) {
    if (worker.values[value].has_gradient) {
      layout_.nodes[value].operation->backward(step(value));
    }
  }
}

template <Real T>
void ChainPass<T>::run_blocks() {
  const Index tasks =
      std::min<Index>({parts_, thread_count(), piece_count(rows_ * layout_.work_per_row)});
  for (Index task = 0; task < tasks; ++task) {
    if (task == std::ssize(memory_.workers)) {
      memory_.workers.push_back(std::make_unique<ChainWorker<T>>(step_.pass().program));
      memory_.workers.back()->pass.zeros = step_.pass().zeros;
    }
    std::vector<ValueState<T>>& values = memory_.workers[task]->values;
    values.resize(std::max(values.size(), layout_.nodes.size()));
    // Fewer rows in all may make longer blocks, which must allocate nothing.
    for (Index value = layout_.inputs; is_backward_ && value <= layout_.last(); ++value) {
      PassState<T>& own = memory_.workers[task]->pass;
      ensure_size(own.product, layout_.block_rows * width(value));
      own.partial_gradients.view(0, layout_.block_rows, width(value));
    }
  }
  // Blocks start where a vector loop over all rows would start a vector too.
  constexpr Index unit = 16;
  const auto start_of = [&](Index part) {
    return std::min(rows_, ceil_div(rows_, unit) * part / parts_ * unit);
  };
  parallel_tasks(tasks, [&](Index task) {
    for (Index part = parts_ * task / tasks; part < parts_ * (task + 1) / tasks; ++part) {
      const Index end = start_of(part + 1);
      for (Index top = start_of(part); top < end; top += layout_.block_rows) {
        ready_block(*memory_.workers[task], part, top, std::min(layout_.block_rows, end - top));
        run_block(*memory_.workers[task]);
      }
    }
  });
}

template <Real T>
void ChainPass<T>::send_gradients() const {
  for (Index k = 0; k < layout_.inputs; ++k) {
    const ChainRole& role = layout_.roles[k];
    if (role.is_gathered && step_.needs_gradient(k)) {
      const T* const terms = role.summed_from == layout_.last()
                                 ? output_gradient_
                                 : places_[role.summed_from].gradient;
      send_columns<T>(step_, k, {terms, rows_, width(k)});
    } else if (role.is_fixed && step_.needs_gradient(k)) {
      Gradient<T> total = step_.gradient(k);
      for (Index part = 0; part < parts_; ++part) {
        copy_row(total.to.data(), size_of(k), total.add || part > 0,
                 places_[k].gradient + part * padded_size_of(k));
      }
    }
  }
}

template <Real T>
void ChainPass<T>::forward() {
  run_blocks();
}

template <Real T>
void ChainPass<T>::backward() {
  is_backward_ = true;
  output_gradient_ = step_.output_gradient().data();
  place_gradients();
  run_blocks();
  send_gradients();
}

/// The operation that a `ChainFinder` makes.
template <Real T>
class RowChain {
 public:
  RowChain(std::vector<Node<T>> values, const std::vector<Operand>& inputs,
           const CacheSizes& caches)
      : layout_(std::move(values), inputs, caches) {}

  void forward(const Step<T>& step) const { ChainPass<T>(layout_, step).forward(); }
  void backward(const Step<T>& step) const { ChainPass<T>(layout_, step).backward(); }

 private:
  ChainLayout<T> layout_;
};

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::ChainPass)
