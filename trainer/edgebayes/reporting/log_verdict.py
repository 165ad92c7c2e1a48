"""What a page on a gateway's log leads with."""

from edgebayes_runtime import Model

from ..wording import counted, duration, percent, quoted
from .gateway_log import GatewayLog
from .verdict import Tile, Verdict


def _of_answered_rows(log: GatewayLog) -> Verdict:
    if not (rows := log.labels.total()):
        return Verdict("No row", "is in this log")
    ((label, count),) = log.labels.most_common(1)
    what = f"answered “{label}”" if label else "bad input"
    tiles = [Tile(percent(log.labels[""] / rows), "bad input")]
    return Verdict(percent(count / rows), f"{what}, of {counted(rows, 'row')}", tiles)


def _of_alarms(log: GatewayLog) -> Verdict:
    heard = f"in {duration(log.signal_s)} of signal"
    if log.active:
        verdict = Verdict("Alarm", f"{quoted(list(log.active))}, still raised at the log's end")
    elif log.alarm_count:
        verdict = Verdict(counted(log.alarm_count, "alarm"), f"{heard}, and none is still raised")
    else:
        verdict = Verdict("No alarm", heard)
    verdict.cautions = [
        f"“{alarm.name}” was raised {'at ' * (not log.is_clockless)}{log.when(alarm.raised)}."
        for alarm in log.active.values()
    ]
    verdict.tiles = [
        Tile(duration(log.signal_s), "of signal"),
        Tile(f"{log.alarm_count:,}", "raised in all"),
    ]
    for key, caption in [
        ("velocity_mm_s", "mm/s at the end"),
        ("days_to_alarm", "days to the velocity alarm, by a straight line"),
    ]:
        if isinstance(value := log.latest.get(key), int | float):
            verdict.tiles.append(Tile(f"{value:.3g}", caption))
    if log.is_clockless:
        verdict.method.append("Times are of signal, since it was replayed or the clock was wrong.")
    if not log.has_every_window:
        verdict.method.append("Most windows were not printed, so there are few readings.")
    return verdict


def verdict_of_log(log: GatewayLog, model: Model, checksum: str) -> Verdict:
    verdict = _of_alarms(log) if model.sample_rate else _of_answered_rows(log)
    verdict.method[:0] = [
        f"Read from {counted(log.events.total(), 'line')} that the gateway printed.",
        "Its answers are not scored again, and nothing says whether they were right.",
    ]
    if log.unreadable:
        skipped = counted(log.unreadable, "line")
        verdict.method.append(f"Skipped, as not the gateway's or cut short: {skipped}.")
    if others := sorted(log.models - {checksum}):
        verdict.cautions.append(f"The gateway ran another model than this one: {quoted(others)}.")
    if log.events["lost"]:
        verdict.cautions.append(f"Samples were lost {counted(log.events['lost'], 'time')}.")
    if log.events["model_refused"]:
        times = counted(log.events["model_refused"], "time")
        verdict.cautions.append(f"A new model was refused {times}.")
    return verdict
