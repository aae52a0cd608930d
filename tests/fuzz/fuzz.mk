# libFuzzer on the core's own code, under ASan and UBSan. Needs no root and no network.
# To repeat a failure: build/fuzz/TARGET build/fuzz/TARGET-crash-HASH
.PHONY: fuzz

FUZZ_TARGETS = command-line manifest log dns
FUZZ_SECONDS = 8
FUZZ_SEED = 1
FUZZ_COMPILE = clang $(LANGUAGE) $(CORE_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link

# Each run starts from the seeds alone, so that it does not depend on the one before.
fuzz: $(FUZZ_TARGETS:%=build/fuzz/%)
	@for target in $^; do \
		rm -rf $$target.corpus && mkdir $$target.corpus && \
		$$target -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 \
			-dict=tests/fuzz/dictionary -artifact_prefix=$$target- \
			$$target.corpus tests/fuzz/seeds/$${target##*/} >$$target.log 2>&1 || \
			{ tail -n 40 $$target.log; exit 1; }; \
		echo "$$target: $$(grep DONE $$target.log)"; \
	done

# One object, so that only the core's calls are caught, and none of libFuzzer's own.
build/fuzz/core.o: $(HARNESSED:%.c=build/fuzz/objects/%.o) build/fuzz/objects/helpers/relay/dns.o
	$(LD) -r -o $@ $^ $(subst -Wl$(comma),,$(CAUGHT))

build/fuzz/objects/%.o: %.c $(HARNESS_HEADERS)
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -c -o $@ $<

$(FUZZ_TARGETS:%=build/fuzz/%): build/fuzz/%: tests/fuzz/%.c tests/fuzz/refusal.c tests/fuzz/fuzz.h \
		build/fuzz/core.o
	$(FUZZ_COMPILE) -fsanitize=fuzzer -o $@ $(filter %.c %.o,$^) -ljansson
