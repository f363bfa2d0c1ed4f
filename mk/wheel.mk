# The manylinux wheel: the one that pip would build, but of conda-forge's codecs, which go inside.

CONDA ?= micromamba
DIST  ?= dist
# auditwheel refuses a symbol that is newer. One such is hypot, so the library calls hypotl.
WHEEL_PLATFORM ?= manylinux_2_34_$(shell uname -m)

WHEEL_BUILD  := $(BUILD)/wheel
WHEEL_CODECS := $(abspath $(WHEEL_BUILD))/codecs
WHEEL_STAGE  := $(WHEEL_BUILD)/stage
WHEEL_PATH   := PATH='$(abspath $(BUILD))/venv/wheel-tools/bin':"$$PATH"

# Linked statically, libarchive leaves behind the formats that need libxml2, and with it ICU.
WHEEL_ARCHIVE := -l:libarchive.a -Wl,--exclude-libs,ALL,--gc-sections -lbz2 -llz4 -llzma -lz -lzstd
WHEEL_STATIC  := libarchive $(if $(filter real,$(CUDA_MODE)),cuda-cudart-static_linux-64)

$(BUILD)/venv/wheel-tools/ready: packaging/wheel/requirements.txt | install-wheel-packages
	$(MAKE_VENV)

$(WHEEL_CODECS)/ready: packaging/wheel/codecs.txt
	@command -v $(CONDA) >/dev/null || \
	    { echo "make wheel needs micromamba, or CONDA=mamba or CONDA=conda." >&2; exit 1; }
	rm -rf $(@D)
	$(CONDA) create --quiet --yes --prefix $(@D) --override-channels -c conda-forge --file $<
	@touch $@

.PHONY: wheel test-wheel

wheel: $(BUILD)/venv/wheel-tools/ready $(WHEEL_CODECS)/ready install-wheel-packages
	$(if $(NVCC)$(filter-out file,$(origin NVCC)),,$(error A wheel has GPU code, but nvcc is not \
	    on PATH. To make one without, add NVCC=))
	rm -rf $(WHEEL_STAGE) $(DIST)/imgpipe-$(VERSION)-*.whl
	MAKEFLAGS= $(WHEEL_PATH) BUILD=$(WHEEL_BUILD) CODECS=$(WHEEL_CODECS) \
	    ARCHIVE_LIBS='$(WHEEL_ARCHIVE)' hatchling build --target wheel --directory $(WHEEL_STAGE)/plain
	$(WHEEL_PATH) wheel unpack --dest $(WHEEL_STAGE) $(WHEEL_STAGE)/plain/*.whl
	$(WHEEL_PATH) python packaging/wheel/bundle.py $(WHEEL_STAGE)/imgpipe-$(VERSION) \
	    $(WHEEL_CODECS) $(WHEEL_STATIC)
	$(WHEEL_PATH) wheel pack --dest-dir $(WHEEL_STAGE) $(WHEEL_STAGE)/imgpipe-$(VERSION)
	$(WHEEL_PATH) auditwheel repair --plat $(WHEEL_PLATFORM) --exclude 'libopencv_*' \
	    --zip-compression-level 9 --wheel-dir $(DIST) $(WHEEL_STAGE)/*.whl

# An environment with nothing but the wheel, NumPy and the libraries that it must get on with.
$(BUILD)/venv/wheel/ready: tests/python/requirements.txt | install-pytest-packages
	$(MAKE_VENV)

test-wheel: wheel $(BUILD)/venv/wheel/ready
	$(BUILD)/venv/wheel/bin/pip install --quiet --disable-pip-version-check --force-reinstall \
	    --no-deps $(DIST)/imgpipe-$(VERSION)-*.whl
	BUILD=$(BUILD)/venv/wheel/bin DIST='$(DIST)' SHARED='$(SHARED)' \
	    $(BUILD)/venv/wheel/bin/pytest tests/wheel tests/python -m 'not checkout'
