#include <tasks/files.hpp>

namespace graphonet {

template decltype(read_dataset<float>) read_dataset<float>;
template decltype(save_model<float>) save_model<float>;
template decltype(with_checkpoint<float>) with_checkpoint<float>;

}  // namespace graphonet
