/* What the supervisor sends into the sandbox as it starts. */
#include "hosts.h"
#include "supervisor.h"
#include <argz.h>

/* A reader that gets only a part gives up, and its own report says why. */
static void send_bytes(int fd, const void *bytes, size_t size) {
    if (send(fd, bytes, size, MSG_NOSIGNAL) != (ssize_t)size)
        must(shutdown(fd, SHUT_WR) == 0, "reach the sandbox");
}

static void send_text(int fd, const char *text) {
    send_bytes(fd, text, strlen(text) + 1);
}

void brief_relay(const struct launch *launch) {
    int fd = launch->handles.start_up[SUPERVISOR_END];
    struct hosts hosts = read_hosts(&launch->brief.manifest, &launch->request.profile);
    send_bytes(fd, &launch->request, sizeof launch->request);
    send_bytes(fd, launch->probes, sizeof launch->probes);
    send_bytes(fd, &hosts.count, sizeof hosts.count);
    send_bytes(fd, hosts.items, hosts.count * sizeof *hosts.items);
}

void brief_helper(const struct launch *launch) {
    int fd = launch->handles.start_up[SUPERVISOR_END];
    const struct brief *brief = &launch->brief;
    send_bytes(fd, &launch->request, sizeof launch->request);
    send_text(fd, brief->manifest.text);
    send_text(fd, brief->files);
    for (size_t i = 0; launch->request.dry_run && i < brief->passed.count; i++)
        send_text(fd, brief->passed.items[i]);
    send_text(fd, "");
}

static void add_words(char **text, size_t *size, const struct list *words) {
    for (size_t i = 0; i < words->count; i++)
        must(argz_add(text, size, words->items[i]) == 0, "allocate memory");
}

/* A second longer than we allow, so that pid 1 acts only if we cannot. */
static unsigned seconds_to_live(long timeout) {
    return timeout ? timeout + GRACE_MS / 1000 + 1 : 0;
}

void brief_loader(const struct launch *launch, long landlock) {
    const struct brief *brief = &launch->brief;
    struct list writable = writable_places(brief);
    struct list variables = plugin_variables(&launch->request, brief);
    struct orders orders = {
        .size = sizeof orders,
        .lifeline = launch->handles.lifeline[SANDBOX_END],
        .log = launch->handles.log[SANDBOX_END],
        .seconds_to_live = seconds_to_live(brief->limits[TIMEOUT_SECONDS]),
        .writable_count = writable.count,
        .variable_count = variables.count,
    };
    choose_landlock(&orders, landlock, launch);
    if (!brief->manifest.uses_relay) /* the jail's own network has no rules */
        memcpy(orders.probes, launch->probes, sizeof orders.probes);

    char *text = NULL;
    add_words(&text, &orders.text_size, &writable);
    add_words(&text, &orders.text_size, &variables);
    if (brief->command)
        must(argz_add(&text, &orders.text_size, brief->command) == 0, "allocate memory");
    add_words(&text, &orders.text_size, &brief->arguments);
    send_bytes(launch->handles.start_up[SUPERVISOR_END], &orders, sizeof orders);
    send_bytes(launch->handles.start_up[SUPERVISOR_END], text, orders.text_size);
    free(text);
}
