# The Python package with its libraries, as a wheel holds it.

PACKAGE := $(BUILD)/python/imgpipe
PACKAGE_SOURCES := $(wildcard python/imgpipe/*.py) python/imgpipe/py.typed

.PHONY: python
all: python
python: $(PACKAGE)/__init__.py

STAMP.python = $(PACKAGE_SOURCES)

$(PACKAGE)/__init__.py: $(PACKAGE_SOURCES) $(BUILD)/$(SONAME) $(MODULE) $(BUILD)/flags/python
	$(call step,COPY) rm -rf $(@D)/* && \
	    $(OBJCOPY) --strip-debug $(BUILD)/$(SONAME) $(@D)/libimgpipe.so && \
	    $(OBJCOPY) --strip-debug $(MODULE) $(@D)/$(notdir $(MODULE)) && \
	    cp $(PACKAGE_SOURCES) $(@D)

test-python bench: export PYTHONPATH := $(abspath $(dir $(PACKAGE)))$(PYTHONPATH:%=:%)
