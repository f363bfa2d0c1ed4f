# imgpipe beside its peers.

PARTS  ?= cpu gpu folders
PHOTOS ?= $(SHARED)/data/photos
BENCH  := $(BUILD)/imgpipe-bench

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

.PHONY: bench bench-program

bench-program: $(BENCH) $(COMMAND)

# Other goals go first, so that nothing runs beside the measurements.
bench: | $(filter test%,$(MAKECMDGOALS))
	@$(MAKE) install-$(if $(filter folders,$(PARTS)),python,test)-packages
	@$(MAKE) $(PARALLEL) bench-program
	$(if $(filter-out folders,$(PARTS)),@$(BENCH) $(PHOTOS) $(filter-out folders,$(PARTS)))
	$(if $(filter folders,$(PARTS)),@$(PYTHON) bench/folders.py $(COMMAND) $(PHOTOS) $(FOLDERS))
