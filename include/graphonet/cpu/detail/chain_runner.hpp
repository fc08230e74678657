#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <graphonet/cpu/detail/call.hpp>
#include <vector>

namespace graphonet::detail {

/// Runs the steps of a plan, and owns the memory of blocks and slabs.
template <Real T>
class ChainRunner {
 public:
  /// Runs step `number`. `places` has the address of each value that is given or in a buffer.
  void run(PassState<T>& pass, const PassPlan& plan, T* const* places, Index number);

 private:
  /// One thread's memory.
  struct Worker {
    Buffer<T> block;
    Slots<T> own;  ///< By member.
    bool has_run = false;
  };
  /// What one member does in each block.
  struct Member {
    Index value = absent;
    Index sums = absent;  ///< Of a sum: its place among those of a part.
    Index size = 0;       ///< And how many numbers it has.
    bool multiplies = false;
  };
  /// A matrix that the chain reads or writes from top to bottom.
  struct Stream {
    const T* data;
    Index width;
  };

  void list_members(const Call<T>& call, const PassPlan& plan, const Step& step);
  void note_stream(const Call<T>& call, const PassPlan& plan, Index value);
  void note_coming_lookups(const Call<T>& call, const PassPlan& plan, const Step& step);
  void run_part(Call<T> call, Worker& worker, Index part, Index begin, Index end);
  void scatter(const Call<T>& call);
  void add_up_parts(Index parts);
  T* sums_of(const Member& member, Index part) {
    return part == 0 ? places_[member.value] : sums_.data() + (part - 1) * sum_size_ + member.sums;
  }

  std::vector<Worker> workers_;
  Buffer<T> slab_;
  Buffer<T> sums_;
  Slots<T> for_scatters_;

  // Of the step under way.
  T* const* places_ = nullptr;
  std::vector<Member> members_;
  std::vector<Index> scatters_;
  std::vector<Stream> streams_;
  bool is_backward_ = false;
  bool scatters_blocks_ = false;
  Index products_ = 0;
  Index sum_size_ = 0;
  Index work_per_row_ = 0;
};

template <Real T>
void ChainRunner<T>::note_stream(const Call<T>& call, const PassPlan& plan, Index value) {
  const Storage storage = plan.homes[value].storage;
  // What was kept for the backward pass has waited long, and has left the cache even if it is
  // small.
  const Index least =
      is_backward_ && plan.homes[value].lasts ? worth_prefetching / 16 : worth_prefetching;
  const Stream stream{places_[value], plan.program[value].width};
  if ((storage == Storage::buffer || storage == Storage::none) &&
      call.rows * stream.width >= least &&
      std::ranges::count(streams_, stream.data, &Stream::data) == 0) {
    streams_.push_back(stream);
  }
}

template <Real T>
void ChainRunner<T>::list_members(const Call<T>& call, const PassPlan& plan, const Step& step) {
  const Program& program = plan.program;
  is_backward_ = step.phase == Phase::backward;
  const bool has_streams = call.rows * step.widest >= worth_prefetching / 16;
  members_.clear();
  scatters_.clear();
  streams_.clear();
  products_ = sum_size_ = work_per_row_ = 0;
  for (const Index value : step.members) {
    const Record& record = program[value];
    const Work work = operation_of(record).work;
    if (record.map != absent) {
      call.pass.topology.map(record.map);  // Derived before threads ask for it.
    }
    if (work == Work::scatter) {
      scatters_.push_back(value);
    }
    if (work == Work::scatter || plan.homes[value].storage == Storage::lookup) {
      continue;
    }
    const Index depth = record.inputs.empty() ? 0 : program[record.inputs[0]].width;
    const bool is_product = record.kind == "linear" || work == Work::sum;
    Member member{.value = value, .multiplies = is_product && std::min(depth, record.width) > 1};
    work_per_row_ +=
        2 + std::max(depth, record.width) + (is_product ? depth * record.width / 8 : 0);
    products_ += member.multiplies ? 1 : 0;
    if (work == Work::sum) {
      member.size = depth * record.width;
      member.sums = std::exchange(sum_size_, sum_size_ + ceil_div(member.size, 16) * 16);
    } else if (has_streams) {
      note_stream(call, plan, value);
    }
    for (const Index input : record.inputs) {
      if (has_streams && program[input].domain == step.domain && record.reach != Reach::linked) {
        note_stream(call, plan, input);
      }
    }
    members_.push_back(member);
  }
  if (is_backward_ && has_streams) {
    note_coming_lookups(call, plan, step);
  }
}

// The next chain would wait for each row that it looks up in what the forward pass left.
template <Real T>
void ChainRunner<T>::note_coming_lookups(const Call<T>& call, const PassPlan& plan,
                                         const Step& step) {
  const Program& program = plan.program;
  const Step* const end = plan.steps.data() + plan.steps.size();
  const Step* const next = std::find_if(&step + 1, end, [&](const Step& later) {
    return later.domain != absent && program.domains[later.domain].kind != DomainKind::fixed;
  });
  for (std::size_t k = 0; next != end && k < next->members.size(); ++k) {
    const Record& record = program[next->members[k]];
    if (record.reach == Reach::linked && program[record.inputs[0]].domain == step.domain) {
      note_stream(call, plan, record.inputs[0]);
    }
  }
}

// Each product fetches its share of the next block's rows while it computes.
template <Real T>
void ChainRunner<T>::run_part(Call<T> call, Worker& worker, Index part, Index begin, Index end) {
  for (const Member& member : members_) {
    if (member.sums != absent && call.slab_top == 0) {
      std::fill_n(sums_of(member, part), member.size, T{0});
    }
  }
  std::array<Prefetcher, 6> prefetchers;
  call.block = worker.block.data();
  // A block that is scattered at once is a slab of its own, and so they all use the same memory.
  call.slab_rows = scatters_blocks_ ? std::min(call.slab_rows, call.most_rows) : call.slab_rows;
  for (call.top = begin; call.top < end; call.top += call.most_rows) {
    call.slab_top = scatters_blocks_ ? call.top : call.slab_top;
    call.rows = std::min(call.most_rows, end - call.top);
    call.is_first = !std::exchange(worker.has_run, true);
    const Index next = call.top + call.rows;
    const Index coming = std::min(call.most_rows, end - next);
    for (Index number = 0, product = 0; const Member& member : members_) {
      std::size_t count = 0;
      for (Index k = member.multiplies ? product++ : unlimited;
           k < std::ssize(streams_) && count < prefetchers.size(); k += products_) {
        const auto& [data, width] = streams_[k];
        prefetchers[count++] = Prefetcher(data + next * width, coming * width);
      }
      call.upcoming = std::span(prefetchers).first(count);
      call.memory = &worker.own[number++];
      call.sums = member.sums != absent ? sums_of(member, part) : nullptr;
      call.run(member.value);
    }
    if (scatters_blocks_ && !scatters_.empty()) {
      scatter(call);
    }
  }
}

// Each scatter shares its rows out among the threads, unless they are too short to repay that.
// Several of those go side by side instead.
template <Real T>
void ChainRunner<T>::scatter(const Call<T>& call) {
  const Index count = std::ssize(scatters_);
  const auto is_short = [&](Index value) { return call.program[value].width <= 4; };
  const Index tasks =
      std::ranges::all_of(scatters_, is_short) ? std::min(count, piece_count(8 * call.rows)) : 1;
  for_scatters_.reserve(count);
  parallel_tasks(tasks, [&](Index task) {
    Call<T> own = call;
    for (Index k = task; k < count; k += tasks) {
      own.memory = &for_scatters_[k];
      own.run(scatters_[k]);
    }
  });
}

template <Real T>
void ChainRunner<T>::add_up_parts(Index parts) {
  for (const Member& member : members_) {
    if (member.sums == absent || parts == 1) {
      continue;
    }
    parallel_ranges(member.size, parts / 2, [&](Index begin, Index end) {
      for (Index part = 1; part < parts; ++part) {
        copy_row(sums_of(member, 0) + begin, end - begin, true, sums_of(member, part) + begin);
      }
    });
  }
}

template <Real T>
void ChainRunner<T>::run(PassState<T>& pass, const PassPlan& plan, T* const* places, Index number) {
  const Step& step = plan.steps[number];
  Call<T> call(pass, plan, places, step.domain);
  if (step.domain == absent) {
    call.run(step.members[0]);
    return;
  }
  places_ = places;
  const Index rows = call.rows = pass.topology.rows(step.domain);
  list_members(call, plan, step);

  // A block is a whole number of the product's tiles, and a few of its values fit in the nearest
  // cache. A slab stays in the last. Sums are taken part by part, whatever the number of threads.
  constexpr Index tile_rows = 48;
  call.most_rows = tile_rows * std::clamp<Index>(128 / step.widest, 1, 16);
  const Index slab_rows = plan.slab_columns[number] > 0 ? 256 * call.most_rows : unlimited;
  call.slab_rows = std::min(ceil_div(rows, 16) * 16, slab_rows);
  const Index work = call.slab_rows * work_per_row_;
  const Index worth = std::clamp<Index>(std::min(call.slab_rows / 192, work >> 15), 1, 32);
  const Index parts = sum_size_ > 0 ? Index{1} << (std::bit_width<std::uint64_t>(worth) - 1)
                                    : std::min({Index{thread_count()}, piece_count(work),
                                                ceil_div(call.slab_rows + 1, tile_rows)});
  const Index tasks = std::min<Index>(parts, thread_count());
  call.is_only = parts == 1 && rows <= call.most_rows;
  // One thread takes the blocks in order, so it can scatter each while that is in the cache.
  scatters_blocks_ = tasks == 1 && std::ranges::none_of(scatters_, [&](Index value) {
                       return pass.topology.map(plan.program[value].map).has_few_long_groups();
                     });
  call.slab = ensure_size(slab_, plan.slab_columns[number] * call.slab_rows);
  ensure_size(sums_, (parts - 1) * sum_size_);
  workers_.resize(std::max<std::size_t>(workers_.size(), tasks));
  for (Index task = 0; task < tasks; ++task) {
    ensure_size(workers_[task].block, plan.block_columns[number] * call.most_rows);
    workers_[task].has_run = false;
  }

  do {
    const Index count = std::min(call.slab_rows, rows - call.slab_top);
    const auto start_of = [&](Index part) {  // On a cache line, however narrow the rows.
      return call.slab_top + std::min(count, ceil_div(count, 16) * part / parts * 16);
    };
    parallel_tasks(members_.empty() ? 0 : tasks, [&](Index task) {
      for (Index part = parts * task / tasks; part < parts * (task + 1) / tasks; ++part) {
        run_part(call, workers_[task], part, start_of(part), start_of(part + 1));
      }
    });
    call.top = call.slab_top;
    call.rows = count;
    const bool is_scattered = scatters_blocks_ && !members_.empty() && count > 0;
    if (!is_scattered) {
      scatter(call);
    }
    call.slab_top += count;
  } while (call.slab_top < rows);
  add_up_parts(parts);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::ChainRunner)
