# imgpipe beside its peers.

PARTS  ?= cpu gpu folders startup memory scale huge
PHOTOS ?= $(SHARED)/data/photos
BENCH  := $(BUILD)/imgpipe-bench

PROGRAM_PARTS := $(filter cpu gpu,$(PARTS))
SCRIPT_PARTS  := $(filter-out cpu gpu,$(PARTS))

BENCH_SOURCES := $(wildcard bench/*.cpp)
ifeq ($(CUDA_MODE),real)
# NPP is looked for in the toolkit, unless NPP names a folder with its include/ and lib/.
NPP_PATHS   := $(if $(NPP),$(NPP)/lib,$(CUDA_PATHS:-L%=%))
NPP_MODULES := nppicc nppist nppitc nppc
NPP_FILES   := $(foreach m,$(NPP_MODULES),$(firstword $(wildcard $(NPP_PATHS:=/lib$m.so*))))
NPP_FLAGS   := $(if $(strip $(NPP_FILES)),-DHAVE_NPP $(NPP:%=-isystem %/include))
NPP_LIBS    := $(NPP_FILES) $(foreach folder,$(sort $(dir $(NPP_FILES))),$(call rpath,$(folder)))
else
BENCH_SOURCES := $(filter-out bench/gpu.cpp bench/npp.cpp,$(BENCH_SOURCES))
endif

STAMP.npp = $(NPP_FLAGS) $(NPP_LIBS)
$(call objects,bench/npp.cpp): private CXX_FLAGS += $(NPP_FLAGS)
$(call objects,bench/npp.cpp): $(BUILD)/flags/npp

$(BENCH): $(call objects,$(BENCH_SOURCES)) $(LIB_OBJECTS) $(LINK_STAMP)
	$(call step,LINK) $(CXX) $(LINK_FLAGS) $(LINK_IO) $(call opencv_libs,imgcodecs imgproc) \
	    $(NPP_LIBS) $(CUDA_LIBS) $(LIBS)

$(BUILD)/jpeg-decode: $(call objects,bench/decode.c) $(LINK_STAMP)
	$(call step,LINK) $(CC) $(LINK_FLAGS) $(LINK_IO) -ljpeg -pthread $(LDLIBS)

# Debian has no pyvips.
PYVIPS := $(BUILD)/pyvips
$(PYVIPS)/ready: bench/requirements.txt | install-peers-packages
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --retries 0 --upgrade \
	    --target $(PYVIPS) -r $<
	@touch $@

.PHONY: bench bench-program

bench-program: $(if $(PROGRAM_PARTS),$(BENCH)) $(COMMAND) $(BUILD)/jpeg-decode

# Other goals go first, so that nothing runs beside the measurements. A peer that can't be installed
# is left out.
bench: | $(filter test%,$(MAKECMDGOALS))
	@$(MAKE) install-$(if $(SCRIPT_PARTS),python,test)-packages
	$(if $(SCRIPT_PARTS),-@$(MAKE) $(PYVIPS)/ready)
	@$(MAKE) $(PARALLEL) bench-program
	$(if $(PROGRAM_PARTS),@$(BENCH) $(PHOTOS) $(PROGRAM_PARTS))
	$(if $(SCRIPT_PARTS),@PYTHONPATH="$(PYVIPS)$${PYTHONPATH:+:$$PYTHONPATH}" \
	    $(PYTHON) -B bench/folders.py $(BUILD) $(PHOTOS) $(SCRIPT_PARTS) $(FOLDERS))
