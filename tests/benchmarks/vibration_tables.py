"""The vibration protocols' results, as tables for the page of figures."""

import vibration_accuracy as protocols
from measures import Table, held

RIGS = list(protocols.RIGS)


def tenths(value, **goal):
    return "" if value is None else held(value, "{:.1f}", **goal)


def by_rig(case, figures, **goal):
    return [case, *(tenths(figures.get(rig), **goal) for rig in RIGS), ""]


def unseen_machine(data):
    found, balls = protocols.unseen_machine(data), protocols.ball_faults(data)
    rows = [
        [*by_rig("Score", found["scores"], at_least=80)[:-1], tenths(found["mean"], at_least=93)],
        by_rig("Windows `unfamiliar`, %", found["unfamiliar"], at_most=10),
        by_rig("Good bearings given a fault, %", {"adi_mems": found["false alarms"]}, at_most=5),
        by_rig("Recall of real ball faults, %", {rig: balls[rig]["recall"] for rig in balls}),
        by_rig("Ball faults that read `normal`, %", {rig: balls[rig]["normal"] for rig in balls}),
    ]
    names = {"without_low_orders": "Nothing below 4x", "in_white_noise": "White noise at 0 dB"}
    for spoil, own in protocols.weak_shaft_line(data).items():
        case = f"{names[spoil]}: `unfamiliar`, %; mean score"
        rows.append([*by_rig(case, own["unfamiliar"])[:-1], tenths(own["mean"])])
    return Table("unseen-machine", ["", *RIGS, "Mean"], rows), found["mean"]


def wrong_speed(data, right_score):
    found, far = protocols.wrong_speed(data), (0.5, 0.9, 1.1, 1.5)
    rows = [
        [f"{speed}", tenths(found[speed], at_least=right_score - 3), "", ""]
        for speed in (0.97, 1.03)
    ]
    for speed in far:
        healthy, wrong = (max(found[key].values()) for key in (speed, (speed, "another fault, ok")))
        rows.append([f"{speed}", "", tenths(healthy, at_most=5), tenths(wrong)])
    rows.append(["White noise", "", tenths(found["noise"], at_most=5), ""])
    header = [
        "Stated over true speed",
        "Mean score",
        "`normal` and `ok`, %",
        "A wrong fault and `ok`, %",
    ]
    return Table("wrong-speed", header, rows)


def sample_rate(data):
    found = protocols.sample_rate(data)
    names = {"mean": "Mean score", "worst": "Worst rig", "false": "False alarms on adi_mems, %"}
    rows = [[name, *(tenths(own[key]) for own in found.values())] for key, name in names.items()]
    return Table("sample-rate", ["Rate, Hz", *(f"{rate:,}" for rate in found)], rows)


def trained(data):
    unseen, noise = protocols.unseen_bearing(data), protocols.noise(data)
    rows = [
        ["Unseen bearing, cwru", tenths(unseen["cwru"]["score"], at_least=80)],
        ["Unseen bearing, adi_mems", tenths(unseen["adi_mems"]["score"], at_least=90)],
        ["Other load, cwru", held(protocols.other_load(data)[0], "{:.2f}", at_least=99.3)],
    ]
    for db, score in noise.items():
        case = "Noise, cwru: " + ("none added" if db is None else f"{db} dB of signal over noise")
        rows.append([case, tenths(score, at_least={0: 96, -4: 92}.get(db))])
    return Table("trained", ["Protocol", "Score"], rows)


def healthy_only(data):
    rows = [
        [
            f"{rig}, " + ("every load learnt" if load is None else f"load {load} left out"),
            tenths(own["healthy"], at_most=1 if load is None else None),
            own["of"],
            tenths(own["faulty"], at_least=98),
        ]
        for (rig, load), own in protocols.healthy_only(data).items()
    ]
    header = ["Windows `unfamiliar`, %", "Healthy", "of so many", "With a bearing fault"]
    return Table("healthy-only", header, rows)


def remaining_life(data):
    found = protocols.remaining_life(data)
    row = [
        "Mean error of the median",
        held(found["whole life"], "{:.2f} h", at_most=1.40),
        held(found["last tenth"], "{:.2f} h", at_most=0.85),
        held(found["covered"], "{:.0f}%", at_least=70, at_most=90),
    ]
    header = ["femto", "Whole life", "Its last tenth", "Truths within the 80% interval"]
    return Table("remaining-life", header, [row])


def tables(data):
    table, score = unseen_machine(data)
    yield table
    yield wrong_speed(data, score)
    for protocol in (sample_rate, trained, healthy_only, remaining_life):
        yield protocol(data)
