"""Times sparse_shift in DGL and GraphBLAS, which need an environment of their own.

Prints {form: milliseconds}. All weights of that graph are equal, so DGL's sum without weights,
which is its tuned kernel, counts as a form.
"""

import json
import os

import numpy as np
import scipy.sparse
import torch
from peer_models import median_ms

NODES, EDGES = 169_343, 1_166_243


def main() -> None:
    os.environ["DGLBACKEND"] = "pytorch"  # Read when DGL is imported.
    import dgl
    import graphblas

    graphblas.ss.config["nthreads"] = torch.get_num_threads()
    random = np.random.default_rng(0)
    links = scipy.sparse.coo_matrix(
        (np.ones(EDGES), random.integers(NODES, size=(2, EDGES))), (NODES, NODES)
    )
    shift = (((links + links.T) > 0).tocsr() / 14).astype("f4")
    x = random.normal(size=(NODES, 64)).astype("f4")
    targets, sources = map(torch.tensor, shift.nonzero())
    graph, signal = dgl.graph((sources, targets), num_nodes=NODES).formats("csc"), torch.tensor(x)
    matrix, dense = graphblas.io.from_scipy_sparse(shift), graphblas.Matrix.from_dense(x)
    total = graphblas.Matrix.from_dense(np.zeros_like(x))

    def in_graphblas() -> None:
        total(graphblas.binary.plus).update(graphblas.semiring.plus_times(matrix @ dense))

    times = {
        "dgl": median_ms(lambda: dgl.ops.copy_u_sum(graph, signal)),
        "graphblas": median_ms(in_graphblas),
    }
    print(json.dumps(times))


if __name__ == "__main__":
    main()
