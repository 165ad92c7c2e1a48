"""Texts, rows with texts and sparse rows in the firmware and in the SDK."""

import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import edgebayes
from boards import HostBoard, Line, Nor, counted_under_emulation, noise
from edgebayes.embedding import sdk
from edgebayes.embedding.self_test import sample_text
from edgebayes_runtime import InputError, Model, blob
from edgebayes_runtime.counters import Counters
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.device.commands import Device
from edgebayes_runtime.device.comparison import compare_on_device
from edgebayes_runtime.device.emulated_board import EmulatedBoard
from edgebayes_runtime.device.emulator import emulate
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.gateway_state import gateway_counters
from edgebayes_runtime.device.serial_port import SerialPort
from edgebayes_runtime.device.targets import TARGETS
from edgebayes_runtime.texts import TextRows
from gateways import events, watch
from generated_texts import messages
from specimens import as_svmlight, packed_specimens, sparse_inputs, sparse_model
from test_sdk import STRICT, shell
from text_models import WORDS, awkward_texts, random_text_model

MESSAGES = [" ".join(WORDS[at : at + 3]) for at in range(0, len(WORDS), 3)] + ["\u06cc\u06a9 free"]


@pytest.fixture(scope="module")
def model():
    contents = random_text_model(np.random.default_rng(4)).contents
    classes = [name.replace(" ", "\n") for name in contents.classes]
    return Model(blob.encode(replace(contents, classes=classes)))


def as_printed(results):
    return [f"{one.label or ''} {one.probability:.3f} {one.status}".split() for one in results]


@pytest.mark.parametrize("target", TARGETS)
def test_every_target_gives_the_hosts_bits(target):
    wide = sparse_model(random := np.random.default_rng(0), kept=3000)
    with emulate(TARGETS[target], build_firmware(TARGETS[target]).image) as port:
        device = Device(port)
        for model, inputs in [*packed_specimens(15), (wide, sparse_inputs(random, wide, 12))]:
            if len(model.blob) <= device.identity.store_bytes:
                found = compare_on_device(model, [Batch(inputs, "rows")], device)
                assert (found.compared, found.first_mismatch) == (12, None)
                assert target == "linux-arm64" or found.instructions > 50
                assert target != "cortex-m0" or found.stack_bytes < 700  # and 300 for its callers


def test_each_input_is_answered_once_over_a_noisy_line():
    device = Device(Line(HostBoard(), noise(0, 0.002), noise(1, 0.0005)))
    for model, inputs in packed_specimens(3):
        found = compare_on_device(model, [Batch(inputs, "rows")], device)
        assert (found.compared, found.mismatches) == (12, 0)
    assert device.counters().predictions == 36 and device.session.retries


def test_lines_between_frames_are_classified_and_counted(model):
    board = HostBoard()
    Device(board).flash(model)
    sent = "\r\n".join(MESSAGES).encode() + b"\n\nnever ended"
    for at in range(0, len(sent), 7):
        board.write(sent[at : at + 7])
    counters = Counters.decode(Device(board).drift_counters(), model)
    board.write(b"\t" + MESSAGES[0].encode() + b"\r")
    assert board.reports == list(model.predict([*MESSAGES, MESSAGES[0]]))
    assert len(set(board.reports)) > 1
    assert counters.inputs == counters.known_terms.sum() == len(MESSAGES)


def test_a_device_that_takes_lines_is_updated_over_a_noisy_line(model):
    device = Device(Line(HostBoard(Nor(slots=3)), noise(0, 0.004), noise(1, 0.004)))
    for number in range(20):
        assert device.flash(model.with_notes({"number": number}))


@pytest.mark.parametrize("target", ["cortex-a53", "cortex-m4", "cortex-m0"])
def test_a_board_answers_the_lines_that_are_typed_at_it(target, model):
    lines = [*MESSAGES, "free " * 4000] if target == "cortex-m0" else MESSAGES
    with EmulatedBoard(TARGETS[target]) as board, SerialPort(board.port) as port:
        Device(port).flash(model)
        answers = []
        for line in lines:
            port.write(f"{line}\n".encode())
            answer = b""
            while not answer.endswith(b"\r\n"):
                answer += (piece := port.read(60))
                assert piece
            assert answer.count(b"\n") == 1
            answers.append(answer.decode().split())
    expected = as_printed(model.results(MESSAGES))
    assert [one[:4] for one in answers[: len(MESSAGES)]] == expected
    assert all(one[-2:] == ["unfamiliar", "too_long"] for one in answers[len(MESSAGES) :])


def test_a_text_beyond_the_boards_memory_is_refused(model):
    device = Device(HostBoard(memory=model.workspace_bytes + 2000))
    device.load(model)
    with pytest.raises(InputError, match=r"3,008 bytes does not fit"):
        device.classify_rows(["free", "x" * 3000])
    assert len(device.classify_rows(["x" * 1000])) == 1


def example_output(model, inputs, program):
    def run(*arguments, **options):
        return subprocess.check_output([program, *arguments], **options).decode().splitlines()

    if model.is_sparse:
        return [run(*(f"{key}:{value}" for key, value in row.items()))[0] for row in inputs]
    if model.feature_count == 1:
        return run(input=b"\n".join(inputs.texts[0]) + b"\n")
    width = model.feature_count - model.text_count
    rows = (
        [*map(repr, inputs.values[at, :width].tolist()), *inputs.encoded(at)] for at in range(9)
    )
    return [run(*row)[0] for row in rows]


@pytest.mark.parametrize("kind", range(3), ids=["text", "mixed", "sparse"])
def test_the_sdks_example_and_self_test_work(kind, tmp_path):
    model, inputs = list(packed_specimens(3))[kind]
    if model.text_count:
        random = np.random.default_rng(0)
        texts = [text.replace(b"\n", b" ") for text in awkward_texts(random, 9)]
        values = random.normal(size=(9, model.feature_count)).astype(np.float32)
        values[:, list(model.contents.categories)] = np.nan
        inputs = TextRows(values, [texts] * model.text_count)
    sdk(tmp_path, model)
    shell(f"g++ -xc++ {STRICT} -fsyntax-only -I. *self_test.c examples/*.c", tmp_path)
    shell("gcc -c edgebayes.c model.c edgebayes_self_test.c", tmp_path)
    shell("gcc -I. examples/classify.c *.o -o classify", tmp_path)
    printed = example_output(model, inputs, tmp_path / "classify")
    assert [line.split() for line in printed] == as_printed(model.results(inputs))
    assert shell("gcc -I. examples/self_test.c *.o && ./a.out", tmp_path) == "passed\n"


def test_the_self_tests_text_holds_terms_that_the_model_knows(model):
    assert model.results([sample_text(model)]).terms[0, 0] > 10


def test_a_trained_table_with_text_reaches_a_board_and_the_gateway(tmp_path):
    texts, labels = messages(300)
    random = np.random.default_rng(0)
    table = pd.DataFrame({"site": random.choice(["north", "south"], 300), "note": texts})
    table = table.assign(flow=random.normal(labels), label=labels)
    table.to_csv(data := tmp_path / "tickets.csv", index=False)
    model = edgebayes.train(data, tmp_path / "tickets.ebb", refine=False).model
    assert model.text_count == 1 and model.contents.blocks

    made = sdk(tmp_path / "sdk", model, "cortex-m0")
    with edgebayes.emulate("cortex-m0", image=made.image) as board:
        assert board.identity.running.is_model(model)
        found = edgebayes.validate(model, data, port=board.port, limit=20)
    assert (found.compared, found.mismatches) == (20, 0)

    lines = watch(data.read_bytes(), tmp_path / "tickets.ebb", "--state", tmp_path / "state")
    assert [line["label"] for line in events(lines, "row")] == list(map(str, model.predict(table)))
    on_board = counted_under_emulation(model, data, "cortex-m0")[0]
    assert on_board == gateway_counters(tmp_path / "state")


def test_an_svmlight_file_validates_on_the_m0(tmp_path):
    model = sparse_model(random := np.random.default_rng(0), kept=2000)
    rows = [dict.fromkeys(row, 2) for row in sparse_inputs(random, model, 30)]
    (tmp_path / "rows.svm").write_bytes(as_svmlight(rows))
    found = edgebayes.validate(model, tmp_path / "rows.svm", "cortex-m0")
    assert (found.compared, found.mismatches) == (30, 0) and found.ram_bytes < 1000
