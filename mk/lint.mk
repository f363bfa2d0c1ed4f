# Formatting and static analysis. A file is checked again only when it or one of its headers changes.

FORMATTED := $(shell find include src kernels tests bench samples -regextype egrep \
                          -regex '.*\.(c|h|cpp|hpp|cu|cuh)')
HEADERS   := $(filter %.h %.hpp %.cuh,$(FORMATTED))

# The CUDA code is checked against the simulator's headers, so that no toolkit is needed. The GPU
# benchmark needs the real ones.
GPU_BENCH  := $(patsubst %,bench/%.cpp,gpu gpu_numbers gpu_ops codec npp nvjpeg)
UNTIDIED   := $(HEADERS) $(ORACLE_SOURCES) $(if $(filter real,$(CUDA_MODE)),,$(GPU_BENCH))
TIDIED     := $(ORACLE) $(filter-out $(UNTIDIED),$(FORMATTED))
TIDY_FLAGS  = $(INCLUDES) $(CODEC_CFLAGS) $(WARNINGS) -D_GNU_SOURCE $(TIDY_CUDA) $(TIDY_FLAGS$(suffix $<))
TIDY_CUDA   = $(if $(filter $(GPU_BENCH),$<),$(CUDA_CPPFLAGS) $(PEER_FLAGS),$(SIM_CPPFLAGS))
# Every check walks all the system's headers. Delayed parsing spares it the templates that nothing uses.
TIDY_FLAGS.c   = -std=c11 $(CHECK_CFLAGS)
TIDY_FLAGS.cpp = -std=c++17 -fdelayed-template-parsing $(OPENCV_CFLAGS)
TIDY_FLAGS.cu  = -std=c++17 -fdelayed-template-parsing -x c++ -Wno-unknown-pragmas
# The analyzer would spend a minute on a kernel's unrolled loops, so it gets a budget of steps.
TIDY_BUDGET = -Xclang -analyzer-config -Xclang max-nodes=$(if $(filter src/%,$<),20000,4000)
# clang-tidy drops -MMD, but not what is passed to the preprocessor.
TIDY = clang-tidy --quiet --config-file=.clang-tidy $< -- -fno-caret-diagnostics $(TIDY_FLAGS) $(TIDY_BUDGET) \
       -Wp,-dependency-file,$(@:.ok=.d),-MT,$@,-MP

-include $(TIDIED:%=$(BUILD)/lint/%.d)

$(BUILD)/lint/%.ok: % .clang-tidy
	$(call step,TIDY) $(TIDY) && touch $@

# Kernels are the same code for each instruction set. One file brings in each set's header.
TIDY_ISAS = $(if $(filter kernels/cpu/rows.c,$<),$(ISAS),$(or $(filter avx2,$(ISAS)),portable))

# With __SCE__, clang's immintrin.h leaves out the instruction sets that are switched off.
$(BUILD)/lint/kernels/%.c.ok: kernels/%.c .clang-tidy
	$(call step,TIDY) $(foreach isa,$(TIDY_ISAS),$(TIDY) -D__SCE__ -DISA=$(isa) $(FLAGS.$(isa)) &&) touch $@

# Debian has no ruff.
VENV := $(BUILD)/lint/venv
$(VENV)/ready: tools/lint-requirements.txt
	$(MAKE_VENV)

.PHONY: lint lint-format lint-layers lint-tidy lint-python lint-shell format

lint: install-lint-packages
	@$(MAKE) $(PARALLEL) --keep-going lint-format lint-layers lint-python lint-shell lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

lint-layers:
	@tests/tools/check_layers
	@python3 tools/check_layers.py

lint-tidy: $(TIDIED:%=$(BUILD)/lint/%.ok)

lint-python: $(VENV)/ready
	$(VENV)/bin/ruff check --no-cache
	$(VENV)/bin/ruff format --no-cache --check
	$(VENV)/bin/mypy --cache-dir $(BUILD)/lint/mypy

lint-shell:
	shellcheck tests/tools/check_layers tests/tools/sanitize_gpu .ci/run tools/packages tests/fuzz/*_seeds tests/interface/describe tests/slurm/* \
	    $(addprefix tests/install/,run completion.bash) \
	    $(addprefix packaging/,install deb manual completion.bash imgpipe.sbatch)

format: $(VENV)/ready
	@clang-format -i $(FORMATTED)
	$(VENV)/bin/ruff format --no-cache
