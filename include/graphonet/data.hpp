#pragma once

// Files to data sets, and back. These headers need libzip: link to graphonet::io.

#include <graphonet/data/csv.hpp>
#include <graphonet/data/dataset.hpp>
#include <graphonet/data/encode_features.hpp>
#include <graphonet/data/ids.hpp>
#include <graphonet/data/labels.hpp>
#include <graphonet/data/matrix_market.hpp>
#include <graphonet/data/npy.hpp>
#include <graphonet/data/ratings.hpp>
#include <graphonet/data/read.hpp>
#include <graphonet/data/write_edge_list.hpp>
#include <graphonet/data/xyz.hpp>
