# libFuzzer on the core's own code, under ASan and UBSan. Needs no root and no network.
# To repeat a failure: build/fuzz/TARGET build/fuzz/TARGET-crash-HASH
FUZZ_TARGETS = command-line manifest log dns
.PHONY: fuzz fuzzers $(FUZZ_TARGETS:%=fuzz-%)

FUZZ_SECONDS = 8
FUZZ_SEED = 1
FUZZ_COMPILE = clang $(LANGUAGE) $(CORE_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link

fuzz: $(FUZZ_TARGETS:%=fuzz-%)
fuzzers: $(FUZZ_TARGETS:%=build/fuzz/%)

# Each run starts from the seeds alone, so that it does not depend on the one before.
$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: build/fuzz/%
	@rm -rf $<.corpus && mkdir $<.corpus
	@$< -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 \
		-dict=tests/fuzz/dictionary -artifact_prefix=$<- $<.corpus tests/fuzz/seeds/$* >$<.log 2>&1 || \
		{ tail -n 40 $<.log; exit 1; }
	@echo "$<: $$(grep DONE $<.log)"

# One object, so that only the core's calls are caught, and none of libFuzzer's own.
build/fuzz/core.o: $(HARNESSED:%.c=build/fuzz/objects/%.o) build/fuzz/objects/helpers/relay/dns.o
	$(LD) -r -o $@ $^ $(subst -Wl$(comma),,$(CAUGHT))

build/fuzz/objects/%.o: %.c $(HARNESS_HEADERS)
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -c -o $@ $<

$(FUZZ_TARGETS:%=build/fuzz/%): build/fuzz/%: tests/fuzz/%.c tests/fuzz/refusal.c tests/fuzz/fuzz.h \
		build/fuzz/core.o
	$(FUZZ_COMPILE) -fsanitize=fuzzer -o $@ $(filter %.c %.o,$^) -ljansson
