/* Parts of a plan or a manifest as JSON. In a json_pack format, "s?" is a string or null, and "o"
 * takes a value over. */
#pragma once
#include "manifest.h"
#include <jansson.h>

/* A project's path, or a link of the host's, can hold any bytes. JSON and a terminal cannot. */
const char *printable(const char *path);

/* What a mount is called in a dry run, and the source that is shown for it, or NULL. */
const char *kind_name(const struct mount *mount);
const char *shown_source(const struct mount *mount);

void push(json_t *array, json_t *value);
json_t *list_as_json(const struct list *list);
json_t *mounts_as_json(const struct mounts *mounts);

void print_json(const json_t *value);

/* Prints the object, with the members that the relay acts on added. */
void print_with_hosts(json_t *object, const struct hosts *hosts);
