VERSION = 0.1.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
LIBEXECDIR ?= $(PREFIX)/libexec
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSCONFDIR ?= /etc
# Every jail sees /usr, so these two must lie outside it.
PLUGIN_DIR ?= /opt/plugins
STATE_DIR ?= /var/lib/mcp-launcher
# The steps of `mcp-admin add` run it in the jail too, so it must lie in /usr.
PYTHON ?= /usr/bin/python3
BWRAP ?= /usr/bin/bwrap
CA_BUNDLE ?= $(firstword $(wildcard /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem) \
	/etc/ssl/certs/ca-certificates.crt)
RUN_DIR ?= /run/mcp-launcher
CGROUPS = $(RUN_DIR)/cgroup
HELPER_DIR = $(LIBEXECDIR)/mcp-launcher
SHARE_DIR = $(DATADIR)/mcp-launcher

preset_uid = $(shell sed -n 's/^.define $(1) //p' profiles.h)
UID_DISCONNECTED := $(call preset_uid,UID_DISCONNECTED)
UID_LOCAL := $(call preset_uid,UID_LOCAL)
UID_EXTERNAL := $(call preset_uid,UID_EXTERNAL)

CFLAGS ?= -g
PKG_CONFIG ?= pkg-config
FORTIFY = $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3)
LANGUAGE = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Wall -Wextra
COMPILE = $(CC) $(LANGUAGE) -O2 $(FORTIFY) -fstack-protector-strong -fstack-clash-protection \
	$(CPPFLAGS) $(CFLAGS)
LINK = -Wl,-z,relro,-z,now,-z,noexecstack $(LDFLAGS)
CORE_FLAGS = -I. -Ibuild -include build/config.h
PROGRAM = $(COMPILE) -pie -o $@ $(filter %.o,$^) -Wl,--gc-sections $(LINK)
LIBRARY = $(COMPILE) -Iplugins -fPIC -shared -o $@ $(filter %.c,$^) $(LINK)

# mkfilter runs on the build machine, so the target must share its constants (errno, ioctl, socket
# types). It also must not have socketcall(2), whose arguments a filter cannot see, or need the
# 32-bit forms of calls, which the table lacks.
MACHINE = $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
ARCH = $(or $(filter x86_64 aarch64 riscv64 loongarch64,$(MACHINE)), \
	$(error there is no system-call table for $(MACHINE)))
CC_FOR_BUILD ?= $(if $(filter $(shell uname -m),$(MACHINE)),$(CC),cc)

# Each program's sources. `make audit` counts them, and sees that no two call each other.
REFUSING = lib/refuse.c lib/audit.c lib/harmless.c
CHECKING = lib/text.c lib/trust.c $(REFUSING)
PARSER = $(addprefix helpers/jail/,manifest.c folder-lines.c host-lines.c settings.c mounts.c) lib/hosts.c $(CHECKING)
CARRYING = helpers/relay/connection.c lib/confine.c lib/support.c
launcher_SOURCES = launcher.c validate.c lib/trust.c $(REFUSING)
loader_SOURCES = loader.c
jail-builder_SOURCES = $(sort $(wildcard helpers/jail/*.c) $(PARSER) lib/home-walk.c lib/message.c lib/support.c)
supervisor_SOURCES = $(wildcard helpers/supervisor/*.c) lib/home-walk.c lib/message.c lib/support.c $(CHECKING)
logger_SOURCES = $(wildcard helpers/logger/*.c) lib/audit.c lib/harmless.c lib/confine.c lib/support.c
relay_SOURCES = $(sort $(filter-out %/inbound.c,$(wildcard helpers/relay/*.c)) $(CARRYING) lib/hosts.c lib/audit.c)
inbound_SOURCES = helpers/relay/inbound.c $(CARRYING)
plan_SOURCES = helpers/plan/main.c helpers/jail/json.c helpers/jail/variables.c $(PARSER)
shares_SOURCES = $(wildcard helpers/shares/*.c) helpers/jail/mount-table.c lib/support.c $(PARSER)

HELPERS = $(addprefix build/,jail-builder supervisor logger relay inbound plan shares)
# These hold secrets. A program that its user cannot read is never dumpable, even as it starts.
PRIVATE_HELPERS = build/jail-builder build/supervisor build/plan
HEADERS = $(wildcard *.h lib/*.h helpers/*/*.h) build/config.h
SETTINGS = VERSION BINDIR SBINDIR HELPER_DIR SHARE_DIR SYSCONFDIR PLUGIN_DIR STATE_DIR BWRAP \
	RUN_DIR CGROUPS PYTHON CA_BUNDLE UID_DISCONNECTED UID_LOCAL UID_EXTERNAL
SUBSTITUTE = sed $(foreach name,$(SETTINGS),-e 's|@$(name)@|$($(name))|g')
ADMIN_PARTS = admin/main.py admin/boot/setup admin/boot/teardown \
	$(sort $(shell find admin/mcp_admin -type f ! -name "*.pyc"))
ADMIN_FOLDERS = $(sort $(dir $(ADMIN_PARTS)))
UNITS = $(wildcard iptables/*.service iptables/*.path admin/boot/*.service)
MANUALS = $(wildcard man/*.[1-8])
TEMPLATES = admin/mcp-admin admin/boot/common.sh admin/completion.bash admin/boot/cgroup \
	admin/mcp_admin/system/config.py iptables/firewall iptables/init-script $(UNITS) $(MANUALS)

.DELETE_ON_ERROR:
.PHONY: all install teardown uninstall clean FORCE

all: launcher loader $(HELPERS) build/weather.so build/rules.v4 build/rules.v6 $(TEMPLATES:%=build/%)

# Rewritten only when a setting changes, which then rebuilds all that holds one.
build/config.h: FORCE
	@mkdir -p build
	@text=$$(printf '#define %s "$(HELPER_DIR)/%s"\n' LOADER loader LOGGER logger \
			JAIL_BUILDER jail-builder SUPERVISOR supervisor RELAY relay INBOUND inbound; \
		printf '#define %s "%s"\n' \
		$(foreach name,$(filter-out UID_%,$(SETTINGS)),$(name) '$($(name))'); \
		printf '#define %s %s\n' $(foreach name,$(filter UID_%,$(SETTINGS)),$(name) '$($(name))')); \
	[ -f $@ ] && [ "$$text" = "$$(cat $@)" ] || echo "$$text" >$@

objects = $(patsubst %.c,build/objects/%.o,$(1))

build/objects/%.o: %.c $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(CORE_FLAGS) -fPIE -ffunction-sections -c -o $@ $<

build/objects/loader.o: build/filters.h
build/objects/helpers/jail/%.o build/objects/helpers/plan/%.o: CORE_FLAGS += $$($(PKG_CONFIG) --cflags jansson)

launcher: LIBRARIES = -lcap
build/jail-builder build/plan: LIBRARIES = $$($(PKG_CONFIG) --libs jansson)
build/logger: LIBRARIES = -lseccomp
build/relay build/inbound: LIBRARIES = -pthread -lseccomp

.SECONDEXPANSION:
launcher loader $(HELPERS): $$(call objects,$$($$(notdir $$@)_SOURCES))
	$(PROGRAM) $(LIBRARIES)

build/mkfilter: scripts/mkfilter.c syscalls.h | build/config.h
	$(CC_FOR_BUILD) $(LANGUAGE) -I. $(CPPFLAGS_FOR_BUILD) $(CFLAGS_FOR_BUILD) -o $@ $< \
		$(LDFLAGS_FOR_BUILD) -lseccomp

build/filters.h: build/mkfilter
	printf '#include <linux/%s.h>\n' filter seccomp >$@
	for kind in unix no_unix; do \
		$< $(ARCH) $$kind >build/$$kind.bpf || exit; \
		echo "static const _Alignas(8) unsigned char BPF_$$kind[] = {"; \
		od -An -v -tu1 build/$$kind.bpf | sed 's/[0-9][0-9]*/&,/g'; \
		echo "}; static const struct sock_fprog FILTER_$$kind = {sizeof BPF_$$kind / 8, (void *)BPF_$$kind};"; \
	done >>$@

build/weather.so: plugins/weather.c plugins/rpc.c $(wildcard plugins/*.h) | build/config.h
	$(LIBRARY) $$($(PKG_CONFIG) --cflags --libs libcurl jansson)

build/rules.%: iptables/rules.% iptables/mangle.sed build/config.h
	sed -f iptables/mangle.sed $< | cat $< - | sed \
		-e 's/owner mcp-disconnected/owner $(UID_DISCONNECTED)/' \
		-e 's/owner mcp-local/owner $(UID_LOCAL)/' -e 's/owner mcp-external/owner $(UID_EXTERNAL)/' >$@

$(TEMPLATES:%=build/%): build/%: % build/config.h
	@mkdir -p $(@D)
	@$(SUBSTITUTE) $< >$@

manual_path = $(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))

# Programs are renamed into place, so that a launch during an upgrade finds each one whole.
install_helpers = for file in $(2); do install -D -m $(1) $$file $(DESTDIR)$(HELPER_DIR)/.new && \
	mv -fT $(DESTDIR)$(HELPER_DIR)/.new $(DESTDIR)$(HELPER_DIR)/$${file\#\#*/} || exit; done
LAUNCHER = $(DESTDIR)$(BINDIR)/mcp-launcher
NEW_LAUNCHER = $(DESTDIR)$(BINDIR)/.mcp-launcher.new

install: all
	$(call install_helpers,755,loader $(filter-out $(PRIVATE_HELPERS),$(HELPERS)) \
		build/iptables/firewall build/admin/boot/cgroup)
	$(call install_helpers,711,$(PRIVATE_HELPERS))
	rm -rf $(addprefix $(DESTDIR)$(HELPER_DIR)/,last-words dry-run exchange outfitter doorman) \
		$(addprefix $(DESTDIR)$(SHARE_DIR)/,add boot commands common.sh doctor mcp_admin plugins.sh)
	install -D -m 644 -t $(DESTDIR)$(HELPER_DIR) build/weather.so
	install -D -m 644 -t $(DESTDIR)$(SHARE_DIR) build/rules.v4 build/rules.v6 iptables/site.conf
	install -D -m 644 -t $(DESTDIR)$(SHARE_DIR)/boot build/admin/boot/common.sh
	install -D -m 755 -t $(DESTDIR)$(SHARE_DIR) build/iptables/init-script
	@$(foreach folder,$(ADMIN_FOLDERS),install -D -m 644 -t $(DESTDIR)$(SHARE_DIR)/$(folder:admin/%=%) \
		$(foreach file,$(ADMIN_PARTS),$(if $(filter $(folder),$(dir $(file))),$(file))) &&) true
	install -m 644 -t $(DESTDIR)$(SHARE_DIR)/mcp_admin/system build/admin/mcp_admin/system/config.py
	install -D -m 644 build/admin/completion.bash $(DESTDIR)$(COMPLETIONDIR)/mcp-admin
	ln -sf mcp-admin $(DESTDIR)$(COMPLETIONDIR)/mcp-launcher
	install -D -m 755 -t $(DESTDIR)$(SBINDIR) build/admin/mcp-admin
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) plugins/mcp_plugin.h
	install -D -m 644 -t $(DESTDIR)$(UNITDIR) $(UNITS:%=build/%)
	$(foreach page,$(MANUALS),install -D -m 644 build/$(page) $(call manual_path,$(page)) &&) true
	install -D -m 4750 launcher $(NEW_LAUNCHER)
	[ ! -u $(LAUNCHER) ] || \
		{ chown --reference=$(LAUNCHER) $(NEW_LAUNCHER) && chmod --reference=$(LAUNCHER) $(NEW_LAUNCHER); }
	mv -fT $(NEW_LAUNCHER) $(LAUNCHER)
	$(if $(DESTDIR),,$(SBINDIR)/mcp-admin setup)

teardown:
	$(if $(DESTDIR),,[ ! -x $(SBINDIR)/mcp-admin ] || $(SBINDIR)/mcp-admin teardown)

uninstall: teardown
	rm -f $(LAUNCHER) $(NEW_LAUNCHER) $(DESTDIR)$(SBINDIR)/mcp-admin \
		$(DESTDIR)$(INCLUDEDIR)/mcp_plugin.h $(addprefix $(DESTDIR)$(UNITDIR)/,$(notdir $(UNITS))) \
		$(foreach page,$(MANUALS),$(call manual_path,$(page))) \
		$(DESTDIR)$(COMPLETIONDIR)/mcp-admin $(DESTDIR)$(COMPLETIONDIR)/mcp-launcher
	rm -rf $(DESTDIR)$(HELPER_DIR) $(DESTDIR)$(SHARE_DIR)

clean:
	rm -rf build launcher loader

include packaging/packaging.mk tests/checks.mk
