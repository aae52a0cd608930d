# The runtimes that tests/slow/runtimes.bats tries. The lab and the guest mount them at /opt/runtimes.
RUNTIMES = build/tests/runtimes
packages_node20 = nodejs=20
packages_node22 = nodejs=22
packages_node24 = nodejs=24
packages_node25 = nodejs=25
packages_node26 = nodejs=26
packages_deno = deno=2
packages_dotnet = dotnet-runtime=8 icu openssl
PREFIXES = node20 node22 node24 node25 node26 deno dotnet

RUNTIME_FIXTURES = $(PREFIXES:%=$(RUNTIMES)/%/.done) \
	$(addprefix $(RUNTIMES)/programs/,ordinary-go Ordinary.class Ordinary.dll) \
	$(RUNTIMES)/programs/basics.mjs $(RUNTIMES)/programs/basics.py \
	$(RUNTIMES)/bun/bin/bun $(RUNTIMES)/node21/bin/node $(RUNTIMES)/node23/bin/node

conda = rm -rf $(1) && micromamba create -qy --always-copy -p "$$PWD/$(1)" -c conda-forge

$(RUNTIMES)/%/.done:
	$(call conda,$(@D)) --relocate-prefix /runtime $(packages_$*) >/dev/null
	rm -rf $(@D)/include
	chmod -R a+rX,go-w $(@D) && touch $@

$(RUNTIMES)/bun/bin/bun: tests/real/node_modules/.package-lock.json
	install -D tests/real/node_modules/@oven/*/bin/bun $@

# From npm, for want of a build in conda-forge.
$(RUNTIMES)/node%/bin/node: tests/real/node_modules/.package-lock.json
	install -D tests/real/node_modules/node$*-*/bin/node $@

build/tests/compilers/.done:
	$(call conda,$(@D)) go-nocgo dotnet-sdk=8 icu >/dev/null
	touch $@

$(RUNTIMES)/programs/ordinary-go: tests/servers/ordinary.go build/tests/compilers/.done
	GOCACHE="$$PWD/build/tests/compilers/cache" CGO_ENABLED=0 build/tests/compilers/bin/go build -o $@ $<

$(RUNTIMES)/programs/basics.%: tests/servers/basics.%
	install -D -m 644 $< $@

$(RUNTIMES)/programs/Ordinary.class: tests/servers/Ordinary.java
	javac -Xlint:all -Werror -d $(@D) $<

# With the compiler alone: `dotnet build` would go to the network for packages.
DOTNET = build/tests/compilers/lib/dotnet
$(RUNTIMES)/programs/Ordinary.dll: tests/servers/Ordinary.cs build/tests/compilers/.done
	@mkdir -p $(@D)
	DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 $(DOTNET)/dotnet $(DOTNET)/sdk/*/Roslyn/bincore/csc.dll -nologo \
		-warnaserror -out:$@ $$(printf -- '-r:%s ' $(DOTNET)/packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll) $<
	echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}' \
		>$(@:.dll=.runtimeconfig.json)
