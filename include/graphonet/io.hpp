#pragma once

// Files. These headers need libzip and nlohmann-json: link to graphonet::io.

#include <graphonet/io/checkpoint.hpp>
#include <graphonet/io/dataset.hpp>
#include <graphonet/io/encode_features.hpp>
#include <graphonet/io/ids.hpp>
#include <graphonet/io/labels.hpp>
#include <graphonet/io/matrix_market.hpp>
#include <graphonet/io/model_file.hpp>
#include <graphonet/io/npy.hpp>
#include <graphonet/io/ratings.hpp>
#include <graphonet/io/read.hpp>
#include <graphonet/io/torch.hpp>
#include <graphonet/io/traced_model.hpp>
#include <graphonet/io/write_edge_list.hpp>
#include <graphonet/io/write_file.hpp>
