# The Python package with its libraries, as a wheel holds it.

PACKAGE := $(BUILD)/python/imgpipe
PACKAGE_SOURCES := $(wildcard python/imgpipe/*.py) python/imgpipe/py.typed

.PHONY: python
all: python
python: $(PACKAGE)/__init__.py

STAMP.python = $(PACKAGE_SOURCES)

# The package's command uses the library beside it, so that a wheel has the kernels once.
$(BUILD)/obj/imgpipe: $(CLI_OBJECTS) $(BUILD)/$(SONAME) $(LINK_STAMP)
	$(call step,LINK) $(CC) $(LINK_FLAGS) $(LINK_IO) $(BUILD)/$(SONAME) -pthread -lm \
	    $(call rpath,'$$ORIGIN')

PACKAGE_BINARIES := $(BUILD)/obj/imgpipe $(BUILD)/$(SONAME) $(MODULES)

$(PACKAGE)/__init__.py: $(PACKAGE_SOURCES) $(PACKAGE_BINARIES) $(BUILD)/flags/python
	$(call step,COPY) rm -rf $(@D)/* && \
	    $(foreach file,$(PACKAGE_BINARIES),$(OBJCOPY) --strip-debug $(file) $(@D)/$(notdir $(file)) &&) \
	    cp $(PACKAGE_SOURCES) $(@D)

test-python bench: export PYTHONPATH := $(abspath $(dir $(PACKAGE)))$(PYTHONPATH:%=:%)
