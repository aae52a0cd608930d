/* The variables that a plugin starts with. */
#include "helpers.h"
#include <fnmatch.h>
#include <sys/param.h>

static const char *const VARIABLES[] = {
    JAIL_PATH, ("HOME=" JAIL_HOME), "LANG=C.UTF-8", "PWD=/app", NULL};

/* For a command. The home may persist, so no runtime may take code or settings from it. */
static const char *const RUNTIME_VARIABLES[] = {"npm_config_userconfig=/dev/null",
    "npm_config_cache=/tmp/.npm", "npm_config_update_notifier=false", "NO_UPDATE_NOTIFIER=1",
    "PYTHONUNBUFFERED=1", "PYTHONNOUSERSITE=1", "PYTHONDONTWRITEBYTECODE=1",
    "PYTHONTZPATH=/usr/share/zoneinfo", "PIP_DISABLE_PIP_VERSION_CHECK=1", "UV_NO_CONFIG=1",
    "UV_CACHE_DIR=/tmp/.uv", "UV_TOOL_DIR=/tmp/.uv-tools", "UV_PYTHON_INSTALL_DIR=/tmp/.uv-python",
    "DENO_NO_UPDATE_CHECK=1", "DENO_TLS_CA_STORE=system,mozilla",
    "BUN_RUNTIME_TRANSPILER_CACHE_PATH=0", "BUN_INSTALL_CACHE_DIR=/tmp/.bun",
    /* Otherwise .NET sizes a file in memory to 2 TB, and dies at the limit on a file's size. */
    "DOTNET_EnableWriteXorExecute=0", "DOTNET_EnableDiagnostics=0", "OPENBLAS_NUM_THREADS=2",
    ("XDG_CACHE_HOME=" JAIL_HOME "/.cache"), NULL};

/* Where hosts keep their CA certificates in one file. The jail has each at the same path. */
static const char *const CA_BUNDLES[] = {CA_BUNDLE, "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ca-certificates/extracted/tls-ca-bundle.pem", "/var/lib/ca-certificates/ca-bundle.pem",
    "/etc/ssl/cert.pem", NULL};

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

/* The rest of the limit is for the runtime itself, its stacks and its buffers. */
static long heap_mb(const struct brief *brief) {
    return brief->limits[MEMORY_MB] * 3 / 4;
}

static const char *v8_options(const struct brief *brief, char separator) {
    long young_mb = MAX(1, MIN(16, brief->limits[MEMORY_MB] / 32));
    return format(
        "--max-old-space-size=%ld%c--max-semi-space-size=%ld", heap_mb(brief), separator, young_mb);
}

/* With any option for V8, Node compiles its own library afresh, which costs a tenth of a server's
 * start. Without one, its heap is half of what it finds in a cgroup's files, within these bounds.
 */
long memory_shown_to_node(const struct brief *brief) {
    enum { LEAST_HEAP_MB = 256, MOST_HEAP_MB = 2048 };
    bool can_be_shown = heap_mb(brief) >= LEAST_HEAP_MB && heap_mb(brief) <= MOST_HEAP_MB;
    return can_be_shown ? 2 * heap_mb(brief) * MB : 0;
}

static const char *node_options(const struct brief *brief) {
    const char *always = "NODE_OPTIONS=--no-global-search-paths --use-openssl-ca";
    return memory_shown_to_node(brief) ? always : format("%s %s", always, v8_options(brief, ' '));
}

/* A runtime cannot see its limit from in the jail. It would size its heap by the host's memory, and
 * be killed before it thought of collecting garbage. */
static void append_memory_hints(struct list *variables, const struct brief *brief) {
    append(variables, node_options(brief));
    append(variables, format("DENO_V8_FLAGS=%s", v8_options(brief, ',')));
    append(variables, format("BUN_JSC_forceRAMSize=%ld", heap_mb(brief) * MB));
    append(variables, format("GOMEMLIMIT=%ldMiB", heap_mb(brief)));
    append(variables, format("JAVA_TOOL_OPTIONS=-XX:ErgoHeapSizeLimit=%ldm", heap_mb(brief)));
    append(variables, format("DOTNET_GCHeapHardLimit=%lx", heap_mb(brief) * MB));
}

/* A variable that names a missing file is worse than none. */
static void append_ca_bundle(struct list *variables) {
    for (const char *const *bundle = CA_BUNDLES; *bundle; bundle++) {
        if (faccessat(AT_FDCWD, *bundle, R_OK, AT_EACCESS) != 0)
            continue;
        append(variables, format("SSL_CERT_FILE=%s", *bundle));
        append(variables, format("REQUESTS_CA_BUNDLE=%s", *bundle));
        return;
    }
}

static void append_listed(struct list *variables, const char *listed, const struct brief *brief) {
    const struct list *passed = &brief->passed;
    const char *more_options = value_of(listed, "NODE_OPTIONS");
    if (more_options) /* these add to ours, which must not get lost */
        append(variables, format("%s %s", node_options(brief), more_options));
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
    if (brief->command) {
        append_memory_hints(&variables, brief);
        append_all(&variables, RUNTIME_VARIABLES);
    }
    if (brief->command && request->profile.networked)
        append_ca_bundle(&variables);
    for (size_t i = 0; i < brief->variables.count; i++)
        append_listed(&variables, brief->variables.items[i], brief);
    return variables;
}

struct list blocked_variables(const struct manifest *manifest) {
    struct list blocked = {0};
    for (size_t i = 0; i < manifest->passed_names.count; i++)
        if (matches(manifest->passed_names.items[i], BLOCKED_VARIABLES, FNM_CASEFOLD))
            append(&blocked, manifest->passed_names.items[i]);
    return blocked;
}
