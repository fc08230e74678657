#pragma once

// From a data set to a trained model and its predictions. These headers need libzip and
// nlohmann-json: link to graphonet::io.

#include <graphonet/tasks/fit.hpp>
#include <graphonet/tasks/fitted_model.hpp>
#include <graphonet/tasks/read_for_fit.hpp>
#include <graphonet/tasks/search.hpp>
#include <graphonet/tasks/train_potential.hpp>
