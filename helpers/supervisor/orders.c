/* What the supervisor sends into the sandbox as it starts. */
#include "supervisor.h"
#include <argz.h>
#include <stddef.h>

/* A reader that gets only a part gives up, and its own report says why. */
static void send_bytes(int fd, const void *bytes, size_t size) {
    if (send(fd, bytes, size, MSG_NOSIGNAL) != (ssize_t)size)
        must(shutdown(fd, SHUT_WR) == 0, "reach the sandbox");
}

static void send_open(int fd, int descriptor) {
    if (!send_descriptor(fd, descriptor))
        must(shutdown(fd, SHUT_WR) == 0, "reach the sandbox");
}

void brief_relay(const struct launch *launch) {
    int fd = launch->handles.start_up[SUPERVISOR_END];
    const struct hosts *hosts = read_hosts(&launch->brief.manifest, &launch->request.profile);
    send_bytes(fd, &launch->request, sizeof launch->request);
    send_bytes(fd, launch->probes, sizeof launch->probes);
    send_bytes(fd, hosts, offsetof(struct hosts, items) + hosts->count * sizeof *hosts->items);
    send_open(fd, launch->handles.log[SANDBOX_END]);
    if (hosts->listen_count > 0) {
        int doorman = open_door(launch, hosts);
        send_open(fd, doorman);
        close(doorman);
    }
}

static void add_word(char **text, size_t *size, const char *word) {
    must(argz_add(text, size, word) == 0, "allocate memory");
}

static void add_words(char **text, size_t *size, const struct list *words) {
    for (size_t i = 0; i < words->count; i++)
        add_word(text, size, words->items[i]);
}

/* A brief as the launcher's child sends it, after the request and its size. */
void brief_helper(const struct launch *launch) {
    int fd = launch->handles.start_up[SUPERVISOR_END];
    const struct brief *brief = &launch->brief;
    char *text = NULL;
    size_t size = 0;
    add_word(&text, &size, brief->manifest.text);
    add_word(&text, &size, brief->files);
    add_word(&text, &size, END_OF_LIST); /* no helper needs the places */
    if (launch->request.dry_run)
        add_words(&text, &size, &brief->passed);
    add_word(&text, &size, END_OF_LIST);
    send_bytes(fd, &launch->request, sizeof launch->request);
    send_bytes(fd, &size, sizeof size);
    send_bytes(fd, text, size);
    free(text);
}

/* A second longer than we allow, so that pid 1 acts only if we cannot. */
static unsigned seconds_to_live(long timeout) {
    return timeout ? timeout + GRACE_MS / 1000 + 1 : 0;
}

/* The later value stands, in the place of the first. */
static struct list one_of_each_name(struct list variables) {
    struct list kept = {0};
    for (size_t i = 0; i < variables.count; i++) {
        const char *name = name_of(variables.items[i]);
        size_t place = 0;
        while (place < kept.count && !value_of(kept.items[place], name))
            place++;
        if (place == kept.count)
            append(&kept, variables.items[i]);
        else
            kept.items[place] = variables.items[i];
    }
    return kept;
}

void brief_loader(const struct launch *launch, long landlock) {
    const struct brief *brief = &launch->brief;
    struct list writable = writable_places(brief);
    struct list variables = one_of_each_name(plugin_variables(&launch->request, brief));
    struct orders orders = {
        .size = sizeof orders,
        .log = launch->handles.log[SANDBOX_END],
        .launcher = launch->handles.launcher,
        .seconds_to_live = seconds_to_live(brief->limits[TIMEOUT_SECONDS]),
        .writable_count = writable.count,
    };
    choose_landlock(&orders, landlock, launch);
    if (!brief->manifest.uses_relay) /* the jail's own network has no rules */
        memcpy(orders.probes, launch->probes, sizeof orders.probes);

    char *environment = NULL, *text = NULL;
    add_words(&environment, &orders.variables_size, &variables);
    add_words(&text, &orders.text_size, &writable);
    if (brief->command)
        add_word(&text, &orders.text_size, brief->command);
    add_words(&text, &orders.text_size, &brief->arguments);
    int fd = launch->handles.start_up[SUPERVISOR_END];
    send_bytes(fd, &orders, sizeof orders);
    send_bytes(fd, environment, orders.variables_size);
    send_bytes(fd, text, orders.text_size);
    free(environment);
    free(text);
}
