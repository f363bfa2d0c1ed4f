# The libraries, the modules and the command.

VERSION    := $(shell sed -n 's/^.define IMGPIPE_VERSION "\(.*\)"/\1/p' include/imgpipe/imgpipe.h)
SONAME     := libimgpipe.so.$(firstword $(subst ., ,$(VERSION)))
SHARED_LIB := $(BUILD)/libimgpipe.so
STATIC_LIB := $(BUILD)/libimgpipe.a
COMMAND    := $(BUILD)/imgpipe

# src/base/module.h tells what these are.
MODULE_SOURCES := $(wildcard src/codec/*/module.c src/codec/*/module.cpp)
MODULE_NAMES   := $(patsubst src/codec/%/,%,$(dir $(MODULE_SOURCES)))
MODULES        := $(MODULE_NAMES:%=$(BUILD)/libimgpipe-%.so)

# The kernels are built for each instruction set, and what chooses among them is built once.
DISPATCH    := kernels/cpu/isa.c kernels/cpu/pass.c kernels/cpu/weights.c
CPU_KERNELS := $(filter-out $(DISPATCH),$(wildcard kernels/*/*.c kernels/cpu/*/*.c))
LIB_SOURCES := $(filter-out src/cli/% src/cuda/% $(MODULE_SOURCES),$(wildcard src/*/*.c src/*/*/*.c))
LIB_SOURCES += $(CUDA_SOURCES) $(DISPATCH)
LIB_OBJECTS := $(call objects,$(foreach isa,$(ISAS),$(CPU_KERNELS:=.$(isa))) $(LIB_SOURCES))
CLI_OBJECTS := $(call objects,$(wildcard src/cli/*.c))
LIBS        := $(CODEC_LIBS) -pthread -lm -ldl -lrt $(LDLIBS)

OBJCOPY ?= objcopy

# The lists of objects are in the stamp, so that a deleted source relinks too.
STAMP.link = $(LINK_FLAGS) $(CUDA_LIBS) $(LIBS) $(LIB_OBJECTS) $(CLI_OBJECTS) \
             $(foreach name,$(MODULE_NAMES),$(MODULE_LIBS.$(name)))
LINK_STAMP := $(BUILD)/flags/link
LINK_IO     = -o $@ $(filter %.o %.a,$^)

all: $(COMMAND) $(SHARED_LIB) $(STATIC_LIB)

$(BUILD)/$(SONAME): $(LIB_OBJECTS) mk/libimgpipe.map $(LINK_STAMP) | $(MODULES)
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

$(STATIC_LIB): $(BUILD)/obj/libimgpipe.o $(BUILD)/flags/libs | $(MODULES)
	$(call step,AR) $(AR) rcs $@ $<

define module_rule
$$(BUILD)/libimgpipe-$1.so: $(call objects,$(filter src/codec/$1/%,$(MODULE_SOURCES))) $$(LINK_STAMP)
	$$(call step,LINK) $$(if $$(filter %.cpp.o,$$^),$$(CXX),$$(CC)) $$(LINK_FLAGS) -shared \
	    $$(if $$(SANITIZE),,-z defs) $$(LINK_IO) $$(MODULE_LIBS.$1)
endef
$(foreach name,$(MODULE_NAMES),$(eval $(call module_rule,$(name))))

$(COMMAND): $(CLI_OBJECTS) $(STATIC_LIB) $(LINK_STAMP)
	$(call step,LINK) $(CC) $(LINK_FLAGS) $(LINK_IO) $(LIBS)
