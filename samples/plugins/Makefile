# Copy this folder anywhere. It builds against an installed imgpipe, and needs only its headers.

CFLAGS   ?= -O2
CPPFLAGS += $(shell pkg-config --cflags imgpipe)
NVCC     ?= $(shell command -v nvcc)

all: posterize.so pixelate.so

%.so: %.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -fPIC -shared -o $@ $<

pixelate.so: pixelate.h

ifneq ($(NVCC),)
pixelate.so: pixelate.c pixelate.cu
	$(NVCC) $(CPPFLAGS) $(NVCCFLAGS) -O2 -DPIXELATE_HAS_GPU -Xcompiler=-fPIC -shared -o $@ \
	    pixelate.c pixelate.cu
endif
