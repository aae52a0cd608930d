# libFuzzer on the core's own code, under ASan and UBSan. Needs no root and no network.
# To repeat a failure: build/fuzz/TARGET build/fuzz/TARGET-crash-HASH
.PHONY: fuzz

FUZZ_TARGETS = command-line manifest log
FUZZ_SECONDS = 8
FUZZ_SEED = 1
FUZZ_COMPILE = clang $(LANGUAGE) $(CORE_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link
FUZZ_CAUGHT = _exit fprintf sendto socket vasprintf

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

# What would leave the process goes to caught.c.
build/fuzz/launcher.o: launcher.c $(HEADERS)
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -Dmain=launcher_main $(foreach name,$(FUZZ_CAUGHT),-D$(name)=caught_$(name)) -c -o $@ $<

build/fuzz/%.o: %.c $(HEADERS)
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -c -o $@ $<

# manifest.c includes jail.c, for its static functions.
build/fuzz/command-line build/fuzz/log: build/fuzz/jail.o
build/fuzz/manifest: jail.c

$(FUZZ_TARGETS:%=build/fuzz/%): build/fuzz/%: tests/fuzz/%.c tests/fuzz/caught.c tests/fuzz/refusal.c \
		tests/fuzz/fuzz.h build/fuzz/launcher.o build/fuzz/validate.o build/fuzz/supervise.o
	$(FUZZ_COMPILE) -fsanitize=fuzzer -o $@ $(filter tests/%.c %.o,$^) -lcap -ljansson
