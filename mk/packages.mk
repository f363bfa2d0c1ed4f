# Where the libraries are. tools/packages lists the packages and tells which are missing.

PKG_CONFIG ?= pkg-config
pkg_config = $(shell $(PKG_CONFIG) $1 2>/dev/null)

# Debian's packages of single OpenCV modules come without a .pc file.
OPENCV        := $(firstword $(foreach p,opencv5 opencv4,$(if $(call pkg_config,--modversion $p),$p)))
OPENCV_CFLAGS := $(if $(OPENCV),$(call pkg_config,--cflags $(OPENCV)),-I/usr/include/opencv4)
OPENCV_CFLAGS := $(OPENCV_CFLAGS:-I%=-isystem %)
OPENCV_PATHS  := $(if $(OPENCV),$(call pkg_config,--libs-only-L $(OPENCV)))

rpath = -Wl,-rpath,$1
OPENCV_SEARCH := $(OPENCV_PATHS) $(OPENCV_PATHS:-L%=$(call rpath,%))
opencv_libs = $(OPENCV_SEARCH) $(1:%=-lopencv_%) -lopencv_core
# The modules of the tests' and the benchmarks' peers.
OPENCV_OPS := imgproc $(if $(filter opencv5,$(OPENCV)),geometry)

# CODECS is a prefix that has the codecs' libraries. By default it is OpenCV's: a process has only
# one libtiff.so.6, and OpenCV loads only if that is as new as its own.
OPENCV_PREFIX := $(if $(OPENCV_PATHS),$(call pkg_config,--variable=prefix $(OPENCV)))
CODEC_CFLAGS  := $(patsubst %,-isystem %/include,$(or $(CODECS),$(OPENCV_PREFIX)))
CODEC_SEARCH  := $(if $(CODECS),-L$(CODECS)/lib $(call rpath,$(CODECS)/lib),$(OPENCV_SEARCH))
CODEC_LIBS    := $(CODEC_SEARCH) \
                 -ljpeg -llcms2 -lpng16 -ldeflate -lz -ltiff -lwebp -lwebpdemux -lwebpmux

# What each module links.
ARCHIVE_LIBS       ?= -larchive
MODULE_LIBS.avif   := $(CODEC_SEARCH) -lavif
MODULE_LIBS.opencv := $(call opencv_libs,imgcodecs)
MODULE_LIBS.pdf    := $(CODEC_SEARCH) -lqpdf
MODULE_LIBS.tar    := $(CODEC_SEARCH) $(ARCHIVE_LIBS)

CHECK_CFLAGS := $(call pkg_config,--cflags check)
CHECK_LIBS   := $(call pkg_config,--libs check)

# Debian's python3-opencv serves only the system's Python, which may not be the first on PATH.
PYTHON ?= $(shell python3 -c 'import cv2' 2>/dev/null && echo python3 || echo /usr/bin/python3)

PACKAGES = CC='$(CC)' CXX='$(CXX)' FUZZ_CC='$(FUZZ_CC)' PKG_CONFIG='$(PKG_CONFIG)' \
           HEADER_FLAGS='$(OPENCV_CFLAGS) $(CODEC_CFLAGS)' tools/packages

# A target that installs goes on in a second make, which can see what was installed.
# nproc would obey OMP_NUM_THREADS, which clusters and containers often set to 1.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell unset OMP_NUM_THREADS OMP_THREAD_LIMIT; nproc))

# The recipe for FOLDER/ready, whose first prerequisite lists what the environment takes from PyPI.
define MAKE_VENV
python3 -m venv $(@D)
$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile -r $<
@touch $@
endef

install-%-packages: FORCE
	@$(if $(filter python peers scans,$*),PYTHON='$(PYTHON)') $(PACKAGES) install $*

.PHONY: FORCE require-packages
require-packages:
	@$(PACKAGES) require build
