"""The quality of the automatic choice: on a folder of labelled sets, or on seeded synthetic families.

A set is NAME.data.gz, a matrix, with NAME.labelsN.gz for each labelling, in which 0 is noise. Such rows
are left out of the adjusted Rand index, and the best labelling counts.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np

import julei
from benchmarks import families
from julei.metrics import adjusted_rand_score


def agreement(labellings, labels):
    return max(adjusted_rand_score(known[known >= 0], labels[known >= 0]) for known in labellings)


def ours(rows, labellings):
    found = julei.cluster(rows, scale="none")
    told = [
        agreement([known], julei.cluster(rows, k=int(known.max()) + 1, scale="none").labels) for known in labellings
    ]
    return {"julei": agreement(labellings, found.labels), "julei, told k": max(told)}, found


def peers(rows, labellings):
    from fast_hdbscan import PLSCAN
    from sklearn.cluster import HDBSCAN, KMeans
    from sklearn.mixture import GaussianMixture

    counts = range(1, min(21, len(rows) // 3))
    partitions = (KMeans(k, n_init=3, random_state=0).fit_predict(rows) for k in counts[1:])
    mixtures = (GaussianMixture(k, random_state=0).fit(rows) for k in counts)
    found = {
        "k-means": max(partitions, key=lambda labels: julei.metrics.silhouette_score(rows, labels)),
        "mixture": min(mixtures, key=lambda mixture: mixture.bic(rows)).predict(rows),
        "HDBSCAN": HDBSCAN().fit_predict(rows),
        "HDBSCAN 15": HDBSCAN(15).fit_predict(rows),
        "PLSCAN": PLSCAN().fit_predict(rows),
    }
    return {name: agreement(labellings, labels) for name, labels in found.items()}


def drawn(group, seeds):
    for number, (name, make) in enumerate(group.items()):
        for seed in seeds:
            rows, labels = make(np.random.default_rng([seed, number]))
            yield name, rows, [labels]


def stored(folder):
    for path in sorted(folder.rglob("*.data.gz")):
        name = path.name.removesuffix(".data.gz")
        labellings = [np.loadtxt(own, int) - 1 for own in sorted(path.parent.glob(f"{name}.labels*.gz"))]
        yield name, np.loadtxt(path, ndmin=2), labellings


def compare(sets, with_peers):
    by_name = {}
    for name, rows, labellings in sets:
        by_name.setdefault(name, []).append(ours(rows, labellings)[0] | (peers(rows, labellings) if with_peers else {}))
    heads = list(next(iter(by_name.values()))[0])
    means = {name: np.mean([list(scores.values()) for scores in runs], axis=0) for name, runs in by_name.items()}
    print(f"{'':20}" + "".join(f"{head:>15}" for head in heads))
    for name, row in [*means.items(), ("mean", np.mean(list(means.values()), axis=0))]:
        print(f"{name:20}" + "".join(f"{value:15.3f}" for value in row))


def verdicts(seeds):
    for title, group in (("none on single clouds", families.CLOUDS), ("clear with the right k", families.PLAIN)):
        right = {}
        for name, rows, (labels,) in drawn(group, seeds):
            found = julei.cluster(rows, scale="auto" if group is families.CLOUDS else "none")
            wanted = (
                found.verdict == "clear" and found.k == labels.max() + 1 if labels.any() else found.verdict == "none"
            )
            right.setdefault(name, []).append(wanted)
        print(
            f"{title}: {np.mean(list(right.values())):.1%}",
            *(f"{name} {np.mean(own):.0%}" for name, own in right.items()),
            sep="; ",
        )


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("sets", help="a folder; or tuning, fresh or verdicts")
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 110), metavar=("FROM", "TO"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.sets == "verdicts":
        verdicts(range(*options.seeds))
    elif options.sets in ("tuning", "fresh"):
        compare(drawn(getattr(families, options.sets.upper()), range(*options.seeds)), options.peers)
    else:
        compare(stored(Path(options.sets)), options.peers)


if __name__ == "__main__":
    main()
