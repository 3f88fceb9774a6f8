"""Seeded synthetic tables with known answers. A label of −1 is noise, which scores leave out.

The chooser's constants were set on CLOUDS, PLAIN and TUNING.
"""

import numpy as np


def _size(random, low, high):
    return int(np.exp(random.uniform(np.log(low), np.log(high))))


def _turn(random, d):
    return np.linalg.qr(random.normal(size=(d, d)))[0]


def _spaced(random, k, d, gap):
    """Centres that are packed about as closely as `gap` allows."""
    centres, reach = [np.zeros(d)], gap / 2
    while len(centres) < k:
        point, reach = random.uniform(-reach, reach, d), reach * 1.002
        if np.linalg.norm(np.array(centres) - point, axis=1).min() >= gap:
            centres.append(point)
    return np.array(centres)


def _stacked(parts):
    return np.vstack(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))


def _noisy(random, rows, labels, share):
    noise = random.uniform(rows.min(axis=0), rows.max(axis=0), (int(share * len(rows)), rows.shape[1]))
    return np.vstack([rows, noise]), np.append(labels, np.full(len(noise), -1))


def _cloud(draw):
    def make(random):
        n, d = _size(random, 30, 5000), int(random.choice([1, 2, 2, 3, 5, 10, 20, 50]))
        return draw(random, (n, d)), np.zeros(n, int)

    return make


CLOUDS = {
    "uniform": _cloud(lambda r, shape: r.random(shape)),
    "normal": _cloud(lambda r, shape: r.normal(size=shape)),
    "skewed": _cloud(lambda r, shape: r.lognormal(size=shape) if r.random() < 0.5 else r.exponential(size=shape)),
    "heavy-tailed": _cloud(lambda r, shape: r.standard_t(r.choice([2, 3]), shape)),
    "correlated": _cloud(lambda r, shape: r.normal(size=shape) * 0.6 ** np.arange(shape[1]) @ _turn(r, shape[1])),
    "counts": _cloud(lambda r, shape: r.poisson(r.uniform(0.5, 6, shape[1]), shape) * 1.0),
}


def _blobs(random, k, d, gap, sizes, spreads=1.0):
    centres = _spaced(random, k, d, gap)
    each = zip(centres, np.broadcast_to(sizes, k), np.broadcast_to(spreads, k), strict=True)
    return _stacked([centre + spread * random.normal(size=(size, d)) for centre, size, spread in each])


def _plain(random, k, sizes):
    d = int(random.choice([1, 2, 2, 3, 5, 10, 20, 50]))
    return _blobs(random, k, d, 9 + 1.5 * np.sqrt(d), sizes)


PLAIN = {
    "few": lambda r: _plain(r, r.integers(2, 9), _size(r, 20, 500)),
    "tiny": lambda r: _blobs(r, r.integers(2, 4), r.integers(1, 5), 20, r.integers(5, 12)),
    "many": lambda r: _plain(r, r.integers(15, 101), _size(r, 20, 60)),
    "uneven": lambda r: _plain(r, k := r.integers(2, 7), [_size(r, 15, 1500) for _ in range(k)]),
}


def _touching(random):
    k = _size(random, 2, 40)
    return _blobs(random, k, int(random.choice([2, 2, 3])), random.uniform(3.5, 5.5), _size(random, 60, 300))


def _loose(random):
    """A few small groups, evenly filled or normal, of unlike spreads."""
    k, d = random.integers(3, 7), int(random.choice([2, 2, 3]))
    draws = (
        random.choice([random.normal(size=shape), random.uniform(-1.7, 1.7, shape)])
        for shape in ((_size(random, 18, 80), d) for _ in range(k))
    )
    return _stacked(
        [c + own * random.uniform(0.6, 1.2, d) for c, own in zip(_spaced(random, k, d, 4.5), draws, strict=True)]
    )


def _wide(random):
    d, k = int(random.choice([6, 10, 20, 40])), random.integers(2, 11)
    return _blobs(random, k, d, random.uniform(4.5, 7), _size(random, 50, 400))


def _stretched(random):
    d, k = int(random.choice([2, 2, 3, 6])), random.integers(2, 8)
    shapes = (np.exp(random.uniform(-1.2, 0.6, (d, 1))) * _turn(random, d) for _ in range(k))
    centres = _spaced(random, k, d, random.uniform(4.5, 7))
    return _stacked(
        [c + random.normal(size=(_size(random, 80, 500), d)) @ s for c, s in zip(centres, shapes, strict=True)]
    )


def _unequal(random):
    k = random.integers(2, 9)
    sizes, spreads = [_size(random, 30, 1500) for _ in range(k)], np.exp(random.uniform(-1.6, 0.2, k))
    return _blobs(random, k, int(random.choice([2, 3, 5])), 5.5, sizes, spreads)


def _shells(random):
    d, n, blur = int(random.choice([2, 3])), _size(random, 150, 1200), random.uniform(0.02, 0.12)
    ways = (random.normal(size=(n * (d - 1), d)) for _ in range(random.integers(2, 4)))
    return _stacked(
        [
            w / np.linalg.norm(w, axis=1, keepdims=True) * (i + 0.4) + random.normal(0, blur, w.shape)
            for i, w in enumerate(ways)
        ]
    )


def _close_rings(random):
    """Long and thin, with tails that nearly meet."""
    blur, sizes = random.uniform(0.008, 0.03), [_size(random, 600, 1800) for _ in range(random.integers(2, 4))]
    step = blur * random.uniform(5.5, 8)
    radii = (1 + i * step + random.normal(0, blur, n) for i, n in enumerate(sizes))
    return _stacked([(own * np.exp(2j * np.pi * random.random(len(own)))).view(float).reshape(-1, 2) for own in radii])


def _moons(random):
    turns, blur = random.uniform(0, np.pi, (2, _size(random, 80, 1000))), random.uniform(0.03, 0.11)
    arcs = (
        np.c_[np.cos(turns[0]), np.sin(turns[0])],
        np.c_[1 - np.cos(turns[1]), 0.5 - np.sin(turns[1])][:: random.integers(1, 4)],
    )
    return _stacked([arc + random.normal(0, blur, arc.shape) for arc in arcs])


def _waves(random):
    n, blur, along = _size(random, 100, 1000), random.uniform(0.02, 0.15), random.uniform(1, 3)
    xs = random.uniform(0, 6, (random.integers(2, 6), n))
    return _stacked(
        [np.c_[x, np.sin(along * x) / 2 + 1.5 * i] + random.normal(0, blur, (n, 2)) for i, x in enumerate(xs)]
    )


def _tiles(random):
    """Evenly filled boxes, with lanes of a few spacings between them."""
    across, up, n = random.integers(2, 4), random.integers(1, 3), _size(random, 150, 900)
    sides = np.array([1.0, random.uniform(1, 5)])
    lane = random.uniform(2.5, 5) * np.sqrt(sides.prod() / n)
    return _stacked([random.random((n, 2)) * sides + (sides + lane) * place for place in np.ndindex(across, up)])


def _skewed(random):
    d, k = int(random.choice([2, 4, 8])), random.integers(2, 6)
    draws = (random.gamma(2, 0.7, (_size(random, 100, 600), d)) @ _turn(random, d) for _ in range(k))
    return _stacked([c + own - own.mean(axis=0) for c, own in zip(_spaced(random, k, d, 6), draws, strict=True)])


def _answers(random):
    d, k = random.integers(10, 30), random.integers(2, 6)
    return _stacked([1.0 * (random.random((_size(random, 80, 400), d)) < random.beta(0.35, 0.35, d)) for _ in range(k)])


def _strokes(random):
    """Thick wandering bands of unequal density, with scattered noise in the lanes between them."""
    parts, width = [], random.uniform(0.15, 0.4)
    while len(parts) < 6:
        turns = random.uniform(0, 7) + np.cumsum(random.normal(random.normal(0, 0.03), 0.04, random.integers(20, 90)))
        path = random.uniform(0, 8, 2) + np.c_[np.cos(turns), np.sin(turns)].cumsum(axis=0) / 15
        own = path[random.integers(0, len(path), _size(random, 4, 14) * len(path))]
        angles, radii = random.uniform(0, 2 * np.pi, len(own)), width * np.sqrt(random.random(len(own)))
        own = own + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        if not parts or 0.15 < np.linalg.norm(own[::3, None] - np.vstack(parts)[::3], axis=2).min() < 0.5:
            parts.append(own)
    return _noisy(random, *_stacked(parts), random.uniform(0.03, 0.12))


TUNING = {
    "strokes": _strokes,
    "small groups": lambda r: _blobs(
        r, _size(r, 2, 20), int(r.choice([2, 3, 8])), r.uniform(4.5, 6.5), _size(r, 25, 60)
    ),
    "loose groups": _loose,
    "touching": _touching,
    "wide": _wide,
    "stretched": _stretched,
    "unequal": _unequal,
    "shells": _shells,
    "close rings": _close_rings,
    "moons": _moons,
    "waves": _waves,
    "tiles": _tiles,
    "skewed groups": _skewed,
    "answers": _answers,
    "noisy blobs": lambda r: _noisy(r, *_blobs(r, r.integers(3, 12), 2, 7, _size(r, 60, 400)), r.uniform(0.05, 0.3)),
    "noisy shapes": lambda r: _noisy(r, *r.choice([_shells, _moons, _waves])(r), r.uniform(0.03, 0.15)),
}


def _spirals(random):
    arms, n, turns = random.integers(2, 4), _size(random, 200, 900), random.uniform(0.8, 1.6)
    along = np.sqrt(random.uniform(0.04, 1, (arms, n)))
    curves = (t * np.exp(2j * np.pi * (turns * t + arm / arms)) for arm, t in enumerate(along))
    return _stacked([own.view(float).reshape(-1, 2) + random.normal(0, 0.06 / arms / turns, (n, 2)) for own in curves])


def _chain(random):
    """Rings in three dimensions, each through the next."""
    n, links = _size(random, 200, 700), []
    for link, turns in enumerate(random.uniform(0, 2 * np.pi, (random.integers(2, 5), n))):
        ring = np.c_[np.cos(turns) + 1.35 * link, np.sin(turns) * (link % 2), np.sin(turns) * (1 - link % 2)]
        links.append(ring + random.normal(0, 0.05, ring.shape))
    return _stacked(links)


def _tailed(random):
    d, k = int(random.choice([2, 3, 6])), random.integers(3, 10)
    draws = (random.normal(size=(n, d)) / np.sqrt(random.chisquare(3, (n, 1)) / 3) for n in random.integers(80, 500, k))
    return _stacked([centre + own for centre, own in zip(_spaced(random, k, d, 8), draws, strict=True)])


def _idle_columns(random):
    rows, labels = _blobs(random, random.integers(3, 8), 3, 6.5, _size(random, 80, 300))
    return np.c_[rows, random.normal(size=(len(rows), random.integers(5, 40)))], labels


def _sheets(random):
    """Flat patches, each on its own two axes among many."""
    d, k = int(random.choice([8, 30])), random.integers(2, 7)
    patches = (
        random.uniform(-3, 3, (n, 2)) @ _turn(random, d)[:2] + random.normal(0, 0.2, (n, d))
        for n in random.integers(100, 500, k)
    )
    return _stacked([centre + own for centre, own in zip(_spaced(random, k, d, 3.5), patches, strict=True)])


def _lattice(random):
    places, gap = np.array(list(np.ndindex(*random.integers(2, 9, 2)))), random.uniform(4.2, 6)
    return _stacked([place * gap + random.normal(size=(random.integers(40, 90), 2)) for place in places])


def _discs_in_a_frame(random):
    square = random.uniform(-1, 1, (_size(random, 1500, 5000), 2))
    spots = (
        np.array(centre) + random.normal(0, 0.07, (_size(random, 50, 400), 2))
        for centre in [(-0.35, -0.3), (0.35, -0.3), (0, 0.35)]
    )
    return _noisy(random, *_stacked([square[np.abs(square).max(axis=1) > 0.8], *spots]), random.uniform(0, 0.05))


def _warped(random):
    rows, labels = _blobs(random, random.integers(3, 8), 2, 6, _size(random, 80, 400), random.uniform(0.7, 1.2))
    return rows + np.c_[2 * np.sin(rows[:, 1] / 2), (rows[:, 0] / 4) ** 2], labels


# Written after the chooser was fixed, and never used to set it.
FRESH = {
    "spirals": _spirals,
    "chain": _chain,
    "heavy tails": _tailed,
    "idle columns": _idle_columns,
    "sheets": _sheets,
    "lattice": _lattice,
    "discs in a frame": _discs_in_a_frame,
    "warped": _warped,
}
