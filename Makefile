# Needs only Python 3.11+ and make. uv is used where it is present, because it is faster.
PYTHON ?= python3
UV ?= $(shell command -v uv 2>/dev/null)
BIN := .venv/bin
# uv compiles nothing, so without a bytecode cache each process that a test starts would take seconds longer.
unexport PYTHONDONTWRITEBYTECODE

# `install`, never `sync`: whatever else you put into .venv stays there.
ifeq ($(UV),)
CREATE = $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")' && $(PYTHON) -m venv .venv
# An environment made by uv has no pip.
INSTALL = { $(BIN)/python -m pip --version || $(BIN)/python -m ensurepip; } >/dev/null && $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCKER = $(BIN)/uv
else
CREATE = "$(UV)" venv --quiet --allow-existing $(if $(filter file,$(origin PYTHON)),,--python "$(PYTHON)") .venv
INSTALL = "$(UV)" pip install --quiet --python $(BIN)/python
LOCKER = "$(UV)"
endif
COMPILE = $(LOCKER) pip compile pyproject.toml --quiet --universal --python-version 3.11 --generate-hashes --custom-compile-command "make lock"

.PHONY: help install serve demo test lint lock

help:
	@echo "make serve    install, then serve on 127.0.0.1     (flags: ARGS='--port 9000')"
	@echo "make demo     serve example traffic, kept apart    (flags: ARGS='--port 9000')"
	@echo "make test     install, then run the tests          (some: ARGS=tests/prompts)"
	@echo "make lint     ruff, mypy and import-linter"
	@echo "make install  only install, into .venv"
	@echo "make lock     pin pyproject.toml's dependencies    (newer: ARGS=--upgrade)"

install: .venv/.installed

serve: .venv/.installed
	@exec $(BIN)/gate serve $(ARGS)

demo: .venv/.installed
	@exec $(BIN)/python -m demo $(ARGS)

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(if $(UV),,$(BIN)/uv)
	$(COMPILE) --output-file requirements.txt $(ARGS)
	$(COMPILE) --extra dev --constraints requirements.txt --output-file requirements-dev.txt $(ARGS)

.venv/pyvenv.cfg:
	@$(CREATE) || { rm -f $@; exit 1; }

.venv/.installed: requirements.txt pyproject.toml | .venv/pyvenv.cfg
	@echo "Installing into .venv" >&2
	@$(INSTALL) --require-hashes -r requirements.txt
	@$(INSTALL) --no-deps --editable .
	@touch $@

.venv/.installed-dev: requirements-dev.txt .venv/.installed
	@echo "Installing the development tools into .venv" >&2
	@$(INSTALL) --require-hashes -r requirements-dev.txt
	@touch $@

$(BIN)/uv: | .venv/pyvenv.cfg
	@$(INSTALL) uv
