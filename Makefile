PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := PYTHONWARNINGS=ignore $(BIN)/pip install --quiet
EDGEBAYES := $(BIN)/edgebayes

BUILD_PACKAGES := gcc libc6-dev python3-dev python3-venv
DEVICE_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-arm-none-eabi qemu-system-arm qemu-user
CHECK_PACKAGES := clang clang-format clang-tidy cmake g++ git libclang-rt-dev libnewlib-arm-none-eabi
BROWSER_PACKAGES := chromium fonts-noto-cjk

C_FILES := $(shell find runtime_c bindings firmware_examples tests -name '*.[ch]')
EXTENSION_SOURCES := $(filter runtime_c/% bindings/%,$(C_FILES)) bindings/build_extension.py

.PHONY: demo install test test-long lint format bench accuracy clean

# Trains on simulated recordings, or on your own with DATA=folder, and proves the model on an A53.
demo: install
	@mkdir -p build/demo
ifdef DATA
	$(EDGEBAYES) train "$(DATA)" -o build/demo/model.ebb
	@echo "These are the training recordings again: trust the held-out figure above."
	$(EDGEBAYES) evaluate build/demo/model.ebb "$(DATA)"
	$(EDGEBAYES) validate build/demo/model.ebb "$(DATA)" --target cortex-a53
	$(EDGEBAYES) report build/demo/model.ebb "$(DATA)" -o build/demo/report.html
else
	$(EDGEBAYES) simulate -o build/demo/training
	$(EDGEBAYES) simulate -o build/demo/unseen --seed 1
	$(EDGEBAYES) train build/demo/training -o build/demo/model.ebb
	$(EDGEBAYES) evaluate build/demo/model.ebb build/demo/unseen
	$(EDGEBAYES) validate build/demo/model.ebb build/demo/unseen --target cortex-a53
	@echo "Now a model from the bearing's name alone, which has seen no recording."
	$(EDGEBAYES) bearing --bearing 6205 --rate 12000 -o build/demo/bearing.ebb
	$(EDGEBAYES) evaluate build/demo/bearing.ebb build/demo/unseen
	$(EDGEBAYES) explain build/demo/bearing.ebb build/demo/unseen/outer_race --rpm 1800 --limit 1 --top 1
	$(EDGEBAYES) validate build/demo/bearing.ebb build/demo/unseen --target cortex-a53 --limit 20
	$(EDGEBAYES) report build/demo/model.ebb build/demo/unseen --bearing 6205 -o build/demo/report.html
endif
	@echo "Open the report in a browser: $(CURDIR)/build/demo/report.html"

install: .venv/built
	@tools/apt-install $(DEVICE_PACKAGES)

.venv/ready: pyproject.toml
	@tools/apt-install $(BUILD_PACKAGES)
	@echo "Installing edgebayes and its Python dependencies into .venv"
	@$(PYTHON) -m venv .venv
	@$(PIP_INSTALL) --editable '.[dask,dev,formats]'
	@touch $@

.venv/built: .venv/ready setup.py $(EXTENSION_SOURCES)
	@$(PIP_INSTALL) --no-deps --no-build-isolation --editable .
	@touch $@

test: lint
	@tools/apt-install $(BROWSER_PACKAGES)
	$(BIN)/pytest -n auto --dist loadfile

test-long: install
	@tools/apt-install $(CHECK_PACKAGES) llvm mosquitto mosquitto-clients systemd
	$(BIN)/pytest -n auto -m long

lint: install
	@tools/apt-install $(CHECK_PACKAGES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@clang-format --dry-run --Werror $(C_FILES)
	$(BIN)/python tools/tidy.py

format: install
	$(BIN)/ruff check --quiet --fix-only .
	$(BIN)/ruff format --quiet .
	@clang-format -i $(C_FILES)

SPEED := device_speed order_speed device_counting call_costs host_speed text_speed command_speed \
	reading_speed drift_speed large_data
ACCURACY := vibration_tables table_accuracy text_accuracy machine_alarms femto_alarms report_cost \
	drift_splits

# Both write docs/figures.md. Each part runs alone, so that its peak of memory is its own.
bench: install
	@tools/apt-install libnewlib-arm-none-eabi llvm
	@echo "Installing the peers into .venv and build/peers"
	@$(PIP_INSTALL) --no-build-isolation --editable '.[bench]'
	set -e; for part in $(SPEED); do $(BIN)/python tests/benchmarks/page.py $$part; done

# DATA=folder holds the public data sets that the page names.
accuracy: install
	set -e; for part in $(ACCURACY); do $(BIN)/python tests/benchmarks/page.py $$part --data "$(DATA)"; done

clean:
	rm -rf build dist .venv *.egg-info bindings/edgebayes_runtime/*.so
