# The libraries, the OpenCV module and the command.

VERSION    := $(shell sed -n 's/^.define IMGPIPE_VERSION "\(.*\)"/\1/p' include/imgpipe/imgpipe.h)
SONAME     := libimgpipe.so.$(firstword $(subst ., ,$(VERSION)))
SHARED_LIB := $(BUILD)/libimgpipe.so
STATIC_LIB := $(BUILD)/libimgpipe.a
MODULE     := $(BUILD)/libimgpipe-opencv.so
COMMAND    := $(BUILD)/imgpipe

# The kernels are built for each instruction set, and what chooses among them is built once.
DISPATCH    := kernels/cpu/isa.c kernels/cpu/pass.c
CPU_KERNELS := $(filter-out $(DISPATCH),$(wildcard kernels/*/*.c kernels/cpu/*/*.c))
LIB_SOURCES := $(filter-out src/cli/% src/cuda/%,$(wildcard src/*/*.c src/codec/*/*.c)) $(CUDA_SOURCES)
LIB_SOURCES += $(DISPATCH)
LIB_OBJECTS := $(call objects,$(foreach isa,$(ISAS),$(CPU_KERNELS:=.$(isa))) $(LIB_SOURCES))
CLI_OBJECTS := $(call objects,$(wildcard src/cli/*.c))
LIBS        := $(CODEC_LIBS) -pthread -lm -ldl -lrt $(LDLIBS)

OBJCOPY ?= objcopy

# The lists of objects are in the stamp, so that a deleted source relinks too.
STAMP.link = $(LINK_FLAGS) $(CUDA_LIBS) $(LIBS) $(call opencv_libs) $(LIB_OBJECTS) $(CLI_OBJECTS)
LINK_STAMP := $(BUILD)/flags/link
LINK_IO     = -o $@ $(filter %.o %.a,$^)

all: $(COMMAND) $(SHARED_LIB) $(STATIC_LIB)

$(BUILD)/$(SONAME): $(LIB_OBJECTS) mk/libimgpipe.map $(LINK_STAMP) | $(MODULE)
	$(call step,LINK) $(CC) $(LINK_FLAGS) -shared -Wl,-soname,$(SONAME) \
	    -Wl,--version-script=mk/libimgpipe.map $(if $(SANITIZE),,-z defs) \
	    $(LINK_IO) $(CUDA_LIBS) $(LIBS)

$(SHARED_LIB): $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# One object, CUDA's runtime included, in which every name but the public ones is local.
$(BUILD)/obj/libimgpipe.o: $(LIB_OBJECTS) $(LINK_STAMP)
	$(call step,LINK) $(CC) -r -nostdlib -Wl,--force-group-allocation $(LINK_IO) $(CUDA_LIBS)
	@$(OBJCOPY) --wildcard --keep-global-symbol='imgpipe_*' $@

# What a program needs beside the static library, kept for the pkg-config file.
STAMP.libs = $(LIBS)

$(STATIC_LIB): $(BUILD)/obj/libimgpipe.o $(BUILD)/flags/libs | $(MODULE)
	$(call step,AR) $(AR) rcs $@ $<

# Loaded on first use, since linking Debian's OpenCV adds 100 ms to every start.
$(MODULE): $(call objects,src/codec/opencv/module.cpp) $(LINK_STAMP)
	$(call step,LINK) $(CXX) $(LINK_FLAGS) -shared $(if $(SANITIZE),,-z defs) \
	    $(LINK_IO) $(call opencv_libs,imgcodecs)

$(COMMAND): $(CLI_OBJECTS) $(STATIC_LIB) $(LINK_STAMP)
	$(call step,LINK) $(CC) $(LINK_FLAGS) $(LINK_IO) $(LIBS)
