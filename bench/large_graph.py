"""Writes a synthetic graph whose labels need the graph.

Each node has one of 8 classes and 20 neighbours on average. An edge joins two nodes of one class
with probability 0.7, and otherwise any two. The 16 features are the class's unit vector plus normal
noise of deviation 1.5, so that a node's own say little. Half of the nodes train, a quarter validate
and a quarter test.

With --hubs the task is harder. An edge keeps to one class with probability 0.5, and its second end is
node ⌊n·u²⌋ for a uniform u, so that a few nodes have thousands of neighbours. Three fifths of the nodes
train. At a million nodes, that is the graph of the manual's results.

With --local the nodes lie on a square grid, with shuffled numbers. An edge joins two that are a few
steps apart, and the classes are patches of the grid.
"""

import argparse

import numpy as np

CLASSES, FEATURES, DEGREE, WITHIN_CLASS, NOISE = 8, 16, 20, 0.7, 1.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="the NPZ file to write")
    parser.add_argument("nodes", type=int, nargs="?", default=2_000_000)
    parser.add_argument("--hubs", action="store_true")
    parser.add_argument("--local", action="store_true")
    parser.add_argument("--validation", type=int, help="the most nodes that validate")
    given = parser.parse_args()
    nodes = given.nodes
    random = np.random.default_rng(2)
    labels = np.arange(nodes) % CLASSES if given.hubs else random.integers(CLASSES, size=nodes)
    by_class = np.argsort(labels)
    sizes = np.bincount(labels, minlength=CLASSES)
    starts = np.cumsum(sizes) - sizes

    sources = random.integers(nodes, size=nodes * DEGREE // 2)
    own = labels[sources]
    alike = by_class[starts[own] + random.integers(sizes[own])]
    anywhere = random.integers(nodes, size=len(sources))
    if given.hubs:
        anywhere = (nodes * random.random(len(sources)) ** 2).astype(int)
        alike = (anywhere // CLASSES * CLASSES + own) % nodes
    is_alike = random.random(len(sources)) < (0.5 if given.hubs else WITHIN_CLASS)
    targets = np.where(is_alike, alike, anywhere)
    if given.local:
        side = int(nodes**0.5)
        steps = np.rint(random.normal(0, 3, (2, len(sources)))).astype(int)
        targets = (sources + steps[0] + side * steps[1]) % nodes
        number = random.permutation(nodes)
        places = np.argsort(number)
        labels = (places % side // 25 + 3 * (places // side // 25)) % CLASSES
        sources, targets = number[sources], number[targets]
    # The key "edges" lists each undirected edge once.
    low, high = np.minimum(sources, targets), np.maximum(sources, targets)
    pairs = np.unique((low * nodes + high)[low < high])

    features = NOISE * random.standard_normal((nodes, FEATURES), dtype=np.float32)
    features[np.arange(nodes), labels] += 1
    part = random.integers(-1 if given.hubs else 0, 4, size=nodes)
    np.savez(
        given.file,
        edges=np.stack([pairs // nodes, pairs % nodes], axis=1).astype(np.int32),
        x=features,
        y=labels.astype(np.int8),
        train_mask=part < 2,
        val_mask=np.isin(
            np.arange(nodes), random.permutation(np.flatnonzero(part == 2))[: given.validation]
        ),
        test_mask=part == 3,
    )


if __name__ == "__main__":
    main()
