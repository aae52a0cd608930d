# Adds and calls published servers. CI does not run it, because it downloads several hundred MB.
.PHONY: real-servers
REAL_SERVERS = build/tests/real-servers

# To try only one: make real-servers BATS_FLAGS='-f tavily'
real-servers: $(patsubst %,$(REAL_SERVERS)/%/.done,npm go python) $(RUNTIMES)/node22/.done \
		tests/node_modules/.package-lock.json
	@tests/tally 'tests/lab/enter bats --tap --timing --print-output-on-failure $(BATS_FLAGS) tests/real-servers'

# Only the client is kept, and npm's cache, which has the tarballs as they were published. On an older
# Node, npm would leave out the optional packages that need a newer one.
$(REAL_SERVERS)/npm/.done: tests/real-servers/package-lock.json | $(RUNTIMES)/node22/.done
	mkdir -p $(@D) && cp $(<D)/package.json $< $(@D)
	PATH="$$PWD/$(RUNTIMES)/node22/bin:$$PATH" npm ci --prefix $(@D) --cache $(@D)/cache \
		--ignore-scripts --no-audit --no-fund --loglevel=error
	install $(@D)/node_modules/@anthropic-ai/claude-code-linux-*64/claude $(@D)
	rm -rf $(@D)/node_modules && touch $@

$(REAL_SERVERS)/go/.done:
	$(call conda,$(@D)) gopls=0.20.0 go-nocgo=1.25 >/dev/null
	chmod -R a+rX,go-w $(@D) && touch $@

# uv, and the Python SDK as built for the host's Python, from which the lab's index packs its wheels.
$(REAL_SERVERS)/python/.done:
	$(call conda,$(@D)) mcp=1.28 cryptography uv \
		python=$$(/usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_python_version())') >/dev/null
	chmod -R a+rX,go-w $(@D) && touch $@
