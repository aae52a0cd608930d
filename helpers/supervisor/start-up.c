/* The supervisor's side of a start-up, in the order that loader.h gives. Read start_up first. */
#include "supervisor.h"
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MAX_REPORT = 4096 };

static char report[MAX_REPORT]; /* what came up the start-up socket */
static long landlock;
static pid_t plugin; /* as we number it */

/* A refusal of ours is passed on as it is. Other words are bwrap's or the loader's. */
static _Noreturn void refuse_with_words(char *words) {
    static const char ours[] = PROGRAM ": ";
    size_t length = strlen(words);
    if (length > 0 && words[length - 1] == '\n')
        words[length - 1] = '\0';
    if (strncmp(words, ours, strlen(ours)) != 0)
        refuse("the sandbox did not start (%.500s); see DIAGNOSTICS in mcp-launcher(1)",
            length > 0 ? words : "it was killed");
    words[strcspn(words, "\n")] = '\0';
    refuse("%s", words + strlen(ours));
}

enum news { WORDS, LOADER_IS_READY, NOTHING };

/* Warnings, say from ld.so, may come before READY. The kernel tells us who sent it. */
static enum news read_report(const struct launch *launch) {
    if (strlen(report) > sizeof report / 2) /* READY must be heard, however much comes first */
        memset(report + sizeof report / 2, 0, sizeof report / 2);
    struct iovec room = {report + strlen(report), sizeof report - 1 - strlen(report)};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
    struct msghdr message = {.msg_iov = &room,
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control};
    ssize_t size = recvmsg(launch->handles.start_up[SUPERVISOR_END], &message, MSG_DONTWAIT);
    if (size <= 0)
        return NOTHING;
    if (!memchr(room.iov_base, READY, size))
        return WORDS;
    struct ucred sender = {0};
    if (CMSG_FIRSTHDR(&message))
        memcpy(&sender, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof sender);
    plugin = sender.pid;
    return LOADER_IS_READY;
}

void refuse_as_reported(struct launch *launch) {
    if (launch->handles.sandbox > 0)
        end_sandbox(launch);
    while (read_report(launch) == WORDS)
        continue;
    refuse_with_words(report);
}

/* Returns when there is something to read. A signal stays pending for the plugin, and gives the
 * start-up the same grace. */
static void await(struct launch *launch, int fd) {
    enum { AWAITED, SANDBOX, CALLER, SIGNALS, OUTPUT };
    struct pollfd watch[] = {[AWAITED] = {fd, .events = POLLIN},
        [SANDBOX] = {launch->sandbox_fd, .events = POLLIN},
        [CALLER] = {launch->caller_fd, .events = POLLIN},
        [SIGNALS] = {launch->signals_fd, .events = POLLIN},
        [OUTPUT] = {.fd = STDOUT_FILENO}};
    long long work = 0, last_progress = now_ms(), end_of_grace = 0;
    while (true) {
        must(poll(watch, COUNT(watch), TICK_MS) >= 0, "wait");
        if (watch[AWAITED].revents)
            return;
        if (watch[SANDBOX].revents)
            refuse_as_reported(launch);
        if (watch[SIGNALS].revents || watch[OUTPUT].revents) {
            end_of_grace = now_ms() + GRACE_MS;
            watch[SIGNALS].fd = watch[OUTPUT].fd = -1;
        }
        if (watch[CALLER].revents || (end_of_grace && now_ms() >= end_of_grace))
            refuse("the caller has gone or given up before the plugin started; launch it again");
        long long work_now = work_done(launch);
        if (work_now != work)
            last_progress = now_ms();
        work = work_now;
        if (now_ms() - last_progress >= STALL_SECONDS * 1000LL)
            refuse_stalled(launch);
    }
}

/* A task may get stuck on a file system, so it runs in a child. It passes by returning. */
static void run_task(struct launch *launch, void (*task)(const struct launch *)) {
    int verdict[2];
    must(pipe(verdict) == 0, "make a pipe");
    launch->task = fork();
    must(launch->task >= 0, "fork");
    if (launch->task == 0) {
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            must(dup2(verdict[1], fd) == fd, "reach the supervisor");
        become_profile();
        must(prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0, "follow the supervisor");
        task(launch);
        _exit(0);
    }
    must(close(verdict[1]) == 0, "close a pipe");
    char words[MAX_REPORT] = "";
    int status = -1;
    await(launch, verdict[0]);
    must(read(verdict[0], words, sizeof words - 1) >= 0, "hear a verdict");
    waitpid(launch->task, &status, 0);
    launch->task = 0;
    close(verdict[0]);
    if (status != 0)
        refuse_with_words(words);
}

static bool has_plugin(const struct brief *brief) {
    return brief->files[0] != '\0' || brief->command;
}

static void check_workspaces(const struct launch *launch) {
    const struct brief *brief = &launch->brief;
    check_placement(&launch->request, brief);
    for (size_t i = 0; has_plugin(brief) && i < brief->binds.count; i++)
        check_access(&brief->binds.items[i], launch->request.profile.name);
}

static void inspect(const struct launch *launch) {
    inspect_files(&launch->request, &launch->brief);
}

static void seal(const struct launch *launch) {
    seal_mounts(&launch->brief, landlock, plugin);
}

static void log_event(const struct launch *launch, const char *operation, const char *cause) {
    audit(launch->audit_log, audit_subject(&launch->request), operation, cause);
}

/* The child sends it all at once. If it refuses instead, its report says why. */
static void hear_brief(struct launch *launch) {
    int fd = launch->handles.brief[SUPERVISOR_END];
    FILE *in = fdopen(fd, "r");
    must(in != NULL, "hear from the sandbox");
    await(launch, fd);
    if (!receive_brief(&launch->brief, in, launch->request.plugin))
        refuse_as_reported(launch);
}

static void require_plugin(const struct launch *launch) {
    if (has_plugin(&launch->brief))
        return;
    const char *cause = format("no plugin '%s'; install it in " PLUGIN_DIR, launch->request.plugin);
    log_event(launch, "refused", cause);
    say(cause);
    exit(EXIT_NO_PLUGIN);
}

static void give_warnings(const struct launch *launch) {
    struct list blocked = blocked_variables(&launch->brief.manifest);
    for (size_t i = 0; i < blocked.count; i++) {
        warn(launch, format("%s is never passed on; give it a value", blocked.items[i]));
        if (!launch->request.dry_run)
            log_event(launch, "env_vars_blocked", blocked.items[i]);
    }
    struct list warnings = find_warnings(&launch->brief);
    for (size_t i = 0; i < warnings.count; i++)
        warn(launch, warnings.items[i]);
}

static void await_loader(struct launch *launch) {
    enum news news = WORDS;
    while (news == WORDS) {
        await(launch, launch->handles.start_up[SUPERVISOR_END]);
        news = read_report(launch);
    }
    if (news != LOADER_IS_READY)
        refuse_as_reported(launch);
    launch->plugin_fd = open_pidfd(plugin);
    must(launch->plugin_fd >= 0, "find the plugin's process");
}

/* The event comes first, so that a caller cannot keep it from the log by killing us. */
static void let_plugin_go(struct launch *launch) {
    const char go = GO;
    int start_up = launch->handles.start_up[SUPERVISOR_END];
    const char *subject = format(
        "%s,\"version\":\"%s\"", audit_subject(&launch->request), version_of(launch->brief.files));
    audit(launch->audit_log, subject, "launch", "");
    launch->started = true;
    if (send(start_up, &go, 1, 0) != 1)
        shutdown(start_up, SHUT_WR); /* the loader then gives up */
}

static void prepare_socket(int start_up) {
    const int on = 1;
    const struct timeval patience = {.tv_sec = STALL_SECONDS};
    must(setsockopt(start_up, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) == 0, "prepare a socket");
    must(setsockopt(start_up, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0,
        "prepare a socket");
}

void start_up(struct launch *launch) {
    const struct request *request = &launch->request;
    const struct manifest *manifest = &launch->brief.manifest;
    prepare_socket(launch->handles.start_up[SUPERVISOR_END]);
    check_host(request);
    if (request->profile.networked && !request->dry_run)
        require_firewall(launch->probes);

    hear_brief(launch);
    check_caller(&launch->brief, request->caller_uid);
    check_profile(&launch->brief, request->profile.name);
    read_own_settings(&launch->brief); /* only now, as a refusal may repeat a path */
    if (launch->brief.workspaces.count > 0)
        run_task(launch, check_workspaces);
    require_plugin(launch);
    limit_cgroup(launch->handles.all_cgroups, &launch->brief);
    if (manifest->uses_outfitter && !request->dry_run)
        brief_helper(launch);
    if (manifest->uses_relay && !request->dry_run)
        brief_relay(launch);
    if (needs_inspection(request, &launch->brief))
        run_task(launch, inspect);
    give_warnings(launch);
    if (request->dry_run) {
        brief_helper(launch);
        return;
    }

    landlock = landlock_version();
    brief_loader(launch, landlock);
    await_loader(launch);
    confirm_manifest(launch);
    limit_process(plugin, &launch->brief, request->has_cgroup);
    watch_usage(plugin, &launch->brief);
    if (needs_sealing(&launch->brief, landlock))
        run_task(launch, seal);
    let_plugin_go(launch);
}
