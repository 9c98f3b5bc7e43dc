CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool) 2>/dev/null)))
RUN := tools/in-env
NO_CONDA := AirForm's environment needs micromamba, mamba or conda on PATH. \
	To get micromamba, see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html

.PHONY: env demo test test-3.40 lint zip bench accuracy

env: .conda/.built

.conda/.built: environment.yml
.conda-3.40/.built: build/environment-3.40.yml
.conda/.built .conda-3.40/.built:
	$(if $(CONDA),,$(error $(NO_CONDA)))
	rm -rf $(@D)
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/$(@D)" --file $^
	touch $@

build/environment-3.40.yml: environment.yml
	mkdir -p $(@D)
	sed -e 's/python =3.12/python =3.11/' -e 's/qgis =3.44/qgis =3.40/' -e 's/sqlite >=3.51/sqlite >=3.45/' $< > $@

demo: env
	$(RUN) python -m tools.demo

test: env
	$(RUN) python -m pytest

test-3.40: .conda-3.40/.built
	AIRFORM_ENV=.conda-3.40 $(RUN) python -m pytest

# mypy sees errors across packages only when the checkout has an importable name.
lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	folder=$$(mktemp -d) && ln -s "$(CURDIR)" $$folder/airform && cd $$folder && \
	"$(CURDIR)/$(RUN)" mypy --config-file airform/pyproject.toml --cache-dir airform/.mypy_cache -p airform; \
	status=$$?; rm -r $$folder; exit $$status

zip: env
	$(RUN) python -m tools.package

bench: env
	$(RUN) python -m benchmarks $(ONLY)

accuracy: env
	$(RUN) python -m benchmarks.plans
	$(RUN) python -m benchmarks.monitors
	$(RUN) python -m benchmarks.series accuracy archives
