"""What the order front end costs at 12 kHz and 1,800 rpm: instructions counted under QEMU.

Usage: python tests/benchmarks/order_speed.py
"""

import logging
import tempfile

import edgebayes

RATE, RPM, WINDOWS = 12000, 1800, 12


def main():
    logging.getLogger("edgebayes").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        data = edgebayes.simulate(scratch, rate=RATE, seconds=1.2)
        bands = edgebayes.train(data, window=1024).model
        for unit in (None, "g"):
            model = edgebayes.bearing(bearing="6205", rate=RATE, unit=unit).model
            seconds = model.contents.front_end.window_at(RPM) / RATE
            for target in ("cortex-m4", "cortex-a53"):
                cost = edgebayes.validate(model, data, target, limit=WINDOWS, rpm=RPM)
                band_code = edgebayes.validate(bands, data, target, limit=1).code_bytes
                assert cost.mismatches == 0
                print(
                    f"{target}{', with velocity' * bool(unit)}: "
                    f"{cost.instructions / seconds / 1e6:.3f} M instructions a second (emulated), "
                    f"RAM {cost.ram_bytes:,} + stack {cost.stack_bytes:,}, "
                    f"code {cost.code_bytes:,} "
                    f"({cost.code_bytes - band_code:+,} over bands), model {cost.model_bytes:,}"
                )


if __name__ == "__main__":
    main()
