// Including the library is enough: this file shares nothing with main.cpp.

#include <graphonet/core/types.hpp>
