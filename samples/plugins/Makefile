# Copy this folder anywhere. It builds against an installed imgpipe, and needs only its headers.

CFLAGS     ?= -O2
PKG_CONFIG ?= pkg-config
NVCC       ?= $(shell command -v nvcc)

override CPPFLAGS += $(shell $(PKG_CONFIG) --cflags imgpipe)

.PHONY: all clean

all: posterize.so pixelate.so

clean:
	rm -f posterize.so pixelate.so

%.so: %.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared -o $@ $<

pixelate.so: pixelate.h

ifneq ($(NVCC),)
pixelate.so: pixelate.c pixelate.cu
	$(NVCC) $(CPPFLAGS) $(NVCCFLAGS) -O2 -DPIXELATE_HAS_GPU -Xcompiler=-fPIC -shared -o $@ \
	    pixelate.c pixelate.cu
endif
