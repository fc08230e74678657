#pragma once

#include <graphonet/io/checkpoint.hpp>
#include <graphonet/io/model_file.hpp>
#include <graphonet/io/read.hpp>

// Reading and saving, which files.cpp compiles when a program is built on its own.
#ifdef SEPARATE_FILES
namespace graphonet {

extern template decltype(read_dataset<float>) read_dataset<float>;
extern template decltype(save_model<float>) save_model<float>;
extern template decltype(with_checkpoint<float>) with_checkpoint<float>;

}  // namespace graphonet
#endif
