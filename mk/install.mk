# Releases: installing, the archive and the package, their tests, and the record of the interface.

PREFIX   ?= /usr/local
LIBDIR   ?= $(PREFIX)/lib
LDCONFIG ?= /sbin/ldconfig

PRODUCTS := $(COMMAND) $(SHARED_LIB) $(STATIC_LIB) $(MODULES)
ARCHIVE  := $(BUILD)/imgpipe-$(VERSION).tar.gz

# A shell such as dash leaves the ~ in PREFIX=~/.local as it is.
from_home = $(patsubst ~/%,$(HOME)/%,$1)

SCRIPT_ENV  = BUILD='$(BUILD)' VERSION='$(VERSION)' SONAME='$(SONAME)' OBJCOPY='$(OBJCOPY)' \
              MODULES='$(notdir $(MODULES))'
INSTALL_ENV = $(SCRIPT_ENV) LDCONFIG='$(LDCONFIG)' DESTDIR='$(call from_home,$(DESTDIR))' \
              PREFIX='$(call from_home,$(PREFIX))' LIBDIR='$(call from_home,$(LIBDIR))'

.PHONY: products install uninstall dist deb interface test-install test-install-all test-slurm

products: $(PRODUCTS)
	@:

# sudo changes PATH, so building again under it would lose nvcc, and with it the GPU.
UNBUILT  := $(filter-out $(wildcard $(PRODUCTS)),$(PRODUCTS))
AS_BUILT := $(if $(UNBUILT),,$(SUDO_USER))

install: $(if $(AS_BUILT),,products)
	$(if $(AS_BUILT),@echo "Under sudo nothing is built: installing $(BUILD) as it is.")
	@$(INSTALL_ENV) packaging/install add

uninstall:
	@$(INSTALL_ENV) packaging/install remove

dist:
	@test -e .git || { echo "make dist needs a git checkout." >&2; exit 1; }
	@git diff --quiet HEAD || echo "Changes that are not committed are left out." >&2
	@mkdir -p $(BUILD)
	git archive --prefix=imgpipe-$(VERSION)/ -o $(ARCHIVE) HEAD

# A package is for other machines too.
deb: install-deb-packages
	@$(MAKE) $(PARALLEL) $(if $(filter file,$(origin CUDA_ARCHS)),CUDA_ARCHS=all) products
	@$(SCRIPT_ENV) packaging/deb

interface: test-programs
	RENEW_GOLDEN=1 $(RUN_TESTS) interface

test-install: install-consumer-packages
	@$(MAKE) $(PARALLEL) products
	@$(SCRIPT_ENV) MAKE='$(MAKE)' tests/install/run prefix unpacked_deb

test-install-all: install-consumer-packages
	@$(SCRIPT_ENV) MAKE='$(MAKE) $(PARALLEL)' tests/install/run archive clone deb

test-slurm: install-slurm-packages
	@$(MAKE) $(PARALLEL) $(COMMAND)
	@BUILD='$(BUILD)' tests/slurm/run
