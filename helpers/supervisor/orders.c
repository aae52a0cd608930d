/* What the supervisor sends into the sandbox as it starts. */
#include "hosts.h"
#include "supervisor.h"
#include <argz.h>
#include <sys/param.h>

/* A reader that gets only a part gives up, and its own report says why. */
static void send_bytes(int fd, const void *bytes, size_t size) {
    if (send(fd, bytes, size, MSG_NOSIGNAL) != (ssize_t)size)
        must(shutdown(fd, SHUT_WR) == 0, "reach the sandbox");
}

static void send_text(int fd, const char *text) {
    send_bytes(fd, text, strlen(text) + 1);
}

void brief_relay(int fd, const struct request *request, const struct brief *brief) {
    struct hosts hosts = read_hosts(&brief->manifest, &request->profile);
    send_bytes(fd, request, sizeof *request);
    send_bytes(fd, &hosts.count, sizeof hosts.count);
    send_bytes(fd, hosts.items, hosts.count * sizeof *hosts.items);
}

void brief_plan_helper(int fd, const struct request *request, const struct brief *brief) {
    send_bytes(fd, request, sizeof *request);
    send_text(fd, brief->manifest.text);
    send_text(fd, brief->files);
    for (size_t i = 0; i < brief->passed.count; i++)
        send_text(fd, brief->passed.items[i]);
    send_text(fd, "");
}

/* A limit that the caller has set lower stays so. */
static void lower(struct rlimit *limit, rlim_t soft, rlim_t hard) {
    limit->rlim_cur = MIN(limit->rlim_cur, soft);
    limit->rlim_max = MIN(limit->rlim_max, hard);
}

static void cap(struct rlimit *limit, rlim_t value) {
    lower(limit, value, value);
}

/* We have the caller's limits, as the loader does. */
static void choose_rlimits(struct rlimit rlimits[], const long limits[], bool has_cgroup) {
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        must(getrlimit(resource, &rlimits[resource]) == 0, "read a limit");
    cap(&rlimits[RLIMIT_CORE], 0);
    cap(&rlimits[RLIMIT_NICE], 0);
    cap(&rlimits[RLIMIT_NPROC], limits[PROCESSES] + 1); /* pid 1 counts too */
    cap(&rlimits[RLIMIT_NOFILE], limits[OPEN_FILES]);
    cap(&rlimits[RLIMIT_FSIZE], limits[FILE_SIZE_MB] * MB);
    if (!has_cgroup)
        cap(&rlimits[RLIMIT_DATA], limits[MEMORY_MB] * MB);
    /* It is soft for its first second, so that SIGXCPU tells why the plugin died. */
    if (limits[CPU_SECONDS])
        lower(&rlimits[RLIMIT_CPU], limits[CPU_SECONDS], limits[CPU_SECONDS] + 1);
}

/* 0 leaves the priority as the caller had it. */
static int choose_nice(long wanted) {
    errno = 0;
    int current = getpriority(PRIO_PROCESS, 0);
    must(errno == 0, "read the priority");
    return wanted > current ? (int)wanted : 0;
}

static void add_words(char **text, size_t *size, const struct list *words) {
    for (size_t i = 0; i < words->count; i++)
        must(argz_add(text, size, words->items[i]) == 0, "allocate memory");
}

void brief_loader(int fd, const struct request *request, const struct brief *brief,
    const struct handles *handles) {
    struct list words = plugin_variables(request, brief);
    struct orders orders = {
        .size = sizeof orders,
        .lifeline = handles->lifeline[SANDBOX_END],
        .log = handles->log[SANDBOX_END],
        .shut_off_host = request->profile.shut_off_host,
        .nice = choose_nice(brief->limits[NICE]),
        .variable_count = words.count,
    };
    choose_rlimits(orders.rlimits, brief->limits, request->has_cgroup);
    if (brief->command)
        append(&words, brief->command);
    char *text = NULL;
    add_words(&text, &orders.text_size, &words);
    add_words(&text, &orders.text_size, &brief->arguments);
    send_bytes(fd, &orders, sizeof orders);
    send_bytes(fd, text, orders.text_size);
    free(text);
}
