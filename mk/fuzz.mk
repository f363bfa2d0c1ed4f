# libFuzzer on the parsers. Each tests/fuzz/NAME.c is a target; FUZZ=NAME picks some of them.
# Under $(BUILD)/fuzz, corpus/NAME keeps what a target has learnt, and NAME-crash-* what broke it.

FUZZ         ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 120
FUZZ_CC      ?= clang
FUZZ_CXX     ?= clang++

# A target starts from the lines of tests/fuzz/NAME.seeds, and from the folders in SEEDS.NAME.
SEEDS.image = images/input $(wildcard $(SHARED)/data/formats) $(BUILD)/seeds/ordinary

$(BUILD)/seeds/ordinary: tests/data/ordinary-files.tar.gz
	$(call step,TAR) mkdir -p $@ && tar -xzf $< -C $@ && touch $@

SEEDS.gpu_lossless = $(SEEDS.image)

SEEDS.cpu_jpeg = $(BUILD)/seeds/jpeg
SEEDS.gpu_jpeg = $(BUILD)/seeds/jpeg

$(BUILD)/seeds/jpeg: tests/fuzz/jpeg_seeds
	$(call step,SEED) rm -rf $@ && mkdir $@ && $< $@

SEEDS.icc = /usr/share/color/icc

SEEDS.metadata = $(BUILD)/seeds/metadata

$(BUILD)/seeds/metadata: tests/fuzz/metadata_seeds
	$(call step,SEED) rm -rf $@ && mkdir $@ && $< $@

SEEDS.pdf = $(BUILD)/seeds/scans

$(BUILD)/seeds/scans: tests/fuzz/pdf_seeds
	$(call step,SEED) rm -rf $@ && mkdir $@ && $< $@

SEEDS.tar = $(BUILD)/seeds/shards

$(BUILD)/seeds/shards:
	$(call step,SEED) mkdir -p $@ && for format in gnu pax v7; do \
	    tar -b 1 --format=$$format -cf $@/$$format ruff.toml mypy.ini ruff.toml || exit; \
	done && gzip -fk $@/pax

# Zeros leave the journal as it is: a header and two records.
SEEDS.journal = $(BUILD)/seeds/zeros

$(BUILD)/seeds/zeros:
	$(call step,SEED) mkdir -p $@ && head -c 96 /dev/zero >$@/1

$(BUILD)/seeds/%: tests/fuzz/%.seeds
	$(call step,SEED) rm -rf $@ && mkdir $@ && \
	    awk '{ file = "$@/" NR; printf "%s", $$0 >file; close(file) }' $<

$(FUZZ:%=$(BUILD)/fuzz-%): $(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.c.o $(LIB_OBJECTS) \
                                          $(LINK_STAMP) | $(MODULES)
	$(call step,LINK) $(CXX) $(LINK_FLAGS) -fsanitize=fuzzer $(LINK_IO) $(LIBS)

seeds_of = $(SEEDS.$1) $(if $(wildcard tests/fuzz/$1.seeds),$(BUILD)/seeds/$1)

.PHONY: fuzz run-fuzz $(FUZZ:%=run-fuzz-%)

fuzz: install-fuzz-packages
	@$(MAKE) $(PARALLEL) --output-sync --keep-going \
	    BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' CXX='$(FUZZ_CXX)' CUDA_SIM=1 \
	    SANITIZE=address,undefined,fuzzer-no-link CFLAGS='-O1 -g1' KERNEL_OPT=-O1 run-fuzz

run-fuzz: $(FUZZ:%=run-fuzz-%)

$(foreach name,$(FUZZ),$(eval run-fuzz-$(name): $(call seeds_of,$(name))))

$(FUZZ:%=run-fuzz-%): run-fuzz-%: $(BUILD)/fuzz-%
	@mkdir -p $(BUILD)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=32768 -print_final_stats=1 \
	    -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* $(call seeds_of,$*)
