/* The one parser of manifests: their text becomes typed values. The jail builder, the mounter of
 * shares and the plan helper all use it. Read KEYS in manifest.c first. */
#pragma once
#include "lib/hosts.h"
#include "mounts.h"
#include "settings.h"

/* What a manifest says, whoever launches it. A plugin without one has an empty text. */
struct manifest {
    const char *path, *text;
    struct setting *settings; /* its lines, in order */
    size_t setting_count;

    struct list profiles; /* empty if any will do */
    struct list callers;  /* uids in decimal; empty if every member may launch it */

    const char *command; /* NULL for a native plugin */
    struct list arguments;
    struct list variables; /* NAME to take the caller's, or NAME=value */
    bool keeps_state;
    struct mounts scratch;
    struct mounts binds;           /* the bind, ro-bind and socket lines */
    struct mounts shares;          /* the instance-share lines too, with their whole trees */
    struct mounts workspaces;      /* the binds, then the shares */
    struct mounts protected;       /* only their paths in the jail */
    struct mounts trees;           /* the project and ro-project lines */
    struct mounts protected_names; /* their paths start at the project */
    struct limit_setting limits[LIMIT_COUNT];
    /* The first host, proxy or listen line. With one, the plugin gets an empty network, and the
     * relay as its one way out. */
    const struct setting *network_line;
    struct hosts hosts;
};

/* Splits the text into its settings, and takes those that say who may launch the plugin. The text
 * ends with a NUL that size does not count. The manifest must be all zeros. */
void parse_manifest(struct manifest *manifest, const char *path, const char *text, size_t size);

/* The same, for a file that is open already, or for none if the descriptor is -1. */
void read_manifest(struct manifest *manifest, const char *path, int fd);

/* These take the other settings, once the caller may hear their refusals, which can repeat a path.
 * The mounter of shares leaves the network out, so that a slip there keeps no share mounted. */
void take_grants(struct manifest *manifest);
void take_network(struct manifest *manifest);

/* In place of those two, for a file that may hold nothing else. */
void take_only_limits(struct manifest *manifest);

bool allows_profile(const struct manifest *manifest, const struct profile *profile);
bool is_caller(const struct manifest *manifest, uid_t uid);

/* The first line with that key, or NULL. */
const struct setting *find_setting(const struct manifest *manifest, const char *key);
