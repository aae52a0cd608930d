#include "start-up.h"
#include "cgroup.h"
#include "checks.h"
#include "children.h"
#include "firewall.h"
#include "home-links.h"
#include "inbound.h"
#include "kept-home.h"
#include "lib/audit.h"
#include "lib/harmless.h"
#include "lock-mounts.h"
#include "rlimits.h"
#include "stall.h"
#include "usage.h"
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MAX_REPORT = 4096 };

static char report[MAX_REPORT]; /* what came up the start-up socket */

/* A refusal of ours is passed on as it is, without any warnings of ld.so's before it. Other words
 * are bwrap's or the loader's. */
static _Noreturn void refuse_with_words(char *words) {
    static const char ours[] = "\n" PROGRAM ": ";
    size_t length = strlen(words);
    if (length > 0 && words[length - 1] == '\n')
        words[length - 1] = '\0';
    char *rest = strstr(format("\n%s", words), ours);
    char *cause = rest ? strtok(rest + 1, "\n") + strlen(PROGRAM ": ") : "";
    char *bracket = strrchr(cause, '['), code[MAX_CODE + 1];
    if (!bracket || sscanf(bracket, "[%24[a-z-]]", code) != 1)
        refuse("sandbox-failed",
            "the sandbox did not start (%.500s); see DIAGNOSTICS in mcp-launcher(1)",
            length > 0 ? words : "it was killed");
    bracket[-1] = '\0';
    tell_refusal(code, harmless(cause));
    exit(same(code, "no-plugin") ? EXIT_NO_PLUGIN : EXIT_REFUSED);
}

enum news { WORDS, IS_READY, NOTHING };

/* Warnings, say from ld.so, may come before READY. The kernel tells us who sent it. */
static enum news read_report(struct launch *launch) {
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
    launch->plugin = sender.pid;
    return IS_READY;
}

void refuse_as_reported(struct launch *launch) {
    if (launch->handles.sandbox > 0)
        end_sandbox(launch);
    while (read_report(launch) == WORDS)
        continue;
    refuse_if_home_was_erased(launch, report);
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
            refuse("caller-gone",
                "the caller has gone or given up before the plugin started; launch it again");
        long long work_now = work_done(launch);
        if (work_now != work)
            last_progress = now_ms();
        work = work_now;
        if (now_ms() - last_progress >= STALL_SECONDS * 1000LL)
            refuse_stalled(launch);
    }
}

/* A task may get stuck on a file system, so it runs in a child. It passes by returning. Its stdout
 * leads to the caller's stderr. */
static void run_task(struct launch *launch, void (*task)(const struct launch *)) {
    int verdict[2];
    must(pipe(verdict) == 0, "make a pipe");
    launch->task = fork();
    must(launch->task >= 0, "fork");
    if (launch->task == 0) {
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            must(dup2(verdict[1], fd) == fd, "reach the supervisor");
        must(dup2(launch->handles.notes[SANDBOX_END], STDOUT_FILENO) >= 0, "reach the log");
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

/* The builder sends each message all at once, and closes the pipe after the last. If it refuses
 * instead, its report says why. */
static void hear_builder(struct launch *launch) {
    const struct message messages[] = {
        folders_as_message(&launch->host_folders), as_message(&launch->config)};
    int fd = launch->handles.config[SUPERVISOR_END];
    FILE *in = fdopen(fd, "r");
    must(in != NULL, "allocate memory");
    for (size_t i = 0; i < COUNT(messages); i++) {
        await(launch, fd);
        if (!read_next_message(in, messages[i]))
            refuse_as_reported(launch);
    }
    fclose(in);
}

/* To the relay or the loader. One that gets only a part gives up, and its own report says why.
 * Returns the inbound helper's end of a socket to the relay, or -1 if there is to be none. */
static int send_probes(const struct launch *launch) {
    int start_up = launch->handles.start_up[SUPERVISOR_END];
    int line[2] = {-1, -1};
    bool was_sent = send(start_up, launch->probes, sizeof launch->probes, MSG_NOSIGNAL) ==
        sizeof launch->probes;
    if (was_sent && launch->config.lists[INBOUND_PORTS].count > 0) {
        must(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, line) == 0, "make a socket");
        was_sent = send_descriptor(start_up, line[1]);
        close(line[1]);
    }
    if (!was_sent)
        must(shutdown(start_up, SHUT_WR) == 0, "reach the sandbox");
    return line[0];
}

static void await_ready(struct launch *launch) {
    enum news news = WORDS;
    while (news == WORDS) {
        await(launch, launch->handles.start_up[SUPERVISOR_END]);
        news = read_report(launch);
    }
    if (news != IS_READY)
        refuse_as_reported(launch);
}

/* Our uid made the jail's user namespace, so we may enter it. */
static void work_in_jail(const struct launch *launch) {
    int jail = open_pidfd(launch->plugin);
    must(jail >= 0 && setns(jail, CLONE_NEWUSER | CLONE_NEWNS) == 0, "enter the jail");
    lock_mounts(launch);
    make_home_links(launch);
}

/* The jail is built, and the plugin's process waits for the word. */
static void finish_jail(struct launch *launch) {
    launch->plugin_fd = open_pidfd(launch->plugin);
    must(launch->plugin_fd >= 0, "find the plugin's process");
    confirm_manifest(launch);
    limit_process(launch);
    watch_usage(launch);
    hold_home(launch);
    if (has_mounts_to_lock(launch) || launch->config.lists[HOME_LINKS].count > 0)
        run_task(launch, work_in_jail);
}

static void send_go(const struct launch *launch) {
    const char go = GO;
    int start_up = launch->handles.start_up[SUPERVISOR_END];
    if (send(start_up, &go, 1, 0) != 1)
        shutdown(start_up, SHUT_WR); /* the loader then gives up */
}

/* The event comes first, so that a caller cannot keep it from the log by killing us. */
static void let_plugin_go(struct launch *launch) {
    char project[MAX_ESCAPED + 1] = "";
    if (launch->config.has_project)
        escape_for_json(project, harmless(format("%s", launch->config.working_folder)));
    const char *subject = format("%s,\"version\":\"%s\",\"project\":\"%s\"",
        audit_subject(&launch->request), launch->config.version, project);
    audit(launch->audit_log, subject, "launch", NULL, "");
    launch->started = true;
    send_go(launch);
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
    prepare_socket(launch->handles.start_up[SUPERVISOR_END]);
    check_host();
    if (request->profile.networked && request->action == LAUNCH)
        require_firewall(launch->probes);
    if (builds_jail(request))
        hear_builder(launch);
    int inbound = request->action == LAUNCH ? send_probes(launch) : -1;
    await_ready(launch);

    /* The builder has had its say. Its walk over the files was not held to the plugin's limits. */
    if (builds_jail(request))
        limit_cgroup(launch);
    if (request->action != LAUNCH) {
        send_go(launch);
        return;
    }
    if (inbound >= 0)
        start_inbound(launch, inbound);
    finish_jail(launch);
    let_plugin_go(launch);
}
