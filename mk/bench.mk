# imgpipe beside its peers. CASES picks rows of the cpu and gpu parts by how their names begin.

PARTS  ?= cpu gpu codec folders startup memory gpu-memory scale huge diff web python loader scans
PHOTOS ?= $(SHARED)/data/photos
BENCH  := $(BUILD)/imgpipe-bench

PROGRAM_PARTS := $(filter cpu gpu codec,$(PARTS))
SCRIPT_PARTS  := $(filter-out cpu gpu codec web python loader scans,$(PARTS))
VIPS_PARTS    := $(SCRIPT_PARTS) $(filter web,$(PARTS))
PYTHON_PART   := $(filter python loader scans,$(PARTS))

BENCH_SOURCES := $(wildcard bench/*.cpp)
ifeq ($(CUDA_MODE),real)
# NVIDIA's peers are looked for in the toolkit, and in the include/ and lib/ of the folder NVIDIA_LIBS.
PEER_PATHS := $(NVIDIA_LIBS:=/lib) $(CUDA_PATHS:-L%=%)
peer_files  = $(strip $(foreach m,$1,$(firstword $(wildcard $(PEER_PATHS:=/lib$m.so*)))))
NPP_FILES    := $(call peer_files,nppial nppicc nppidei nppif nppig nppim nppist nppitc nppc)
NVJPEG_FILES := $(call peer_files,nvjpeg)
CUBLAS_FILES := $(call peer_files,cublas)
PEER_FILES := $(NPP_FILES) $(NVJPEG_FILES) $(CUBLAS_FILES)
PEER_FLAGS := $(if $(NPP_FILES),-DHAVE_NPP) $(if $(NVJPEG_FILES),-DHAVE_NVJPEG) \
              $(if $(CUBLAS_FILES),-DHAVE_CUBLAS) $(NVIDIA_LIBS:%=-isystem %/include)
PEER_LIBS  := $(PEER_FILES) $(foreach folder,$(sort $(dir $(PEER_FILES))),$(call rpath,$(folder)))
else
BENCH_SOURCES := $(filter-out bench/gpu% $(patsubst %,bench/%.cpp,codec npp nvjpeg),$(BENCH_SOURCES))
endif

PEER_OBJECTS := $(call objects,$(patsubst %,bench/%.cpp,npp nvjpeg gpu_numbers))
STAMP.peers = $(PEER_FLAGS) $(PEER_LIBS)
$(PEER_OBJECTS): private CXX_FLAGS += $(PEER_FLAGS)
$(PEER_OBJECTS): $(BUILD)/flags/peers

$(BENCH): $(call objects,$(BENCH_SOURCES)) $(LIB_OBJECTS) $(LINK_STAMP)
	$(call step,LINK) $(CXX) $(LINK_FLAGS) $(LINK_IO) $(call opencv_libs,imgcodecs $(OPENCV_OPS)) \
	    $(PEER_LIBS) $(CUDA_LIBS) $(LIBS)

$(BUILD)/jpeg-decode: $(call objects,bench/decode.c) $(LINK_STAMP)
	$(call step,LINK) $(CC) $(LINK_FLAGS) $(LINK_IO) -ljpeg -pthread $(LDLIBS)

$(BUILD)/call-loop.so: $(call objects,bench/call_loop.c) $(LINK_STAMP)
	$(call step,LINK) $(CC) $(LINK_FLAGS) -shared $(LINK_IO)

# Debian has no pyvips.
PYVIPS := $(BUILD)/pyvips
WITH_VIPS = PYTHONPATH="$(PYVIPS)$${PYTHONPATH:+:$$PYTHONPATH}" $(PYTHON) -B
$(PYVIPS)/ready: bench/requirements.txt | install-peers-packages
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --retries 0 --upgrade \
	    --target $(PYVIPS) -r $<
	@touch $@

.PHONY: bench bench-program

bench-program: $(if $(PROGRAM_PARTS),$(BENCH)) $(COMMAND) $(BUILD)/jpeg-decode
bench-program: python $(BUILD)/call-loop.so

# Other goals go first, so that nothing runs beside the measurements. A peer that can't be installed
# is left out.
bench: | $(filter test%,$(MAKECMDGOALS))
	@$(MAKE) install-$(if $(strip $(VIPS_PARTS) $(PYTHON_PART)),python,test)-packages
	$(if $(filter cpu,$(PARTS)),-@$(MAKE) install-blas-packages)
	$(if $(filter scans,$(PARTS)),@$(MAKE) install-scans-packages)
	$(if $(strip $(VIPS_PARTS)),-@$(MAKE) $(PYVIPS)/ready)
	@$(MAKE) $(PARALLEL) bench-program
	$(if $(PROGRAM_PARTS),@$(BENCH) $(PHOTOS) $(PROGRAM_PARTS) $(if $(CASES),--only $(CASES)))
	$(if $(SCRIPT_PARTS),@$(WITH_VIPS) bench/folders.py $(BUILD) $(PHOTOS) $(SCRIPT_PARTS) $(FOLDERS))
	$(if $(filter web,$(PARTS)),@$(WITH_VIPS) bench/web.py $(BUILD) $(PHOTOS))
	$(if $(filter python,$(PARTS)),@$(PYTHON) -B bench/python_calls.py $(BUILD)/call-loop.so)
	$(if $(filter loader,$(PARTS)),@$(PYTHON) -B bench/loader.py $(PHOTOS))
	$(if $(filter scans,$(PARTS)),@$(PYTHON) -B bench/scans.py $(BUILD) $(SHARED)/data $(SCANS))
