"""What the order front end costs at 12 kHz and 1,800 rpm, and the runtime's size, under QEMU."""

import tempfile

import edgebayes
from edgebayes_runtime.blob.blocks import BLOCKS
from edgebayes_runtime.blob.front_ends import FRONT_ENDS
from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.targets import TARGETS
from measures import Table, held

RATE, RPM, WINDOWS = 12000, 1800, 12
MOST_MILLIONS = {"cortex-m4": 2, "cortex-a53": 0.7}
OPTIONAL = {tag.decode() for tag in [*BLOCKS, *FRONT_ENDS, b"XFRM", b"TEXT"]}


def order_column(data, target, bands):
    def cost(unit):
        model = edgebayes.bearing(bearing="6205", rate=RATE, unit=unit).model
        done = edgebayes.validate(model, data, target, limit=WINDOWS, rpm=RPM)
        assert done.mismatches == 0
        return done, done.instructions * RATE / model.contents.front_end.window_at(RPM) / 1e6

    (plain, millions), (_, with_velocity) = cost(None), cost("g")
    band_code = firmware.runtime_bytes(TARGETS[target], bands)
    return [
        held(millions, "{:.2f} M", at_most=MOST_MILLIONS[target]),
        held(with_velocity, "{:.2f} M", at_most=MOST_MILLIONS[target]),
        held((plain.ram_bytes + plain.stack_bytes) / 1024, "{:.1f} KB", at_most=64),
        held((plain.code_bytes - band_code) / 1024, "{:.1f} KB", at_most=16),
    ]


def flash_row(case, kept, calls, most=None):
    macros = sorted(f"EB_WITHOUT_{tag}" for tag in OPTIONAL - set(kept))
    sizes = (
        firmware.flash_bytes(target, firmware.linked_runtime(target, calls, macros))
        for target in map(TARGETS.get, ("cortex-m4", "cortex-m0", "cortex-a53"))
    )
    return [case, held(next(sizes), "{:,}", at_most=most), *(f"{size:,}" for size in sizes)]


def tables():
    with tempfile.TemporaryDirectory() as scratch:
        data = edgebayes.simulate(scratch, rate=RATE, seconds=1.2)
        bands = edgebayes.train(data, window=1024).model
        columns = [order_column(data, target, bands) for target in MOST_MILLIONS]
    cases = ["Instructions per second of signal", "The same with velocity RMS"]
    cases += ["RAM, with the stack", "Flash over a band model's runtime"]
    yield Table("orders", ["", "M4F", "A53"], list(zip(cases, *columns, strict=True)))

    rows, streams = firmware.SCORING_CALLS, firmware.SCORING_CALLS + firmware.STREAM_CALLS
    yield Table(
        "flash",
        ["Bytes of flash", "M4F", "M0", "A53"],
        [
            flash_row("Even bins and Gaussians", ["GRID", "GAUS"], rows, 6 * 1024),
            flash_row("Even and uneven bins", ["GRID", "EDGE"], rows),
            flash_row(
                "Every kind of block",
                ["GRID", "GAUS", "EDGE", "BERN", "WGHT", "XFRM"],
                rows,
                6 * 1024,
            ),
            flash_row("Text", ["TEXT"], (*rows, "eb_classify_text")),
            flash_row("Even bins and the band front end", ["GRID", "BAND"], streams, 16 * 1024),
        ],
    )
