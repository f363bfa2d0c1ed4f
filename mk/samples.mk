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

# The users of imgpipe/opencv.hpp. They keep to the oldest C++ that it and the OpenCV at hand allow.
OPENCV_SAMPLE := $(BUILD)/samples/opencv_swap
OPENCV_TESTS  := $(BUILD)/tests/api/opencv_hpp

all: $(OPENCV_SAMPLE)
$(BUILD)/imgpipe-tests: | $(OPENCV_TESTS)

$(call objects,samples/opencv_swap.cpp tests/api/opencv_hpp.cpp): \
    private CXX_FLAGS += $(if $(filter opencv5,$(OPENCV)),,-std=c++11)

$(OPENCV_SAMPLE) $(OPENCV_TESTS): $(BUILD)/%: $(BUILD)/obj/%.cpp.o $(SAMPLE_NEEDS) $(LINK_STAMP)
	$(call step,LINK) $(CXX) $(LINK_FLAGS) $(LINK_IO) $(SAMPLE_LIBS) -pthread \
	    $(call opencv_libs,imgproc) $(call rpath,'$$ORIGIN/..:$$ORIGIN/../..')

# The one C file that includes OpenCV. docs/opencv.md tells why that takes more flags.
OPENCV_IN_C := $(OPENCV_CFLAGS) -DCV_CXX11 -idirafter tests/opencv_in_c
$(call objects,tests/api/test_opencv_headers.c): private C_FLAGS += $(OPENCV_IN_C)
$(BUILD)/lint/tests/api/test_opencv_headers.c.ok: private TIDY_FLAGS.c += $(OPENCV_IN_C)
