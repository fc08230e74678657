#pragma once

#include <graphonet/graphon/families.hpp>
#include <graphonet/mpi.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

// Cases use CHECK and never REQUIRE, which would take one rank out of step with the others.
namespace graphonet::test {

/// All ranks. Messages go in pieces of 100, as those past 2³¹ bytes go in larger ones.
inline mpi::Communicator world() {
  static const struct Running {
    Running() {
      int provided = 0;
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    }
    ~Running() { MPI_Finalize(); }
  } running;
  const mpi::Communicator ranks(MPI_COMM_WORLD);
  ranks.channel().set_piece(100);
  return ranks;
}

inline constexpr ExponentialGraphon fading{.scale = 0.8, .rate = 2};

/// `signals` of two features in and two out, with a weight for each node of each, some of them 0.
inline Batch<double> random_batch(const AnyShift<double>& graph, Index nodes, Index signals,
                                  std::uint64_t seed) {
  return {.graph = graph,
          .input = random_matrix(nodes, 2 * signals, seed),
          .target = random_matrix(nodes, 2 * signals, seed + 1),
          .weights = (random_matrix(nodes, signals, seed + 2).array() + 1).max(0.0)};
}

}  // namespace graphonet::test
