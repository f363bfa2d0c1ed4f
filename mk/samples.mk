# Each samples/NAME.c is a program. samples/naive_NAME.cu, if there is one, has its own kernel.

SAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard samples/*.c))

all: $(SAMPLES)

ifneq ($(CUDA_MODE),absent)
$(foreach kernel,$(wildcard samples/naive_*.cu), \
    $(eval $(kernel:samples/naive_%.cu=$(BUILD)/samples/%): $(call objects,$(kernel))))
endif

# A sample and the shared library each have a CUDA runtime, and the two meet in the driver. The
# simulator has no driver, so there a sample takes in the library's objects to share its one runtime.
ifeq ($(CUDA_MODE),simulated)
SAMPLE_NEEDS := $(LIB_OBJECTS)
SAMPLE_LIBS  := $(LIBS)
else
SAMPLE_NEEDS := $(SHARED_LIB)
SAMPLE_LIBS  := -L$(BUILD) -limgpipe $(if $(CUDA_LIBS),$(CUDA_LIBS) -pthread -ldl -lrt)
endif

$(SAMPLES): $(BUILD)/%: $(BUILD)/obj/%.c.o $(SAMPLE_NEEDS) $(LINK_STAMP)
	$(call step,LINK) $(CC) $(LINK_FLAGS) $(LINK_IO) $(SAMPLE_LIBS) $(call rpath,'$$ORIGIN/..')
