# Every target sets up what it needs, in the virtual environment $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
INSTALL := $(BIN)/python -m pip install --quiet
CYTHON := $(shell find pytree -name '*.pyx' -o -name '*.pxd')

.PHONY: demo test lint bench fuzz sanitize build dist clean

demo: build
	$(BIN)/python examples/demo.py

test: build $(VENV)/extra-test
	$(BIN)/python -m pytest $(ARGS)

lint: build $(VENV)/extra-test $(VENV)/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(CYTHON)
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --concise --mypy-config-file pyproject.toml --allowlist .ci/stubtest-allowlist \
		--ignore-unused-allowlist $(subst /,.,$(basename $(shell find pytree -name '*.pyi')))

bench: build $(VENV)/extra-bench
	$(BIN)/python -m benchmarks $(ARGS)

fuzz: build $(VENV)/group-fuzz
	$(BIN)/python fuzz/formula.py -max_total_time=60 $(ARGS)
	$(BIN)/python fuzz/load.py -max_total_time=60 $(ARGS)

# The tests under AddressSanitizer, UBSan and Cython's bounds checks, in a copy of the tree. It needs GCC on Linux.
sanitize: $(VENV)/extra-test
	mkdir -p build/sanitize
	git ls-files --cached --others --exclude-standard | tar -cf - -T - | tar -xf - -C build/sanitize
	cd build/sanitize && CC=gcc PYTREE_SANITIZE=1 PYTREE_BOUNDSCHECK=1 python setup.py --quiet build_ext --inplace
	cd build/sanitize && PYTHONPATH=$$PWD PYTHONMALLOC=malloc \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libubsan.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
		python -m pytest --capture=sys $(ARGS)

build: $(VENV)/built

dist: $(VENV)/created
	$(INSTALL) build
	$(BIN)/python -m build

clean:
	rm -rf $(VENV) build dist *.egg-info
	find pytree \( -name '*.so' -o -name '*.c' \) -delete

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=26.3'
	touch $@

# Installing compiles everything, so it counts as a build.
$(VENV)/installed: pyproject.toml $(VENV)/created
	@echo "Installing pytree and compiling its kernels, which takes a minute or two."
	$(INSTALL) --group build --editable .
	touch $@ $(VENV)/built

$(VENV)/built: $(CYTHON) setup.py | $(VENV)/installed
	@[ -f $@ ] && [ -z "$$(find $^ -newer $@)" ] || $(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

$(VENV)/extra-%: $(VENV)/installed
	$(INSTALL) --only-deps '.[$*]'
	touch $@

$(VENV)/group-%: $(VENV)/installed
	$(INSTALL) --group $*
	touch $@
