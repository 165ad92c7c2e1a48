"""What `sdk` writes, built outside the checkout with nothing else."""

import json
import re
import subprocess

import numpy as np
import pytest
import soundfile

import edgebayes
from edgebayes.embedding import sdk
from edgebayes.embedding.amalgamation import amalgamate
from edgebayes.emulation import emulate
from edgebayes.flashing import flash
from edgebayes.vibration.bearing_model import bearing
from edgebayes_runtime import InputError, Model, ModelError
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.emulator import emulate as run_image
from edgebayes_runtime.device.targets import TARGETS
from support import ROOT, assert_refused, band_model, cli, model_of, random_grid, random_model

STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror"
LEVELS = ["", "-Os", "-O3"]
CLANG_TARGETS = {"aarch64-linux-gnu-": "aarch64-linux-gnu", "arm-none-eabi-": "arm-none-eabi"}


def shell(command, folder, **options):
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def manual_block(language, containing):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/sdk.md").read_text(), re.DOTALL)
    return next(block for block in blocks if containing in block)


@pytest.fixture(scope="module")
def project(tmp_path_factory, simulated_model):
    folder = tmp_path_factory.mktemp("project")
    assert cli("sdk", "-o", folder / "sdk", "--model", simulated_model).returncode == 0
    return folder


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """With no model of the user's, so that the self-test brings its own."""
    folder = tmp_path_factory.mktemp("bare")
    sdk(folder)
    return folder


@pytest.mark.parametrize(("compiler", "source"), [("gcc", "main.c"), ("g++ -xc++", "main.cpp")])
def test_the_manuals_ten_lines_classify(compiler, source, project, simulated, simulated_model):
    program = manual_block("c", "int main")
    assert len(program.splitlines()) <= 10
    (project / source).write_text(program)
    shell(f"{compiler} -Isdk {source} sdk/*.c -o classify", project)
    samples = soundfile.read(min(simulated.glob("inner_race/*.wav")), dtype="float32")[0]
    printed = shell("./classify", project, input=samples.tobytes())
    assert printed.split() == list(Model.load(simulated_model).predict(samples))


def test_a_cpp_project_uses_the_cmake_targets(project, simulated_model):
    (project / "app.cpp").write_text((project / "sdk/examples/classify.c").read_text())
    lines = [
        "cmake_minimum_required(VERSION 3.13)",
        "project(app CXX)",
        "add_executable(app app.cpp)",
    ]
    lines += [manual_block("cmake", "add_subdirectory")]
    lines += ["target_link_libraries(app PRIVATE edgebayes_protocol)"]
    (project / "CMakeLists.txt").write_text("\n".join(lines))
    shell("cmake -B build . && cmake --build build", project)
    samples = np.random.default_rng(0).normal(size=1024).astype(np.float32)
    label = Model.load(simulated_model).predict(samples)[0]
    assert shell("build/app", project, input=samples.tobytes()).split()[0] == label


@pytest.mark.parametrize(
    "compiler", ["gcc -std=c99", "clang -std=c99", "g++ -xc++", "clang++ -xc++"]
)
def test_every_file_is_clean_c_and_cpp(compiler, project):
    shell(f"{compiler} {STRICT} -fsyntax-only -I. *.c examples/*.c", project / "sdk")


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_self_test_passes_on_the_host(compiler, level, bare):
    sources = "examples/self_test.c edgebayes.c edgebayes_self_test.c"
    assert shell(f"{compiler} {level} -I. {sources} -o test && ./test", bare) == "passed\n"


ON_A_BOARD = """\
#include "board.h"
#include "edgebayes_self_test.h"
static char memory[EB_SELF_TEST_BYTES];
void report_fault(uint32_t cause, uint32_t address) { board_write((const uint8_t *)"f", 1); }
int main(void) {
    board_write((const uint8_t *)(eb_self_test(memory, sizeof memory) ? "n" : "y"), 1);
}
"""
# What every C library has. Compilers may call these even in freestanding code.
C_LIBRARY = """\
#include <stddef.h>
void *memcpy(void *to, const void *from, size_t size) {
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}
void *memset(void *to, int value, size_t size) {
    while (size--) ((volatile char *)to)[size] = (char)value;
    return to;
}
void __aeabi_memclr4(void *to, size_t size) { memset(to, 0, size); }
void __aeabi_memcpy4(void *to, const void *from, size_t size) { memcpy(to, from, size); }
"""


@pytest.fixture(scope="module")
def board_objects(bare, tmp_path_factory):
    built = {}

    def of(target):
        if target not in built:
            folder = tmp_path_factory.mktemp(target.name)
            (folder / "main.c").write_text(ON_A_BOARD + C_LIBRARY)
            sources = [folder / "main.c", *firmware.board_sources(target)]
            flags = [f"-I{bare}", f"-I{ROOT}/firmware_examples/app"]
            built[target] = firmware.compile_objects(target, sources, folder, flags)
        return built[target]

    return of


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name", ["cortex-a53", "cortex-m4", "cortex-m0"])
def test_the_self_test_passes_on_arm(name, compiler, level, bare, board_objects, tmp_path):
    target = TARGETS[name]
    core = " ".join(flag for flag in target.flags.split() if flag.startswith("-m"))
    command = f"{target.toolchain}gcc"
    if compiler == "clang":  # it has no C library for these, and by default other enums
        enums = "-fshort-enums" * name.startswith("cortex-m")
        command = f"clang --target={CLANG_TARGETS[target.toolchain]} -ffreestanding {enums}"
    shell(f"{command} {core} {level} -c {bare}/edgebayes.c {bare}/edgebayes_self_test.c", tmp_path)
    objects = [*board_objects(target), *tmp_path.glob("*.o"), "-Wl,--defsym=STACK_BYTES=0x2000"]
    firmware.link(target, objects, tmp_path / "test.elf")
    with run_image(target, tmp_path / "test.elf") as guest:
        assert guest.read(20) == b"y"


def test_the_self_test_passes_for_any_model_and_sees_one_changed_bit(project, tmp_path):
    shell("gcc -c sdk/edgebayes.c -o runtime.o", project)
    build = f"gcc -I. examples/self_test.c edgebayes_self_test.c model.c {project}/runtime.o"
    random = np.random.default_rng(0)
    models = [band_model(Bands(200, 64, 3, ((0, 2, 9),))), *(random_model(random) for _ in "abc")]
    models += [bearing(rate=4000, bearing="6205").model]
    table = np.c_[random.normal(size=300), random.integers(0, 3, 300)]
    models += [edgebayes.NaiveBayes().fit(table, table.sum(axis=1) > 1).model_]
    for model in models:
        sdk(tmp_path, model)
        assert shell(f"{build} && ./a.out", tmp_path) == "passed\n"
    sdk(tmp_path, models[0])
    source = tmp_path / "edgebayes_self_test.c"
    source.write_text(source.read_text().replace("1.0f / 8192", "1.0000001f / 8192"))
    assert shell(f"{build} && ! ./a.out", tmp_path).startswith("FAILED")


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
@pytest.mark.parametrize("compiler", ["gcc", "clang", "arm-none-eabi-gcc"])
def test_fast_math_is_refused(compiler, flag, bare):
    assert "-fno-fast-math" in shell(f"! {compiler} {flag} -E edgebayes.c 2>&1 >/dev/null", bare)


def test_files_that_share_private_names_can_be_joined(tmp_path):
    (header := tmp_path / "edgebayes.h").write_text("typedef struct { int pick; } pair;\n")
    for name, value in [("one", 1), ("two", 2)]:
        (tmp_path / f"{name}.c").write_text(
            f'#include "edgebayes.h"\n#define VALUE {value}\n'
            "enum { NONE, /* a, b */ OWN = VALUE };\n"
            "static int pick(pair *both) { return both->pick * OWN; }\n"
            f"int {name}(void) {{ pair both = {{10}}; return pick(&both); }}\n"
        )
    joined = amalgamate(tmp_path, header, sorted(tmp_path.glob("*.c")))[1]
    (tmp_path / "all.c").write_text(joined + "int main(void) { return one() + two() != 30; }\n")
    shell("gcc -Werror all.c && ./a.out", tmp_path)


def test_the_self_test_fails_once_multiply_and_add_are_fused(bare, board_objects, tmp_path):
    target = TARGETS["cortex-a53"]
    source = (bare / "edgebayes.c").read_text()
    (tmp_path / "fused.c").write_text(source.replace("fp-contract=off", "fp-contract=fast"))
    sources = [tmp_path / "fused.c", bare / "edgebayes_self_test.c"]
    objects = firmware.compile_objects(target, sources, tmp_path, [f"-I{bare}"])
    firmware.link(target, [*board_objects(target), *objects], tmp_path / "test.elf")
    with run_image(target, tmp_path / "test.elf") as guest:
        assert guest.read(20) == b"n"


PRINTS_NAMES = """\
#include "pump.h"
#include <stdio.h>
typedef char check[PUMP_CLASS_A_B_2 == 2 && PUMP_FEATURE_A_B_2 == 2 ? 1 : -1];
int main(void) {
    eb_model model;
    eb_model_open(&model, pump_blob, sizeof pump_blob);
    for (int32_t i = 0; i < PUMP_CLASS_COUNT; i++) {
        printf("%s|%s|", eb_class_name(&model, i), eb_feature_name(&model, i));
    }
    return 0;
}
"""


def test_names_stay_text(tmp_path):
    names = ["*/ #error", "a b", "a-b", "count", "轴承", "??/", "2", "line\nbreak\\", "???/\n"]
    names += ['"=1+1', "/* @name ${x}", "\r#error", "\u202e"]
    grid = random_grid(np.random.default_rng(0), len(names), len(names))
    model = model_of([grid], [1] * len(names), classes=names, feature_names=names)
    sdk(tmp_path, model, name="pump")
    (tmp_path / "check.c").write_text(PRINTS_NAMES)
    shell(f"gcc -std=c99 {STRICT} -fsyntax-only -I. check.c pump.c examples/*.c", tmp_path)
    printed = shell("gcc -std=c99 check.c pump.c edgebayes.c && ./a.out", tmp_path)
    assert printed == "".join(f"{name}|{name}|" for name in names)
    assert json.loads((tmp_path / "library.json").read_text())["name"] == "edgebayes"


def test_the_users_files_are_never_replaced(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("mine")
    assert_refused(cli("sdk", "-o", tmp_path), "CMakeLists.txt", "another folder")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    for name in ("eb", "edgebayes_store", "stdio", "../x", "2x"):
        with pytest.raises(InputError, match="--name"):
            sdk(tmp_path / "new", name=name)


@pytest.mark.parametrize("target", ["cortex-a53", "cortex-m0"])
def test_the_image_starts_with_its_model_and_takes_another(target, simulated_model, tmp_path):
    written = sdk(tmp_path, simulated_model, target)
    assert (tmp_path / f"firmware/{target}.hex").read_text().startswith(":")
    other = random_model(np.random.default_rng(0))
    with emulate(target, image=written.image) as board:
        assert board.identity.running.is_model(Model.load(simulated_model))
        assert not board.identity.is_emulated
        assert flash(other, board.port).device.running.is_model(other)
        assert edgebayes.rollback(board.port).running == board.identity.running


def test_no_image_is_written_for_a_model_that_does_not_fit(tmp_path):
    with pytest.raises(ModelError, match="bytes of RAM"):
        sdk(tmp_path / "new", band_model(Bands(1000, 4096, 1, ((0, 8, 4),))), "cortex-m0")
    assert not (tmp_path / "new").exists()


def test_the_firmware_builds_from_the_folder_as_the_manual_says(tmp_path):
    sdk(tmp_path, target="cortex-m0")
    manual = (ROOT / "docs/porting.md").read_text()
    (tmp_path / "firmware/sensors/trust.c").write_text("int model_is_trusted(void) { return 0; }\n")
    command = re.search(r"```sh\n(arm-none-eabi-gcc.*?)\n```", manual, re.DOTALL)[1]
    shell(f"{command} firmware/sensors/trust.c -lgcc", tmp_path)
    with (
        emulate("cortex-m0", image=tmp_path / "mine.elf") as board,
        pytest.raises(ModelError, match="--signature"),
    ):
        flash(random_model(np.random.default_rng(0)), board.port)
