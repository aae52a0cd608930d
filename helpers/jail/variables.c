#include "variables.h"
#include "lib/loader-config.h"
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

/* A caller's variable is passed on only if the manifest names it, and these not even then. They are
 * a shell's patterns, and letter case is ignored. */
static const char *const BLOCKED_VARIABLES[] = {"LD_*", "NODE_OPTIONS", "NODE_PATH",
    "*_NODE_OPTIONS", "PYTHON*", "PERL5*", "BASH_ENV", "ENV", "SHELL", "PATH", "HOME", "PWD",
    "TMPDIR", "GCONV_PATH", "GLIBC_TUNABLES", "OPENSSL_CONF", NULL};

bool is_blocked(const char *name) {
    return matches(name, BLOCKED_VARIABLES, FNM_CASEFOLD);
}

const char *value_of(const char *variable, const char *name) {
    size_t length = strlen(name);
    bool has_name = strncmp(variable, name, length) == 0 && variable[length] == '=';
    return has_name ? variable + length + 1 : NULL;
}

/* The rest of the limit is for the runtime itself, its stacks and its buffers. */
static long heap_mb(const struct manifest *manifest) {
    return manifest->limits[MEMORY_MB].value * 3 / 4;
}

static const char *v8_options(const struct manifest *manifest, char separator) {
    long young_mb = MAX(1, MIN(16, manifest->limits[MEMORY_MB].value / 32));
    return format("--max-old-space-size=%ld%c--max-semi-space-size=%ld", heap_mb(manifest),
        separator, young_mb);
}

/* With any option for V8, Node compiles its own library afresh, which costs a tenth of a server's
 * start. Without one, its heap is half of what it finds in a cgroup's files, within these bounds.
 */
long memory_shown_to_node(const struct manifest *manifest) {
    enum { LEAST_HEAP_MB = 256, MOST_HEAP_MB = 2048 };
    bool can_be_shown = heap_mb(manifest) >= LEAST_HEAP_MB && heap_mb(manifest) <= MOST_HEAP_MB;
    return can_be_shown ? 2 * heap_mb(manifest) * MB : 0;
}

static const char *node_options(const struct manifest *manifest) {
    const char *always = "NODE_OPTIONS=--no-global-search-paths --use-openssl-ca";
    return memory_shown_to_node(manifest) ? always
                                          : format("%s %s", always, v8_options(manifest, ' '));
}

/* A runtime cannot see its limit from in the jail. It would size its heap by the host's memory, and
 * be killed before it thought of collecting garbage. */
static void append_memory_hints(struct list *variables, const struct manifest *manifest) {
    append(variables, node_options(manifest));
    append(variables, format("DENO_V8_FLAGS=%s", v8_options(manifest, ',')));
    append(variables, format("BUN_JSC_forceRAMSize=%ld", heap_mb(manifest) * MB));
    append(variables, format("GOMEMLIMIT=%ldMiB", heap_mb(manifest)));
    append(variables, format("JAVA_TOOL_OPTIONS=-XX:ErgoHeapSizeLimit=%ldm", heap_mb(manifest)));
    append(variables, format("DOTNET_GCHeapHardLimit=%lx", heap_mb(manifest) * MB));
}

/* A variable that names a missing file is worse than none. */
static void append_ca_bundle(struct list *variables) {
    for (const char *const *bundle = CA_BUNDLES; *bundle; bundle++) {
        if (access(*bundle, R_OK) != 0)
            continue;
        append(variables, format("SSL_CERT_FILE=%s", *bundle));
        append(variables, format("REQUESTS_CA_BUNDLE=%s", *bundle));
        return;
    }
}

static void append_callers(struct plan *plan, const char *name) {
    for (size_t i = 0; i < plan->caller_variables.count; i++)
        if (value_of(plan->caller_variables.items[i], name))
            append(&plan->variables, plan->caller_variables.items[i]);
}

static void append_listed(struct plan *plan, const char *listed) {
    const char *more_options = value_of(listed, "NODE_OPTIONS");
    if (more_options) /* these add to ours, which must not get lost */
        append(&plan->variables, format("%s %s", node_options(&plan->manifest), more_options));
    else if (strchr(listed, '='))
        append(&plan->variables, listed);
    else if (!is_blocked(listed))
        append_callers(plan, listed);
}

void plan_variables(struct plan *plan) {
    const struct manifest *manifest = &plan->manifest;
    append_all(&plan->variables, VARIABLES);
    if (manifest->command) {
        append_memory_hints(&plan->variables, manifest);
        append_all(&plan->variables, RUNTIME_VARIABLES);
    }
    if (manifest->command && plan->request.profile.networked)
        append_ca_bundle(&plan->variables);
    for (size_t i = 0; i < manifest->variables.count; i++)
        append_listed(plan, manifest->variables.items[i]);
    if (plan->project)
        append(&plan->variables, format("PWD=%s", plan->project));
}

const char *working_folder(const struct plan *plan) {
    const char *folder = "";
    for (size_t i = 0; i < plan->variables.count; i++)
        if (value_of(plan->variables.items[i], "PWD"))
            folder = value_of(plan->variables.items[i], "PWD");
    return folder;
}
