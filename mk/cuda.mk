# The three ways to build the CUDA path: with nvcc, on the simulator, or not at all.

ifeq ($(origin NVCC),undefined)
NVCC := $(shell command -v nvcc)
endif
CUDA_ARCHS ?= 60 70 75 80 86 89 90 100 120

CUDA_SOURCES := $(filter-out src/cuda/absent.c,$(wildcard src/cuda/*.c kernels/cuda/*.cu))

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

ARCHS := $(shell $(NVCC) --list-gpu-arch | sed 's/compute_//' | sort -n)
ARCHS := $(filter $(CUDA_ARCHS),$(ARCHS))
ifeq ($(ARCHS),)
$(error $(NVCC) can build none of CUDA_ARCHS=$(CUDA_ARCHS))
endif
GENCODE := $(foreach a,$(ARCHS),-gencode arch=compute_$a,code=sm_$a) \
           -gencode arch=compute_$(lastword $(ARCHS)),code=compute_$(lastword $(ARCHS))

COMPILE.cu = $(NVCC) -std=c++17 -O3 -fmad=false --threads 0 $(GENCODE) $(INCLUDES) \
             $(if $(WERROR),-Werror all-warnings) $(NVCCFLAGS) \
             $(addprefix -Xcompiler=,$(CODEGEN) $(NO_CXX_RUNTIME) $(WARNINGS))

else

CUDA_MODE    := absent
CUDA_SOURCES := src/cuda/absent.c

endif
