/* The variables that a plugin starts with. */
#include "helpers.h"
#include <fnmatch.h>

#define NODE_OPTIONS "NODE_OPTIONS=--no-global-search-paths --use-openssl-ca"

static const char *const VARIABLES[] = {
    JAIL_PATH, ("HOME=" JAIL_HOME), "LANG=C.UTF-8", "PWD=/app", NULL};

/* For a command. The home may persist, so no runtime may take code or settings from it. */
static const char *const RUNTIME_VARIABLES[] = {NODE_OPTIONS, "npm_config_userconfig=/dev/null",
    "npm_config_cache=/tmp/.npm", "npm_config_update_notifier=false", "NO_UPDATE_NOTIFIER=1",
    "PYTHONUNBUFFERED=1", "PYTHONNOUSERSITE=1", "PYTHONDONTWRITEBYTECODE=1",
    "PYTHONTZPATH=/usr/share/zoneinfo", "PIP_DISABLE_PIP_VERSION_CHECK=1", "UV_NO_CONFIG=1",
    "UV_CACHE_DIR=/tmp/.uv", "UV_TOOL_DIR=/tmp/.uv-tools", "UV_PYTHON_INSTALL_DIR=/tmp/.uv-python",
    "OPENBLAS_NUM_THREADS=2", ("XDG_CACHE_HOME=" JAIL_HOME "/.cache"), NULL};

/* For a command with a network. */
static const char *const NETWORK_VARIABLES[] = {
    ("SSL_CERT_FILE=" CA_BUNDLE), ("REQUESTS_CA_BUNDLE=" CA_BUNDLE), NULL};

static void append_all(struct list *list, const char *const items[]) {
    for (; *items; items++)
        append(list, *items);
}

const char *name_of(const char *variable) {
    return format("%.*s", (int)strcspn(variable, "="), variable);
}

const char *value_of(const char *variable, const char *name) {
    size_t length = strlen(name);
    bool has_name = strncmp(variable, name, length) == 0 && variable[length] == '=';
    return has_name ? variable + length + 1 : NULL;
}

static void append_listed(struct list *variables, const char *listed, const struct list *passed) {
    const char *node_options = value_of(listed, "NODE_OPTIONS");
    if (node_options) /* these add to ours, which must not get lost */
        append(variables, format(NODE_OPTIONS " %s", node_options));
    else if (strchr(listed, '='))
        append(variables, listed);
    else
        for (size_t i = 0; i < passed->count; i++)
            if (value_of(passed->items[i], listed))
                append(variables, passed->items[i]);
}

struct list plugin_variables(const struct request *request, const struct brief *brief) {
    struct list variables = {0};
    append_all(&variables, VARIABLES);
    if (brief->command)
        append_all(&variables, RUNTIME_VARIABLES);
    if (brief->command && request->profile.networked)
        append_all(&variables, NETWORK_VARIABLES);
    for (size_t i = 0; i < brief->variables.count; i++)
        append_listed(&variables, brief->variables.items[i], &brief->passed);
    return variables;
}

struct list blocked_variables(const struct manifest *manifest) {
    struct list blocked = {0};
    for (size_t i = 0; i < manifest->passed_names.count; i++)
        if (matches(manifest->passed_names.items[i], BLOCKED_VARIABLES, FNM_CASEFOLD))
            append(&blocked, manifest->passed_names.items[i]);
    return blocked;
}
