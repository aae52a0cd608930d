# What a distribution expects beside the programs, and the Debian package.
.PHONY: deb install-packaging uninstall-packaging

SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
TMPFILESDIR ?= $(PREFIX)/lib/tmpfiles.d
# Nothing is staged here: an older AppArmor would fail on the profile, so setup decides.
APPARMORDIR ?= $(SYSCONFDIR)/apparmor.d

PACKAGING = $(addprefix build/packaging/,sysusers.conf tmpfiles.conf apparmor apparmor.profile)
SETTINGS += APPARMORDIR

all: $(PACKAGING)
install: install-packaging
uninstall: uninstall-packaging

$(PACKAGING): build/%: % build/config.h
	@mkdir -p $(@D)
	@$(SUBSTITUTE) $< >$@

install-packaging: all
	install -D -m 644 build/packaging/sysusers.conf $(DESTDIR)$(SYSUSERSDIR)/mcp-launcher.conf
	install -D -m 644 build/packaging/tmpfiles.conf $(DESTDIR)$(TMPFILESDIR)/mcp-launcher.conf
	install -D -m 755 -t $(DESTDIR)$(HELPER_DIR) build/packaging/apparmor
	install -D -m 644 -t $(DESTDIR)$(SHARE_DIR) build/packaging/apparmor.profile

uninstall-packaging: teardown
	rm -f $(DESTDIR)$(SYSUSERSDIR)/mcp-launcher.conf $(DESTDIR)$(TMPFILESDIR)/mcp-launcher.conf

# From a copy, as debhelper wants debian/ at the top and cleans the tree that it builds in.
deb:
	@[ "$$(dpkg-parsechangelog -l packaging/debian/changelog -S Version)" = $(VERSION) ] || \
		{ echo 'packaging/debian/changelog needs an entry for $(VERSION)' >&2 && exit 1; }
	rm -rf build/deb build/mcp-launcher_*.deb && mkdir -p build/deb/source
	tar -c --exclude=./.git --exclude=./build --exclude=./launcher --exclude=./loader \
		--exclude=node_modules . | tar -C build/deb/source -x --no-same-owner
	cp -R packaging/debian build/deb/source
	cd build/deb/source && dpkg-buildpackage --build=binary --no-sign
	cp build/deb/mcp-launcher_*.deb build
