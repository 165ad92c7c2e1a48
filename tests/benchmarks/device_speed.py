"""Emulated instructions per answer beside CMSIS-DSP and emlearn, and the same C on the host."""

import numpy as np
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB

import contest
import edgebayes
from measures import HOST_HEADER, Table, beside, duration, held, lead
from workloads import band_model, counted_model, digits, overlapping, tones

HEADER = ["", "A53", "A53 cycles, estimated", "M4F", "M0"]
ROWS = 8
M0_FLASH_BYTES, M0_LARGEST_WINDOW, CMSIS_LARGEST_WINDOW = 90_000, 1024, 4096
LEAST_LEAD = (4, 1, 4, 4)  # from 32x4 up
GOALS = {"even bins": (10, 7, 25, 70), "uneven bins": (9, 1, 20, 70)}  # at 64x10
GAUSSIAN_GOALS = (6, 1, 14, 1)
WINDOW_GOALS = (2.2, 1, 2.75)


def costs(entry, cores):
    """A figure for each column of HEADER."""
    a53, *others = (contest.cost(entry, core) for core in cores)
    return [*a53, *(cost.instructions for cost in others)]


def best_peer(gaussian, rows):
    """CMSIS-DSP has no FPU to use on the M0, where emlearn's fixed point wins."""
    cmsis = costs(contest.theirs("cmsis", gaussian, rows), ["A53", "M4F"])
    emlearn = costs(contest.theirs("emlearn", gaussian, rows[:2]), contest.CORES)
    return [*map(min, cmsis, emlearn), emlearn[-1]]


def padded(*cells):
    return [*cells, *[""] * len(HEADER)][: len(HEADER)]


def peer_row(case, peer):
    return padded(f"*{case}*", *(f"{count:,.0f}" for count in peer))


def own_costs(model, inputs, **options):
    fits_m0 = len(model.blob) < M0_FLASH_BYTES and model.window <= M0_LARGEST_WINDOW
    return costs(contest.ours(model, inputs, **options), ["A53", "M4F", *["M0"] * fits_m0])


def own_row(case, own, peer, goals=(1, 1, 1, 1)):
    alone = [f"{count:,.0f}" for count in own[len(peer) :]]
    return padded(case, *map(beside, own, peer, goals), *alone)


def shape_rows(X, y, rows, note=""):
    features, classes = X.shape[1], y.max() + 1
    shape, gaussian = f"{features}x{classes}", GaussianNB().fit(X, y)
    peer = best_peer(gaussian, rows)
    least = LEAST_LEAD if features >= 32 else (1, 1, 1, 1)
    yield peer_row(f"{shape}{note}, best peer", peer)
    for case, goals in GOALS.items():
        own = own_costs(counted_model(X, y, case.split()[0]), rows)
        yield own_row(f"{shape} {case}", own, peer, goals if shape == "64x10" else least)
    own = own_costs(edgebayes.from_sklearn(gaussian, budget=1 << 20), rows[:2])
    goals = GAUSSIAN_GOALS if shape == "64x10" else (1, 1, 1, 1)
    yield own_row(f"{shape} imported GaussianNB", own, peer, goals)


def scoring_rows():
    for shape in [(32, 4), (64, 10), (512, 10)]:
        X, y, test, _ = digits(*shape)
        yield from shape_rows(X, y, test[:ROWS], " digits")
    for shape in [(4, 2), (16, 3), (100, 7), (40, 150)]:
        X, y = overlapping(*shape)
        yield from shape_rows(X, y, X[:ROWS], " simulated")


def variant_rows():
    X, y, test, _ = digits(64, 10)
    rows, counts = test[:ROWS], np.round(X).clip(0)
    gappy = np.where(np.arange(64) == 9, np.nan, rows).astype(np.float32)
    gaussian = GaussianNB().fit(X, y)
    peer, imported = best_peer(gaussian, rows), edgebayes.from_sklearn
    models = {
        "trained with the defaults": edgebayes.NaiveBayes().fit(X, y).model_,
        "even bins, 3 regimes": counted_model(X, y, regimes=3),
        "imported BernoulliNB": imported(BernoulliNB(binarize=7).fit(X, y)),
        "imported MultinomialNB": imported(MultinomialNB().fit(counts, y)),
    }
    for case, model in models.items():
        yield own_row(case, own_costs(model, rows), peer)
    plain = {f"{kind} bins": counted_model(X, y, kind) for kind in ("even", "uneven")}
    for case, model in (plain | {"Gaussian": imported(gaussian)}).items():
        pairs = zip(own_costs(model, gappy[:2]), own_costs(model, rows[:2]), strict=True)
        ratios = (held(one / whole, "{:.2f} times", at_most=2) for one, whole in pairs)
        yield [f"{case}: a missing value costs", *ratios]
    yield own_row(
        "`eb_explain`, uneven bins", own_costs(plain["uneven bins"], rows, explains=True), []
    )


def window_contest(size):
    windows, y = tones(size, 200)
    model, features = band_model(windows, y)
    gaussian = GaussianNB().fit(features * np.log(10) / 10, y)
    return model, windows[:2], contest.theirs("cmsis", gaussian, windows[:2], size)


def window_rows():
    for size in (256, 1024, 4096, 8192):
        model, windows, chain = window_contest(size)
        peer = costs(chain, ["A53", "M4F"]) if size <= CMSIS_LARGEST_WINDOW else []
        if peer:
            yield peer_row(f"{size:,} samples, CMSIS-DSP", peer)
        goals = WINDOW_GOALS if size == 1024 else (1, 1, 1)
        yield own_row(f"{size:,} samples to a label", own_costs(model, windows), peer, goals)
    for size in (256, 512, 1024, 2048, 4096):
        window = tones(size, 1)[0]
        own, peer = (
            costs(contest.fft(one, window), ["A53", "M4F"]) for one in ("edgebayes", "cmsis")
        )
        yield own_row(f"FFT of {size:,} alone", own, peer)


def host_row(case, own, peers):
    ours = contest.host_seconds(own)
    theirs, peer = min((contest.host_seconds(entry), name) for name, entry in peers.items())
    return [case, duration(ours), peer, duration(theirs), lead(ours, theirs)]


def host_rows():
    for shape in [(4, 2), (64, 10), (512, 10), (40, 150)]:
        X, y = overlapping(*shape)
        gaussian, rows = GaussianNB().fit(X, y), X[:64]
        libraries = {"CMSIS-DSP": "cmsis", "emlearn": "emlearn"}
        peers = {name: contest.theirs(one, gaussian, rows) for name, one in libraries.items()}
        own = contest.ours(counted_model(X, y, "uneven"), rows)
        yield host_row("A row of {}x{}, uneven bins".format(*shape), own, peers)
    for size in (256, 4096):
        model, windows, chain = window_contest(size)
        yield host_row(f"A window of {size:,}", contest.ours(model, windows), {"CMSIS-DSP": chain})


def tables():
    yield Table("scoring", HEADER, list(scoring_rows()))
    yield Table("variants", ["At 64x10", *HEADER[1:]], list(variant_rows()))
    yield Table("windows", HEADER, list(window_rows()))
    yield Table("host-c", HOST_HEADER, list(host_rows()))
