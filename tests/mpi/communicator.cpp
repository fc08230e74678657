#include <stdexcept>

#include "world.hpp"

namespace graphonet::test::communicator_tests {

TEST_CASE("Shares cover any count, past 2^31 too") {
  const mpi::Communicator ranks = world();
  for (const Index total : {Index{0}, Index{2}, Index{101}, (Index{1} << 40) + 1}) {
    const mpi::Share share = ranks.share(total);
    CHECK(ranks.sum(static_cast<double>(share.count)) == static_cast<double>(total));
    CHECK(ranks.maximum(share.first + share.count) == total);
    CHECK(ranks.maximum(share.count) - share.count <= 1);
  }
  CHECK_THROWS_WITH(ranks.share(-1), says("-1"));
  CHECK_THROWS_WITH(mpi::Communicator(MPI_COMM_NULL), says("MPI_COMM_NULL"));
}

TEST_CASE("A group of the caller's works apart from the rest") {
  const mpi::Communicator all = world();
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, all.rank() % 2, 0, &half);
  const mpi::Communicator ranks(half);
  MPI_Comm_free(&half);
  CHECK(static_cast<int>(ranks.sum(1)) == (all.size() + 1 - all.rank() % 2) / 2);
  const auto even_half_fails = [&] {
    ranks.together([&] { detail::require(all.rank() != 0, "bad data"); });
  };
  CHECK_THROWS_WITH(all.together(even_half_fails), says("bad data"));
}

TEST_CASE("An error on one rank reaches all, whatever they are doing") {
  const mpi::Communicator ranks = world();
  for (int failing = 0; failing < ranks.size(); ++failing) {
    const auto work = [&] {
      if (ranks.rank() == failing) {
        throw std::runtime_error("the disk is full");
      }
      ranks.together([&] { ranks.sum(1); });
    };
    CHECK_THROWS_WITH(ranks.together(work),
                      "rank " + std::to_string(failing) + ": the disk is full");
    CHECK(ranks.together([&] { return ranks.sum(1); }) == ranks.size());
  }
  if (ranks.size() > 1) {
    CHECK_THROWS_WITH(ranks.together([&] { return ranks.rank() == 0 ? ranks.sum(1) : 0; }),
                      says("out of step"));
  }
}

TEST_CASE("An intercommunicator is refused on every rank") {
  const mpi::Communicator all = world();
  if (all.size() == 1) {
    return;
  }
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm bridge = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, all.rank() % 2, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - all.rank() % 2, 0, &bridge);
  CHECK_THROWS_WITH(mpi::Communicator(bridge), says("intercommunicator"));
  MPI_Comm_free(&bridge);
  MPI_Comm_free(&half);
}

}  // namespace graphonet::test::communicator_tests
