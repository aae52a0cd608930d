#include "site-limits.h"

#define SITE_LIMITS SYSCONFDIR "/mcp-launcher/defaults.conf"

/* -1 if the site has none. A file that cannot be read must not pass for that. */
static int open_site_limits(void) {
    struct stat found;
    if (lstat(SITE_LIMITS, &found) != 0) {
        if (errno == ENOENT)
            return -1;
        refuse("bad-install", "cannot look for " SITE_LIMITS ": %m; run 'sudo mcp-admin setup'");
    }
    int fd = open(SITE_LIMITS, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno == EACCES)
        refuse("bad-manifest",
            "cannot read " SITE_LIMITS ": %m; run 'sudo chmod 644 " SITE_LIMITS "'");
    if (fd < 0)
        refuse("bad-manifest", "cannot read " SITE_LIMITS ": %m; make it a plain file of root's");
    return fd;
}

void apply_site_limits(struct manifest *manifest) {
    static struct manifest site;
    int fd = open_site_limits();
    if (fd < 0)
        return;
    read_manifest(&site, SITE_LIMITS, fd);
    take_only_limits(&site);
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (!find_setting(manifest, site.limits[limit].key))
            manifest->limits[limit] = site.limits[limit];
}
