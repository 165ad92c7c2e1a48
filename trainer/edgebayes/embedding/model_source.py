"""A model as C source."""

import json
import re
from collections.abc import Iterable

from edgebayes_runtime import Model, blob
from edgebayes_runtime._c import lib

_ALIGNED = """\
#if defined(__GNUC__)
__attribute__((aligned(EB_ALIGNMENT)))
#elif defined(__cplusplus)
alignas(EB_ALIGNMENT)
#else
_Alignas(EB_ALIGNMENT)
#endif
"""


def _comment(text: str) -> str:
    """Users' text, with nothing that could end the comment or the line."""
    quoted = json.dumps(text).replace("*", "\\u002a").replace("??", "?\\u003f")
    return f"/* {quoted} */"


def _enumeration(prefix: str, names: Iterable[object]) -> str:
    lines, taken = [], {"COUNT", ""}
    for index, name in enumerate(map(str, names)):
        word = "_".join(re.findall(r"[A-Za-z0-9]+", name)).upper()[:48]
        while word in taken:
            word = f"{word}_{index}".lstrip("_")
        taken.add(word)
        lines.append(f"    {prefix}_{word} = {index}, {_comment(name)}\n")
    return f"enum {{\n{''.join(lines)}    {prefix}_COUNT = {len(lines)}\n}};\n"


def byte_array(data: bytes, declaration: str) -> str:
    rows = (data[at : at + 24] for at in range(0, len(data), 24))
    body = "".join(f"    {','.join(map(str, row))},\n" for row in rows)
    return f"{declaration}[{len(data)}] = {{\n{body}}};\n"


def blob_array(model: Model, declaration: str) -> str:
    return _ALIGNED + byte_array(model.blob, declaration)


def model_files(model: Model, name: str) -> dict[str, str]:
    prefix = name.upper()
    constants = [
        ("BLOB_BYTES", len(model.blob), ""),
        ("WORKSPACE_BYTES", model.workspace_bytes, "for eb_workspace_init"),
    ]
    if model.sample_rate:
        constants += [
            ("SAMPLE_RATE", model.sample_rate, "Hz"),
            (
                "WINDOW",
                model.window,
                "instants" if model.window else "it follows the shaft's speed",
            ),
            ("AXES", model.axes, ""),
            ("STREAM_BYTES", model.stream_bytes, "for eb_stream_init"),
            ("INTERRUPT_STREAM_BYTES", lib.eb_stream_bytes(model._c, 2), "if an interrupt pushes"),
        ]
    if model.text_count:
        constants += [("TEXT_COUNT", model.text_count, "eb_text_feature gives their places")]
    defines = "".join(
        f"#define {prefix}_{key} {value}{f' /* {note} */' if note else ''}\n"
        for key, value, note in constants
    )
    names = None if model.sample_rate or model.is_sparse else model.contents.feature_names
    features = (
        f"/* The places in a row. */\n{_enumeration(f'{prefix}_FEATURE', names)}"
        if names
        else f"#define {prefix}_FEATURE_COUNT {model.feature_count}\n"
    )
    omitted = " ".join(f"-D{macro}" for macro in blob.omissions(model.blob))
    slimming = f"/* For this model alone, edgebayes.c may be built with {omitted} */\n\n"
    header = f"""\
#ifndef EDGEBAYES_BLOB_{prefix}_H
#define EDGEBAYES_BLOB_{prefix}_H

#include "edgebayes.h"

#ifdef __cplusplus
extern "C" {{
#endif

{slimming if omitted else ""}{defines}{features}
/* The values of eb_result's class_index. */
{_enumeration(f"{prefix}_CLASS", model.classes.tolist())}
extern const uint8_t {name}_blob[{prefix}_BLOB_BYTES];

#ifdef __cplusplus
}}
#endif

#endif
"""
    source = f'#include "{name}.h"\n\n{blob_array(model, f"const uint8_t {name}_blob")}'
    return {f"{name}.h": header, f"{name}.c": source}
