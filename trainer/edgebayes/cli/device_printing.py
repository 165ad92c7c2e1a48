"""The results of work with devices, as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .printing import shown, table

if TYPE_CHECKING:
    from edgebayes_runtime.device.comparison import Validation


def validation(result: Validation) -> None:
    from edgebayes_runtime.device.comparison import ASSUMED_CYCLES_PER_INSTRUCTION

    verdict = "FAILED" if result.mismatches else "Passed"
    print(
        f"{verdict}: {result.compared:,} compared, {result.mismatches:,} mismatches, on an "
        f"emulated {result.target} ({result.vector_path} path)."
    )
    if result.first_mismatch:
        print(f"The first: {shown(result.first_mismatch)}")
    counted = result.instructions_counted_on
    basis = "emulated" + (f", on the first {counted}" if counted < result.compared else "")
    rows = [
        (
            "Instructions",
            f"{result.instructions:,.0f} mean, {result.worst_instructions:,} worst ({basis})",
        ),
        (
            "Time",
            f"{result.estimated_ms:.3g} ms at {result.clock_mhz:g} MHz (an estimate, assuming "
            f"{ASSUMED_CYCLES_PER_INSTRUCTION:g} cycles per instruction)",
        ),
        ("Flash", f"{result.code_bytes:,} bytes of runtime + {result.model_bytes:,} of model"),
        ("RAM", f"{result.ram_bytes:,} bytes + {result.stack_bytes:,} of stack"),
    ]
    table(rows, "<")
