# From a source file to $(BUILD)/obj/SOURCE.o.

INCLUDES := -I. -Iinclude
WARNINGS := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
# Contraction would change results: every device must round each operation alike.
CODEGEN  := -fPIC -fvisibility=hidden -ffp-contract=off -pthread
NO_CXX_RUNTIME := -fno-exceptions -fno-rtti

SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
                   -fno-omit-frame-pointer $(SANITIZE_FLAGS))

COMMON_FLAGS := $(INCLUDES) $(CUDA_CPPFLAGS) $(CODEC_CFLAGS) $(CPPFLAGS) $(CODEGEN) $(WARNINGS) \
                $(if $(WITHOUT_AVX512),-DWITHOUT_AVX512)
C_FLAGS      := -std=c11 -D_GNU_SOURCE $(COMMON_FLAGS) $(CHECK_CFLAGS) \
                -Wstrict-prototypes -Wmissing-prototypes -Wvla
CXX_FLAGS    := -std=c++17 $(COMMON_FLAGS) $(OPENCV_CFLAGS)

COMPILE.c   = $(CC) $(C_FLAGS) $(CFLAGS) $(SANITIZERS)
COMPILE.cpp = $(CXX) $(CXX_FLAGS) $(CXXFLAGS) $(SANITIZERS)
LINK_FLAGS  = $(CFLAGS) $(SANITIZERS) $(LDFLAGS)

ISAS         := portable $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 \
                $(if $(WITHOUT_AVX512),,avx512))
FLAGS.avx2   := -mavx2 -mfma -mbmi2
FLAGS.avx512 := $(FLAGS.avx2) -mavx512f -mavx512bw -mavx512vl -mavx512dq -mavx512vbmi
KERNEL_OPT   ?= -O3

objects = $(1:%=$(BUILD)/obj/%.o)

# Prints one short line for a step, or with V=1 its command.
step = $(if $V,,@printf '  %-5s %s\n' $1 '$(@:$(BUILD)/%=%)';) mkdir -p $(@D);

# $(BUILD)/flags/NAME changes when $(STAMP.NAME) does, so that new flags rebuild what they affect.
STAMP.c   = $(COMPILE.c) $(KERNEL_OPT) $(foreach isa,$(ISAS),$(KERNEL_OPT_$(isa))) $(FLAGS.avx512)
STAMP.cpp = $(COMPILE.cpp)
STAMP.cu  = $(COMPILE.cu)

$(BUILD)/flags/%: export STAMP = $(STAMP.$*)
$(BUILD)/flags/%: FORCE | require-packages
	@mkdir -p $(@D); echo "$$STAMP" | cmp -s - $@ || echo "$$STAMP" >$@

# Named here so that make takes them for no intermediate files. `.SECONDARY:` would keep those too,
# but then one missing object can rebuild all that share its flags.
$(addprefix $(BUILD)/flags/,c cpp cu) $(ISAS:%=$(BUILD)/obj/intrinsics.%.h.gch):

COMPILE_IO = -MMD -MP -MF $(@:.o=.d) -c $< -o $@

$(BUILD)/obj/%.c.o: %.c $(BUILD)/flags/c
	$(call step,CC) $(COMPILE.c) $(COMPILE_IO)

$(BUILD)/obj/%.cpp.o: %.cpp $(BUILD)/flags/cpp
	$(call step,CXX) $(COMPILE.cpp) $(COMPILE_IO)

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/flags/cu
	$(call step,CUDA) $(COMPILE.cu) $(COMPILE_IO)

# The assembler embeds these, which the compiler's list of dependencies does not show.
$(call objects,src/diff/gallery.c): $(wildcard src/diff/gallery/*)

# Parsing immintrin.h takes longer than compiling most kernels. PCH=1 does it once for each set.
compile_kernel = $(COMPILE.c) $(or $(KERNEL_OPT_$1),$(KERNEL_OPT)) -DISA=$1 $(FLAGS.$1)
intrinsics     = $(and $(PCH),$(FLAGS.$1),$(BUILD)/obj/intrinsics.$1.h.gch)

$(BUILD)/obj/intrinsics.%.h.gch: $(BUILD)/flags/c
	$(call step,PCH) echo '#include <immintrin.h>' >$(@:.gch=) && $(call compile_kernel,$*) $(@:.gch=)

define isa_rule
$$(BUILD)/obj/%.$1.o: % $$(BUILD)/flags/c $(call intrinsics,$1)
	$$(call step,CC) $$(call compile_kernel,$1) $(patsubst %.gch,-include %,$(call intrinsics,$1)) \
	    $$(COMPILE_IO)
endef
$(foreach isa,$(ISAS),$(eval $(call isa_rule,$(isa))))

# The simulator switches stacks, which sanitizers, fortified longjmp and shadow stacks all forbid.
# Above -O1, gcc keeps values in registers across the switch.
$(BUILD)/obj/tests/cudasim/%.c.o: tests/cudasim/%.c $(BUILD)/flags/c
	$(call step,CC) $(CC) $(C_FLAGS) $(CFLAGS) -O1 -U_FORTIFY_SOURCE -fcf-protection=none \
	    $(COMPILE_IO)
