#include <graphonet/core/types.hpp>

int main() {}
