# Lets mcp-launcher, and the bwrap that inherits this profile from it, use user namespaces.
# It confines nothing: that is the jail's job, and the jail denies user namespaces to plugins.
# `mcp-admin setup` rewrites this file; put changes in local/mcp-launcher.

abi <abi/4.0>,
include <tunables/global>

profile mcp-launcher "@BINDIR@/mcp-launcher" flags=(unconfined) {
  userns,

  include if exists <local/mcp-launcher>
}
