# The three ways to build the CUDA path: with nvcc, on the simulator, or not at all.

ifeq ($(origin NVCC),undefined)
NVCC := $(shell command -v nvcc)
endif

# "native" is the GPUs of this machine, and "all" what a package has.
CUDA_ARCHS ?= native
ARCHS.native = $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d .)
ARCHS.all    = 60 70 75 80 86 89 90 100 120
# With no GPU to build for, there is only PTX, for the oldest that every supported toolkit knows.
PORTABLE_ARCH := 75

CUDA_SOURCES := $(filter-out src/cuda/absent.c,$(wildcard src/cuda/*.c kernels/*/*.cu))

SIM_CPPFLAGS := -Itests/cudasim -DCUDA_SIM -DHAVE_CUDA

ifdef CUDA_SIM

CUDA_MODE     := simulated
CUDA_SOURCES  += $(wildcard tests/cudasim/*.c)
CUDA_CPPFLAGS := $(SIM_CPPFLAGS)
# ThreadSanitizer can't follow a kernel's fibers from stack to stack.
COMPILE.cu     = $(COMPILE.cpp) -x c++ -Wno-unknown-pragmas -fno-strict-aliasing $(NO_CXX_RUNTIME) \
                 -fno-sanitize=thread

else ifneq ($(NVCC),)

CUDA_MODE := real

# nvcc knows where its toolkit is, however it was installed.
NVCC_PATHS    := $(subst ",,$(shell $(NVCC) --dryrun -x cu /dev/null 2>&1 | grep -E ' (INCLUDES|LIBRARIES)='))
CUDA_CPPFLAGS := $(patsubst -I%,-isystem %,$(filter -I%,$(subst =, ,$(NVCC_PATHS)))) -DHAVE_CUDA
CUDA_PATHS    := $(filter-out %/stubs,$(filter -L%,$(NVCC_PATHS)))
# libsupc++ is static. It has the lock that nvcc's launch code takes on a kernel's first use.
CUDA_LIBS     := $(CUDA_PATHS) -lcudart_static -lsupc++

KNOWN_ARCHS := $(shell $(NVCC) --list-gpu-arch | sed 's/compute_//' | sort -n)
# Kernels are launched by cudaLaunchKernelEx, which came with 9.0 in CUDA 11.8.
ifeq ($(filter 90,$(KNOWN_ARCHS)),)
$(error $(NVCC) is not of CUDA 11.8 or later. To build without CUDA, add NVCC=)
endif
CUBINS      := $(filter $(CUDA_ARCHS) $(foreach a,$(CUDA_ARCHS),$(ARCHS.$a)),$(KNOWN_ARCHS))
PTX         := $(firstword $(CUBINS) $(if $(filter native,$(CUDA_ARCHS)),$(PORTABLE_ARCH)))
ifeq ($(PTX),)
$(error $(NVCC) can build none of CUDA_ARCHS=$(CUDA_ARCHS))
endif
GENCODE := $(foreach a,$(CUBINS),-gencode arch=compute_$a,code=sm_$a) \
           -gencode arch=compute_$(PTX),code=compute_$(PTX)

# So that it can tell why a GPU is not usable.
$(BUILD)/obj/src/cuda/device.c.o: $(BUILD)/flags/cu
$(BUILD)/obj/src/cuda/device.c.o: private C_FLAGS += -DCUDA_PTX=$(PTX) -DCUDA_CUBINS='$(CUBINS:=,)'

COMPILE.cu = $(NVCC) -std=c++17 -O3 -fmad=false --threads 0 $(GENCODE) $(INCLUDES) \
             $(if $(WERROR),-Werror all-warnings) $(NVCCFLAGS) \
             $(addprefix -Xcompiler=,$(CODEGEN) $(NO_CXX_RUNTIME) $(WARNINGS))

else

CUDA_MODE    := absent
CUDA_SOURCES := src/cuda/absent.c

endif
