# The test program, and the ways to run it. ONLY=NAME picks suites or tests.

TESTS        := $(BUILD)/imgpipe-tests
TEST_SOURCES ?= $(wildcard $(patsubst %,tests/%/*.c,harness $(notdir $(wildcard src/*))))
TEST_OBJECTS := $(call objects,$(TEST_SOURCES) tests/oracle/unified)

# The oracle is compiled as one file, so that OpenCV's headers are parsed once. By this name,
# clang's analyzer knows to look into the included files.
ORACLE         := $(BUILD)/oracle/UnifiedSource.cpp
ORACLE_SOURCES := $(wildcard tests/oracle/*.cpp)
STAMP.oracle    = $(ORACLE_SOURCES)

$(ORACLE): $(BUILD)/flags/oracle
	@mkdir -p $(@D); printf '#include "%s" // NOLINT\n' $(ORACLE_SOURCES) >$@

$(call objects,tests/oracle/unified): $(ORACLE) $(BUILD)/flags/cpp
	$(call step,CXX) $(COMPILE.cpp) $(COMPILE_IO)

# A test takes over calls to NAME by defining __wrap_NAME.
TEST_WRAPS = $(shell grep -ho '__wrap_[A-Za-z0-9_]*' $(TEST_SOURCES) | sort -u | sed 's/__wrap_/-Wl,--wrap=/')
STAMP.tests = $(TEST_OBJECTS) $(CHECK_LIBS)

# With the static libsupc++, other libraries' `new` would go through the tests' failing malloc.
$(TESTS): $(TEST_OBJECTS) $(LIB_OBJECTS) $(LINK_STAMP) $(BUILD)/flags/tests | $(MODULES)
	$(call step,LINK) $(CXX) $(LINK_FLAGS) $(TEST_WRAPS) $(LINK_IO) \
	    $(CHECK_LIBS) -lgif -lexif $(call opencv_libs,$(OPENCV_OPS)) $(filter-out -lsupc++,$(CUDA_LIBS)) $(LIBS)

CHAIN_TESTS   := $(BUILD)/imgpipe-chains
CHAIN_OBJECTS := $(call objects,tests/chains/main.c $(wildcard tests/ops/random_*.c) \
                   $(addprefix tests/harness/,folders.c harness.c harness_pixels.c needs.c))

$(CHAIN_TESTS): $(CHAIN_OBJECTS) $(LIB_OBJECTS) $(LINK_STAMP)
	$(call step,LINK) $(CXX) $(LINK_FLAGS) $(LINK_IO) $(CHECK_LIBS) $(CUDA_LIBS) $(LIBS)

RUN_TESTS = SHARED='$(SHARED)' $(TESTS)
WEIGHT := $(if $(LIGHT),--light)
COMPUTE_SANITIZER ?= compute-sanitizer
GPU_CHECKS := test-gpu-memcheck test-gpu-racecheck

# gcc's guess at the size of a loaded library's thread-local block can crash the check for leaks.
test-sanitize: export ASAN_OPTIONS += intercept_tls_get_addr=0 handle_sigill=1
test-threads: export TSAN_OPTIONS += suppressions='$(CURDIR)/tests/suppressions/thread'

.PHONY: test test-gpu test-sim test-sanitize test-threads test-gpu-sanitize test-programs
.PHONY: $(GPU_CHECKS) test-chains test-chains-cpu test-chains-gpu golden op-reference pictures

test-programs: install-test-packages
	@$(MAKE) $(PARALLEL) all $(TESTS) $(CHAIN_TESTS)

# Where OpenBLAS or the judges of PDF can't be installed, their tests are skipped.
test: test-programs
	-@$(MAKE) install-blas-packages
	-@$(MAKE) install-pdf-packages
	$(RUN_TESTS) $(ONLY)

test-gpu: test-programs
	$(RUN_TESTS) --gpu $(ONLY)

# In turn, since racecheck's slow kernels would hold up each of memcheck's launches.
test-gpu-sanitize:
	@failed=0; for check in $(GPU_CHECKS); do $(MAKE) $$check || failed=1; done; exit $$failed

$(GPU_CHECKS): test-gpu-%: test-programs
	SHARED='$(SHARED)' tests/tools/sanitize_gpu '$(COMPUTE_SANITIZER)' $* $(TESTS) $(ONLY)

CHAINS      ?= 10000
SEED        ?= 0
GPU_SECONDS ?= 60
# Processes take turns on a GPU, so only a few help.
GPU_JOBS    ?= 4

test-chains: test-chains-cpu test-chains-gpu

test-chains-cpu: test-programs
	$(CHAIN_TESTS) cpu $(CHAINS) $(SEED) 0 0

test-chains-gpu: test-programs
	$(CHAIN_TESTS) gpu $(CHAINS) $(SEED) $(GPU_JOBS) $(GPU_SECONDS)

test-sim:
	@$(MAKE) BUILD=$(BUILD)/sim CUDA_SIM=1 test-gpu

# A sanitizer sees only what runs, so kernels that this processor can't run are not built for it.
SANITIZED = CUDA_SIM=1 CFLAGS='-O1 -g1' CXXFLAGS='-Og -g1' KERNEL_OPT='$(SANITIZED_KERNELS)' \
            $(shell grep -q avx512vbmi /proc/cpuinfo || echo WITHOUT_AVX512=1)
# Forced inlining would copy a kernel's checks for each of its formats.
SANITIZED_KERNELS := -O1 -finline-small-functions -Dalways_inline=

# UBSan's messages are megabytes that each process relocates and searches for leaks. Without them,
# undefined behaviour is an illegal instruction, of which ASan prints the stack. The checks that go
# are those that double the code, and of which ASan or a crash shows the harm.
LIGHT_CHECKS := -fsanitize-undefined-trap-on-error -fno-sanitize=object-size,pointer-overflow \
                -fno-sanitize-address-use-after-scope

test-sanitize:
	@$(MAKE) BUILD=$(BUILD)/sanitize SANITIZE=address,undefined $(SANITIZED) \
	    SANITIZE_FLAGS='$(if $(LIGHT),$(LIGHT_CHECKS))' ONLY='$(WEIGHT) $(ONLY)' test

# What runs on several threads: the scheduler, the GPU's lanes, the pool, and shared pipelines.
THREAD_TESTS := api batch cli/ run resume visit diff faults in_memory gpu_folders hist/ \
                histogram/adds matmul/fills engine variants loader tar pdf info

# The sources without the suites that none of these prefixes picks.
sources_for = $(filter-out $(wildcard tests/*/test_*.c),$(TEST_SOURCES)) \
              $(sort $(foreach p,$1,$(wildcard tests/*/test_$(firstword $(subst /, ,$p))*.c)))

# These tests mostly start processes and wait, so optimising would cost more than it saves.
test-threads: override ONLY := $(or $(ONLY),$(THREAD_TESTS))
test-threads:
	@$(MAKE) BUILD=$(BUILD)/threads SANITIZE=thread $(SANITIZED) CFLAGS='-O0 -g1' WITHOUT_AVX512=1 \
	    TEST_SOURCES='$(call sources_for,$(ONLY))' ONLY='$(WEIGHT) $(ONLY)' test

# `make test-NAME` runs pytest on tests/NAME, in an environment that has its requirements.txt.
PYTEST_SUITES := python browser
.PHONY: $(PYTEST_SUITES:%=test-%)

$(BUILD)/venv/%/ready: tests/%/requirements.txt | install-pytest-packages
	$(MAKE_VENV)

$(PYTEST_SUITES:%=test-%): test-%: $(BUILD)/venv/%/ready install-pytest-packages
	@$(MAKE) $(PARALLEL) all
	BUILD='$(BUILD)' SHARED='$(SHARED)' PYTHONPYCACHEPREFIX='$(abspath $(BUILD))/venv/bytecode' \
	    $(<D)/bin/pytest tests/$* $(if $(ONLY),-k '$(ONLY)')

test-browser: install-browser-packages

# Only one apt-get can run at a time.
install-browser-packages: install-pytest-packages

golden: test-programs
	rm -f images/golden/*.png
	RENEW_GOLDEN=1 $(RUN_TESTS) -j1 golden

op-reference: test-programs
	rm -f images/ops/*.png images/ops/before/*.png
	mkdir -p images/ops/before
	RENEW_GOLDEN=1 $(RUN_TESTS) -j1 op_reference

pictures: install-python-packages
	$(PYTHON) tools/draw_pictures.py images/input
