#pragma once

// Training and shifts across processes. It needs MPI.

#include <graphonet/mpi/communicator.hpp>
#include <graphonet/mpi/distribute.hpp>
#include <graphonet/mpi/graphon_source.hpp>
#include <graphonet/mpi/objective.hpp>
#include <graphonet/mpi/partitioned_graph.hpp>
#include <graphonet/mpi/split.hpp>
#include <graphonet/mpi/train.hpp>
