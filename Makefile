# docs/building.md and docs/testing.md describe the targets and variables.
BUILD    ?= build
SHARED   ?= ../shared
CFLAGS   ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: default all clean demo run-demo

default:
	@$(MAKE) $(PARALLEL) all

include mk/packages.mk mk/cuda.mk mk/compile.mk mk/product.mk mk/samples.mk mk/plugins.mk
include mk/test.mk mk/bench.mk mk/lint.mk mk/fuzz.mk mk/install.mk mk/python.mk mk/wheel.mk

demo: install-build-packages
	@$(MAKE) $(PARALLEL) run-demo

run-demo: $(COMMAND)
	$(COMMAND) images/input $(BUILD)/demo --ops gray,thresh
	@echo "The results are in $(BUILD)/demo."

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
