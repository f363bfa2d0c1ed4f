# The sample plugins, for the tests. samples/plugins/Makefile builds them outside the tree.

PLUGINS      := $(BUILD)/samples/plugins
PLUGIN_FILES := $(PLUGINS)/posterize.so $(PLUGINS)/pixelate.so

all: $(PLUGIN_FILES)

$(PLUGIN_FILES): $(PLUGINS)/%.so: $(BUILD)/obj/samples/plugins/%.c.o $(LINK_STAMP)
	$(call step,LINK) $(CC) $(LINK_FLAGS) -shared $(LINK_IO) $(PLUGIN_LIBS)

ifeq ($(CUDA_MODE),real)
$(PLUGINS)/pixelate.so: $(call objects,samples/plugins/pixelate.cu)
$(PLUGINS)/pixelate.so: private PLUGIN_LIBS := $(CUDA_LIBS) -pthread -ldl -lrt
$(call objects,samples/plugins/pixelate.c): private C_FLAGS += -DPIXELATE_HAS_GPU
endif
