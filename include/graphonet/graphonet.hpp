#pragma once

// Everything that needs only Eigen, but for the headers that bring in one of its decompositions.

#include <graphonet/analysis/consensus.hpp>
#include <graphonet/analysis/dirichlet.hpp>
#include <graphonet/analysis/ergodicity.hpp>
#include <graphonet/analysis/mixing.hpp>
#include <graphonet/core/error.hpp>
#include <graphonet/core/random.hpp>
#include <graphonet/core/threads.hpp>
#include <graphonet/core/types.hpp>
#include <graphonet/graph/build.hpp>
#include <graphonet/graph/components.hpp>
#include <graphonet/graph/degrees.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/graph/graph.hpp>
#include <graphonet/graph/subgraph.hpp>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/graphon.hpp>
#include <graphonet/graphon/induced.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/graphon/signal.hpp>
#include <graphonet/graphon/template_graph.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <graphonet/shift/dense_shift.hpp>
#include <graphonet/shift/leading_eigenvalue.hpp>
#include <graphonet/shift/normalize.hpp>
#include <graphonet/shift/shift.hpp>
