"""llvm-mca's estimate of Cortex-A53 cycles for an executed trace: no cache or branch misses."""

import re
import subprocess

from edgebayes_runtime.device.emulator import traced_spans
from edgebayes_runtime.device.firmware import run_tool


def straight_line(instruction):
    """Labels mean nothing in a trace, and llvm-mca charges 100 cycles for any call."""
    instruction = re.sub(r"\s*//.*", "", instruction)
    instruction = re.sub(r"\b[0-9a-f]+ <.*>", "start", instruction)
    return re.sub(r"^blr\b", "br", re.sub(r"^bl\b", "b", instruction))


def estimate_cycles(target, image, trace, answers):
    """Per answer, over the spans that the guest timed."""
    listing = run_tool(target, "objdump", "-d", "--no-show-raw-insn", image)
    at = dict(re.findall(r"^\s*([0-9a-f]+):\t(.*)$", listing, re.MULTILINE))
    _, *spans = traced_spans(trace)
    addresses = (line.split(b"/")[1].decode().lstrip("0") for span in spans for line in span.lines)
    program = "start:\n" + "\n".join(straight_line(at[address]) for address in addresses)
    options = ["-mtriple=aarch64", "-mcpu=cortex-a53", "-iterations=1", "--all-views=false"]
    command = ["llvm-mca", *options, "--summary-view"]
    report = subprocess.run(command, input=program, capture_output=True, text=True, check=True)
    return int(re.search(r"Total Cycles:\s+(\d+)", report.stdout)[1]) / answers
