BUILD      ?= build
NVCC       ?= $(shell command -v nvcc)
CUDA_ARCHS ?= 75 80 86 89 90 100 120
CFLAGS     ?= -O2 -g
CXXFLAGS   ?= $(CFLAGS)

# Contraction would change results: every device must round each operation alike.
COMMON   := -I. -Iinclude -D_GNU_SOURCE -fPIC -fvisibility=hidden -ffp-contract=off -pthread \
            -Wall -Wextra -Wshadow -MMD -MP
C_FLAGS  := -std=c11 $(COMMON) -Wstrict-prototypes -Wmissing-prototypes -Wvla
LIBS     := -pthread -lm -ldl

LIB_SOURCES := $(filter-out src/cli/% src/cuda/%,$(wildcard src/*/*.c))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)

all: $(LIB_OBJECTS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $(CFLAGS) -c $< -o $@
