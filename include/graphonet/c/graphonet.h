#pragma once

/* The C interface, which runs a model that export_traced wrote, or a potential. Link to
 * graphonet::c, or include <graphonet/c/implementation.hpp> in one C++ file.
 *
 * Each function that returns an int gives 0 on success. Otherwise it gives 1, and graphonet_error
 * says why. None lets an exception out, and none keeps a pointer that it is given. Each thread
 * needs a model of its own. */

/* NOLINTBEGIN: this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A model, with its inputs and its last results. */
typedef struct graphonet_model graphonet_model;

/** The type of the numbers in an array of the caller's. It need not be the model's own. */
typedef enum { GRAPHONET_FLOAT, GRAPHONET_DOUBLE, GRAPHONET_INT32, GRAPHONET_INT64 } graphonet_type;

/** Loads the file at `path`, to run in the precision that it was exported in. It sets `*model` even
 * if it fails, so that the error can be read. Close that in either case. */
int graphonet_open(const char* path, graphonet_model** model);
/** The same from the `size` bytes of such a file. */
int graphonet_open_bytes(const void* bytes, size_t size, graphonet_model** model);
/** The same two for a potential, which gives forces. The `cutoff` is that of an exported model, or
 * 0 for a potential that knows its own. */
int graphonet_open_potential(const char* path, double cutoff, graphonet_model** model);
int graphonet_open_potential_bytes(const void* bytes, size_t size, double cutoff,
                                   graphonet_model** model);
/** Frees `model`, which may be null. */
void graphonet_close(graphonet_model* model);
/** Why the last call on `model` failed, or "" if it did not. The text lasts until the next call. */
const char* graphonet_error(const graphonet_model* model);

/** Allocates now all that later calls need for so many `nodes`, `edges` and `graphs`, and for a
 * `batch_size` of so many `signals`. Past those, they fail. That includes graphonet_differentiate
 * only if `for_gradients` is not 0. Set the inputs after this. A potential heeds only the first
 * two, and an edge is then one atom's being within the cutoff of another. */
int graphonet_reserve(graphonet_model* model, int64_t nodes, int64_t edges, int64_t graphs,
                      int64_t signals, int for_gradients);

/** Gives the argument `name` of the model's forward a copy of the `count` numbers of a tensor, in C
 * order. It keeps them for every later run. */
int graphonet_set_input(graphonet_model* model, const char* name, graphonet_type type,
                        const void* numbers, int64_t count);

/** Runs the model on its inputs. */
int graphonet_run(graphonet_model* model);
/** The same, and finds the gradient of the sum of its first output. */
int graphonet_differentiate(graphonet_model* model);

/** The shape of the output `name` of the last run. The first is called "output". */
int graphonet_output_shape(graphonet_model* model, const char* name, int64_t* rows,
                           int64_t* columns);
/** Copies that output, row after row, as floats or doubles. It must have `count` numbers. */
int graphonet_get_output(graphonet_model* model, const char* name, graphonet_type type,
                         void* numbers, int64_t count);
/** The same for the gradient of the input `name`, after graphonet_differentiate. */
int graphonet_get_gradient(graphonet_model* model, const char* name, graphonet_type type,
                           void* numbers, int64_t count);

/** Runs a potential on so many `atoms`, given their atomic numbers and 3 coordinates for each.
 * `cell` is the three lattice vectors, one after another, and `periodic` has a 0 for each of them
 * along which nothing repeats. A null `cell` is open space, and a null `periodic` repeats along all
 * three.
 *
 * It sets `*energy`, 3 `forces` for each atom, and the 9 numbers of the `stress`, which is positive
 * under tension. Any of them may be null, and the stress must be unless the cell has a volume. */
int graphonet_forces(graphonet_model* model, int64_t atoms, const int64_t* species,
                     const double* positions, const double* cell, const int* periodic,
                     double* energy, double* forces, double* stress);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */
