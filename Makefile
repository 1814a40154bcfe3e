# Every target sets up what it needs in .venv, given only a Python that setup.cfg lists.
# `demo` and `sick` take the newest packages that suit the machine. The others take those of constraints.txt.
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
PY := .venv/$(BIN)/python
TREELSTM := $(PY) -m treelstm
PEERS := .venv/peers
RELEASED := .venv/released
RELEASED_COMMIT := 8f7272b
EXTRAS := dev,cluster,code,transformers,tsne
PIPELINE := en_core_web_lg
CONDA = $(shell command -v micromamba || command -v mamba || command -v conda)

.PHONY: demo sick test mutation lint bench setup pipeline
.NOTPARALLEL:

demo: .venv/installed
	$(TREELSTM) prepare demo
	$(TREELSTM) sweep --dropout --seeds 3
	$(TREELSTM) report

sick: pipeline
	$(TREELSTM) prepare sick
	$(TREELSTM) sweep --dropout
	$(TREELSTM) report

test: .venv/developing
	$(PY) -m pytest -n 2 --dist worksteal

# Switches off each setting in a copy of the source, and expects a test to fail.
mutation: .venv/developing
	$(PY) tests/mutation.py $(ARGS)

# mypy and the import check cannot see through an editable install. A real one also shows a missing package.
lint: .venv/developing
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	rm -rf build/lib build/typed
	$(PY) -m pip install --quiet --no-deps --target build/typed .
	MYPYPATH=build/typed $(PY) -m mypy -p treelstm
	PYTHONPATH=build/typed .venv/$(BIN)/lint-imports --no-cache

# These two variables would hold OpenBLAS to an older, slower kernel than the one that users get.
bench: setup $(PEERS)/installed $(RELEASED)/installed
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(PY) -m benchmarks \
	  --peer-python $(PEERS)/$(BIN)/python --released $(RELEASED) $(ARGS)

setup: .venv/developing pipeline

# spaCy downloads from GitHub. Where that is out of reach, conda-forge has the same files.
pipeline: .venv/installed
	@$(PY) -c "import importlib.metadata as m; m.version('$(PIPELINE)')" 2>/dev/null \
	|| $(PY) -m spacy download $(PIPELINE) 2>.venv/pipeline.log \
	|| { test -n "$(CONDA)" && rm -rf .venv/conda \
	  && "$(CONDA)" create -y -q -p "$(CURDIR)/.venv/conda" -c conda-forge --no-deps spacy-model-$(PIPELINE) \
	  && find .venv/conda -maxdepth 4 -type d -name '$(PIPELINE)*' -prune -exec mv {} \
	    "$$($(PY) -c "import sysconfig; print(sysconfig.get_path('purelib'))")" \; ; } \
	|| { echo "Could not fetch $(PIPELINE); see .venv/pipeline.log. With conda on the PATH, make tries conda-forge too."; exit 1; }

# A .venv whose first install failed is made anew, since the retry may name another Python.
define install
@test ! -e .venv/unfinished || rm -rf .venv
@test -d .venv || { $(PYTHON) .ci/check_python.py && mkdir .venv && touch .venv/unfinished && $(PYTHON) -m venv .venv; }
$(PY) -m pip install --quiet --prefer-binary $(1)
@rm -f .venv/unfinished
endef

.venv/installed: setup.cfg
	$(call install,-e .)
	touch $@

.venv/developing: setup.cfg constraints.txt
	$(call install,-c constraints.txt -e ".[$(EXTRAS)]")
	touch $@ .venv/installed

$(PEERS)/installed: benchmarks/peers/requirements.txt | .venv/developing
	$(PYTHON) -m venv --clear $(PEERS)
	$(PEERS)/$(BIN)/python -m pip install --quiet -r $<
	touch $@

# Release 0.2.0, which runs on the packages of .venv.
$(RELEASED)/installed: | .venv/developing
	rm -rf $(RELEASED)
	git archive --output $(RELEASED).tar $(RELEASED_COMMIT)
	$(PY) -m pip install --quiet --no-deps --target $(RELEASED) $(RELEASED).tar
	touch $@
