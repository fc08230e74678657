#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <graphonet/program/detail/fuse.hpp>
#include <vector>

namespace graphonet::detail {

enum class Storage : std::uint8_t {
  none,    ///< It is given, or never found.
  buffer,  ///< All its rows, in a buffer.
  slab,    ///< The rows of many blocks, until they are scattered.
  block,   ///< The rows of one block, in each thread's memory.
  lookup,  ///< It is gathered, and its readers find each row where it lies.
};

/// Where a value lies. In a slab or a block, `place` is the number of columns before it.
struct Home {
  Storage storage = Storage::none;
  Index pool = 0;  ///< Of buffers, which all hold the rows of one domain.
  Index place = 0;
  bool lasts = false;  ///< It outlives its phase.
};

/// Buffers that no other value takes, so that they last from one plan to the next.
inline constexpr Index pool_of_exits = 0;
inline constexpr Index pool_of_hoisted = 1;

/// Finds the home of each value. Memory is used again once nothing will read it, so inference on
/// any depth needs only a few buffers. A backward pass spoils nothing, and can be run again.
class MemoryPlanner {
 public:
  [[gnu::cold]] MemoryPlanner(const Program& program, const std::vector<Step>& steps,
                              bool goes_back)
      : homes(program.size()), program_(program), reads_(program.size()) {
    note_reads(steps);
    pools_.resize(2 + program.domains.size());
    for (Index k = 0; k < std::ssize(program.exits); ++k) {
      if (const Index exit = program.exits[k]; exit != absent) {
        reads_[exit].is_stored = reads_[exit].lasts = true;
        reads_[exit].exit = goes_back ? k : absent;
      }
    }
    for (const Step& step : steps) {
      store_products(step);
      plan(step);
    }
  }

  std::vector<Home> homes;
  std::vector<Index> block_columns;  ///< By step, as is the next.
  std::vector<Index> slab_columns;

 private:
  struct Reads {
    const Step* step = nullptr;  ///< That finds the value.
    Index last = absent;         ///< The value that reads it last.
    Index exit = absent;
    bool is_stored = false;
    bool lasts = false;           ///< It outlives its phase.
    bool is_held_to_end = false;  ///< Its last step reads more of it than one block.
    bool is_scattered = false;
    bool is_read_plainly = false;  ///< A kernel that cannot look rows up reads it.
  };
  struct Free {
    Index place;
    Index width;
  };
  struct Pool {
    std::vector<Free> free{};
    Index size = 0;
  };

  void note_reads(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      for (const Index value : step.members) {
        const Record& record = program_[value];
        const Work work = operation_of(record).work;
        reads_[value] = {.step = &step,
                         .is_stored = !gives_rows(record) || program_.is_fixed(value)};
        for (const Index input : record.inputs) {
          Reads& read = reads_[input];
          const bool was_held = read.is_held_to_end && reads_[read.last].step == &step;
          read.is_held_to_end = was_held || work == Work::scatter ||
                                (work != Work::whole && !reads_by_rows(program_, record, input));
          read.last = value;
          read.is_stored = read.is_stored || read.step != &step;
          read.lasts = read.lasts || (read.step != nullptr && read.step->phase != step.phase);
          read.is_scattered = read.is_scattered || work == Work::scatter;
          read.is_read_plainly =
              read.is_read_plainly || (work != Work::any_rows && work != Work::scatter);
        }
      }
    }
  }

  // A product that only leads, entry by entry, to a stored value is written to the buffer of that.
  // It has the arithmetic to hide the wait for that memory behind.
  void store_products(const Step& step) {
    for (const Index product : step.members) {
      Index end = product;
      while (program_[product].kind == "linear" && !reads_[end].is_stored &&
             !reads_[end].is_held_to_end && program_[reads_[end].last].reach == Reach::entry &&
             program_[reads_[end].last].width == program_[product].width) {
        end = reads_[end].last;
      }
      for (Index value = product;
           value != end && reads_[end].is_stored && reads_[end].exit == absent;
           value = reads_[value].last) {
        reads_[value].is_stored = true;
      }
    }
  }

  // A narrow row is looked up more slowly than it is copied with all the others of its block.
  Storage storage_of(Index value) const {
    constexpr Index wide = 8;
    const Reads& read = reads_[value];
    const Record& record = program_[value];
    return read.is_stored ? Storage::buffer
           : record.kind == "gather" && !read.is_read_plainly && record.width >= wide
               ? Storage::lookup
           : read.is_scattered ? Storage::slab
                               : Storage::block;
  }

  /// Whether `input` is of no use once the member `value` has read its block.
  bool ends_at(Index input, Index value) const {
    return reads_[input].last == value && !reads_[input].lasts && !reads_[input].is_held_to_end;
  }

  /// An input whose memory `value` can take over, or `absent`.
  Index overwritten_by(Index value, const Home& home) const {
    const Record& record = program_[value];
    const bool is_product = record.kind == "linear";
    for (std::size_t k = is_product ? 2 : 0; k < record.inputs.size(); ++k) {
      const Index input = record.inputs[k];
      if ((is_product ? input != record.inputs[0] : operation_of(record).reach == Reach::entry) &&
          ends_at(input, value) && homes[input].storage == home.storage &&
          homes[input].pool == home.pool && program_[input].width == record.width &&
          program_[input].domain == record.domain) {
        return input;
      }
    }
    return absent;
  }

  // A buffer of the nearest width wastes least. What lasts takes none that is wider than it needs.
  Index take_buffer(Pool& pool, Index value) {
    const Index width = program_[value].width;
    const auto waste = [&](const Free& free) { return std::abs(free.width - width); };
    auto best = pool.free.end();
    for (auto free = pool.free.begin(); free != pool.free.end(); ++free) {
      if ((free->width <= width || !reads_[value].lasts) &&
          (best == pool.free.end() || waste(*free) <= waste(*best))) {
        best = free;
      }
    }
    return take(pool, best, 1);
  }

  static Index take(Pool& pool, std::vector<Free>::iterator free, Index size) {
    if (free == pool.free.end()) {
      return std::exchange(pool.size, pool.size + size);
    }
    const Index place = free->place;
    pool.free.erase(free);
    return place;
  }

  void find_home(Index value, Pool& block, Index& slab) {
    const Record& record = program_[value];
    const Reads& read = reads_[value];
    Home& home = homes[value];
    home = {storage_of(value), 2 + program_.domain_of(value).whole};
    if (read.lasts && read.step->phase == Phase::hoisted) {
      home = {Storage::buffer, pool_of_hoisted, pools_[pool_of_hoisted].size++};
    } else if (read.exit != absent) {
      home = {Storage::buffer, pool_of_exits, read.exit};
    } else if (const Index input = overwritten_by(value, home); input != absent) {
      home.place = homes[input].place;
      reads_[input].last = absent;
    } else if (home.storage == Storage::buffer) {
      home.place = take_buffer(pools_[home.pool], value);
    } else if (home.storage == Storage::slab) {
      home.place = std::exchange(slab, slab + record.width);
    } else if (home.storage == Storage::block) {
      home.place =
          take(block, std::ranges::find(block.free, record.width, &Free::width), record.width);
    }
    home.lasts = read.lasts;
  }

  // A block's memory is free after its last reader. A buffer is free only after the step, since
  // other threads are at other rows.
  void plan(const Step& step) {
    Pool block;
    Index slab = 0;
    for (const Index value : step.members) {
      find_home(value, block, slab);
      release(value, Storage::block, block);
    }
    for (const Index value : step.members) {
      release(value, Storage::buffer, block);
    }
    block_columns.push_back(block.size);
    slab_columns.push_back(slab);
  }

  void release(Index reader, Storage storage, Pool& block) {
    const auto release_if = [&](Index value, Index last) {
      Reads& read = reads_[value];
      if (homes[value].storage == storage && read.last == last && !read.lasts) {
        read.last = unlimited;
        (storage == Storage::block ? block : pools_[homes[value].pool])
            .free.push_back({homes[value].place, program_[value].width});
      }
    };
    for (const Index input : program_[reader].inputs) {
      release_if(input, reader);
    }
  }

  const Program& program_;
  std::vector<Reads> reads_;
  std::vector<Pool> pools_;
};

}  // namespace graphonet::detail
