# The Python package with its libraries, as a wheel holds it.

PACKAGE := $(BUILD)/python/imgpipe
PACKAGE_SOURCES := $(wildcard python/imgpipe/*.py) python/imgpipe/py.typed

.PHONY: python
all: python
python: $(PACKAGE)/__init__.py

STAMP.python = $(PACKAGE_SOURCES)

$(PACKAGE)/__init__.py: $(PACKAGE_SOURCES) $(BUILD)/$(SONAME) $(MODULES) $(BUILD)/flags/python
	$(call step,COPY) rm -rf $(@D)/* && \
	    $(OBJCOPY) --strip-debug $(BUILD)/$(SONAME) $(@D)/libimgpipe.so && \
	    $(foreach file,$(MODULES),$(OBJCOPY) --strip-debug $(file) $(@D)/$(notdir $(file)) &&) \
	    cp $(PACKAGE_SOURCES) $(@D)

test-python bench: export PYTHONPATH := $(abspath $(dir $(PACKAGE)))$(PYTHONPATH:%=:%)
