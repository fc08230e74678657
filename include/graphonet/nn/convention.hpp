#pragma once

// `Convention` and `SelfLoops` are declared beside the shift operation, which reads graphs by them.

#include <graphonet/ops/convention.hpp>
