import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgebayes_runtime import InputError, Model, ModelError, blob
from support import model_of, random_grid, random_model


@pytest.fixture(scope="module")
def small():
    return model_of([random_grid(np.random.default_rng(0), 3, 3)], [2, 1], notes={"a": 1}).blob


def with_checksum(data):
    return data[:4] + struct.pack("<I", zlib.crc32(data[8:])) + data[8:]


@given(st.integers(0, 2**32))
def test_decoding_and_encoding_gives_the_same_bytes(seed):
    model = random_model(np.random.default_rng(seed))
    assert blob.encode(model.contents) == model.blob


def test_every_truncation_is_refused(small):
    for length in range(len(small)):
        with pytest.raises(ModelError, match="cut off" if length >= 4 else "not an edgebayes"):
            Model(small[:length])


def test_every_flipped_bit_is_refused(small):
    for bit in range(8 * len(small)):
        damaged = bytearray(small)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(ModelError):
            Model(bytes(damaged))


def test_a_blob_opens_at_the_start_of_a_larger_flash_slot(small):
    assert Model(small + b"\xff" * 100).blob == small


def test_a_newer_format_is_refused_as_such(small):
    with pytest.raises(ModelError, match="newer"):
        Model(with_checksum(small[:12] + b"\2\0" + small[14:]))


def test_an_unknown_section_is_refused_by_name_unless_it_is_optional(small):
    with pytest.raises(ModelError, match=r"lacks \(ZZZZ\)"):
        Model(blob.assemble([*blob.sections(small), (b"ZZZZ", b"1234")]))
    tolerant = Model(blob.assemble([*blob.sections(small), (b"zzzz", b"1234")]))
    assert tolerant.classify([0, 0, 0]) == Model(small).classify([0, 0, 0])


@pytest.mark.parametrize("tag", [b"HEAD", b"CLAS", b"GRID"])
def test_a_needed_section_cannot_be_absent_doubled_or_short(small, tag):
    sections = blob.sections(small)
    absent = [section for section in sections if section[0] != tag]
    short = [(own, data[:-1] if own == tag else data) for own, data in sections]
    for broken in (absent, [*sections, (tag, dict(sections)[tag])], short):
        with pytest.raises(ModelError, match="malformed"):
            Model(blob.assemble(broken))


def test_one_class_too_many_is_refused():
    count = blob.MAX_COLUMNS + 1
    with pytest.raises(ModelError, match="HEAD"):
        model_of([random_grid(np.random.default_rng(0), 1, count)], [1] * count)


@pytest.mark.parametrize("labels", [[2, 5, 9], [0.5, 1.0], [False, True], ["2", '轴承\n"*/', ""]])
def test_labels_keep_their_value_and_type(labels):
    grid = random_grid(np.random.default_rng(0), 1, len(labels))
    classes = model_of([grid], [1] * len(labels), classes=labels).classes.tolist()
    assert [(type(one), one) for one in classes] == [(type(one), one) for one in labels]


def test_a_failed_save_leaves_the_old_file_and_nothing_else(small, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.ebb"
    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        Model(small).save(path)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]
