"""Writes a synthetic graph whose labels need a deep network.

It has 200 rings of 25 nodes, and each ring has one of 4 classes. One node of a ring has the class's
unit vector as its features, and the others have zeros. So a node must see up to 12 hops, and a
network that sees only 7 cannot pass an accuracy of 0.7.
"""

import argparse

import numpy as np

RINGS, LENGTH, CLASSES = 200, 25, 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="the NPZ file to write")
    nodes = np.arange(RINGS * LENGTH)
    ring, place = np.divmod(nodes, LENGTH)
    labels = ring % CLASSES
    np.savez(
        parser.parse_args().file,
        edges=np.stack([nodes, ring * LENGTH + (place + 1) % LENGTH], axis=1),
        x=(np.eye(CLASSES)[labels] * (place == 0)[:, None]).astype("f4"),
        y=labels,
    )


if __name__ == "__main__":
    main()
