#pragma once

// Model files, checkpoints and the readers of data. These headers need libzip and nlohmann-json:
// link to graphonet::io.

#include <graphonet/data.hpp>
#include <graphonet/io/checkpoint.hpp>
#include <graphonet/io/model_file.hpp>
#include <graphonet/io/torch.hpp>
#include <graphonet/io/traced_files.hpp>
#include <graphonet/io/write_file.hpp>
