"""The processor time and the size of a report on public data, through the command line."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import edgebayes
from measures import Table, held

MOST_SECONDS, MOST_MEGABYTES = 10, 2


def cpu_seconds(model, data, page, cache, *options):
    """With those of QEMU."""
    command = [sys.executable, "-m", "edgebayes", "report", model, data, "-o", page, *options]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def tables(data):
    cwru, rows = data / "vibration/cwru", []
    cases = [
        ("cwru, bands", edgebayes.train(cwru), cwru),
        ("cwru, fault orders", edgebayes.bearing(bearing="6205", rate=12000), cwru),
        *(
            (folder.name, edgebayes.train(folder / "train.csv"), folder / "test.csv")
            for folder in (data / "tabular/adult", data / "text/waimai_zh")
        ),
    ]
    for name, training, inputs in cases:
        with tempfile.TemporaryDirectory() as scratch:
            model, page, cache = (Path(scratch, part) for part in ("m.ebb", "page.html", "cache"))
            training.model.save(model)
            plain = cpu_seconds(model, inputs, page, cache)
            cpu_seconds(model, inputs, page, cache, "--target", "cortex-a53")  # builds it
            times = plain, cpu_seconds(model, inputs, page, cache)
            cells = [held(seconds, "{:.1f} s", at_most=MOST_SECONDS) for seconds in times]
            size = held(page.stat().st_size / 1e6, "{:.2f} MB", at_most=MOST_MEGABYTES)
        rows.append([name, *cells, size])
    yield Table("reports", ["Data", "CPU time", "With a core emulated", "Page"], rows)
