/* logger AUDIT-SUBJECT LINES-PER-SECOND LINE-BYTES [--notes]: copies a plugin's stderr, which is
 * our stdin, to the client's, capped and made harmless. It always reads, so the plugin never waits
 * for the client. The supervisor starts it with every signal blocked, and sends SIGUSR1 when the
 * sandbox is gone.
 *
 * With --notes, descriptor 1 brings the lines of the other helpers, which pass as they are. A
 * supervisor from before an upgrade has no such pipe. */
#include "lib/audit.h"
#include "lib/confine.h"
#include "lib/harmless.h"
#include "lib/limits.h"
#include "lib/support.h"
#include "rate-limit.h"
#include <err.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/time.h>

enum { SUMMARY_MS = 60000, LAST_WORDS_MS = 1000, SUMMARY_BYTES = 200 };
enum { LAST_LINES = 100, RECENT_MS = 10000 };
enum { INPUT, NOTES, OUTPUT, FINISH, WATCH_COUNT };
enum { NOTES_FD = STDOUT_FILENO, ROOM_FOR_NOTES = 64 * 1024 };

static const char OURS[] = PROGRAM ":";

static char line[65536 + 2], queue[256 * 1024 + ROOM_FOR_NOTES];
static size_t line_length, line_limit, queued;
static bool is_mid_line; /* of what the client has been given */
static struct rate_limit rate;
static unsigned long long dropped_lines, dropped_bytes;
static long long summary_due;
static const char *subject;
static int audit_log;
static enum limit complaint = LIMIT_COUNT;
static unsigned long long lines_since_complaint;
static long long complained_at;

static void report_loss(const char *cause) {
    char counted[512];
    snprintf(counted, sizeof counted, "%s,\"dropped_lines\":%llu,\"dropped_bytes\":%llu", subject,
        dropped_lines, dropped_bytes);
    audit(audit_log, counted, "log_rate_limit_exceeded", "log-limit", cause);
}

static bool enqueue(const char *bytes, size_t size, size_t room_to_leave) {
    if (queued + size + room_to_leave > sizeof queue)
        return false;
    memcpy(queue + queued, bytes, size);
    queued += size;
    return true;
}

/* How the C library and the common runtimes put it. A runtime prints its stack after that. */
static void note_complaint(size_t length) {
    static const struct {
        const char *words;
        enum limit limit;
    } complaints[] = {{"out of memory", MEMORY_MB}, {"Out of memory", MEMORY_MB},
        {"lang.OutOfMemoryError", MEMORY_MB}, {"OutOfMemoryException", MEMORY_MB},
        {"MemoryError:", MEMORY_MB}, {"oo many open files", OPEN_FILES},
        {"ile too large", FILE_SIZE_MB}, {"can't start new thread", PROCESSES},
        {"unable to create native thread", PROCESSES},
        {"failed to create new OS thread", PROCESSES}, {"pthread_create failed", PROCESSES},
        {"pthread_create:", PROCESSES}, {"uv_thread_create", PROCESSES}, {"Cannot fork", PROCESSES},
        {"fork: Resource temporarily", PROCESSES}};
    if (++lines_since_complaint > LAST_LINES)
        complaint = LIMIT_COUNT;
    for (size_t i = 0; i < COUNT(complaints); i++) {
        if (!memmem(line, length, complaints[i].words, strlen(complaints[i].words)))
            continue;
        complaint = complaints[i].limit;
        lines_since_complaint = 0;
        complained_at = now_ms();
    }
}

static bool starts_as_ours(const char *text) {
    return strncmp(text, OURS, strlen(OURS)) == 0;
}

/* The two are of one length, so the line stays within its limit. */
static void disown(char *text) {
    static const char theirs[sizeof OURS] = "(the plugin):";
    if (starts_as_ours(text))
        memcpy(text, theirs, sizeof theirs - 1);
}

static void pass_or_drop(size_t length) {
    if (take_credit(&rate)) {
        static char text[sizeof line];
        size_t size = length - (length > 0 && line[length - 1] == '\r');
        for (size_t i = 0; i < size; i++)
            text[i] = (char)(line[i] ? line[i] : '?');
        text[size] = '\0';
        disown(text);
        harmless(text)[size] = '\n';
        note_complaint(length);
        if (enqueue(text, size + 1, ROOM_FOR_NOTES + SUMMARY_BYTES))
            return;
    }
    if (dropped_lines++ == 0)
        summary_due = now_ms() + SUMMARY_MS;
    dropped_bytes += length;
}

/* A line over the limit goes on as further lines, each of which counts. */
static void split_long_line(void) {
    size_t cut = line_limit;
    while (cut > line_limit - 3 && (line[cut] & 0xc0) == 0x80)
        cut--; /* between characters */
    pass_or_drop(cut);
    line_length -= cut;
    memmove(line, line + cut, line_length);
}

static bool read_input(void) {
    static char bytes[65536];
    ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
    refill(&rate, now_ms());
    for (ssize_t i = 0; i < size; i++) {
        if (bytes[i] == '\n') {
            pass_or_drop(line_length);
            line_length = 0;
            continue;
        }
        line[line_length++] = bytes[i];
        if (line_length > line_limit)
            split_long_line();
    }
    if (!has_credit(&rate))
        poll(NULL, 0, 1); /* no limit of the sandbox holds us, so a flood must not keep us busy */
    return size > 0 || (size < 0 && errno == EAGAIN);
}

/* Each line is written at once, and the buffer holds all that a pipe of the usual size can. */
static bool read_notes(void) {
    static char bytes[ROOM_FOR_NOTES];
    ssize_t size = read(NOTES_FD, bytes, sizeof bytes);
    const char *last_newline = size > 0 ? memrchr(bytes, '\n', size) : NULL;
    if (last_newline)
        enqueue(bytes, last_newline - bytes + 1, SUMMARY_BYTES);
    return size > 0;
}

static void summarise(void) {
    char amount[64], text[SUMMARY_BYTES];
    snprintf(
        amount, sizeof amount, "dropped %llu lines (%llu bytes)", dropped_lines, dropped_bytes);
    int size = snprintf(text, sizeof text,
        PROGRAM ": %s of stderr; read it sooner, or raise log-lines-per-second [log-limit]\n",
        amount);
    enqueue(text, size, 0);
    report_loss(amount);
    dropped_lines = dropped_bytes = 0;
}

/* O_NONBLOCK would change the client's descriptor too. After POLLOUT a small write does not wait,
 * unless another writer got in first; then the timer ends it. False once the client has closed. */
static bool write_output(void) {
    size_t size = MIN(queued, PIPE_BUF);
    const char *last_newline = memrchr(queue, '\n', size);
    if (last_newline)
        size = last_newline - queue + 1;
    else if (size > 1 && starts_as_ours(queue + size)) /* another writer may end the line for us */
        size--;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100000}, {0, 100000}}, NULL);
    ssize_t written = write(STDERR_FILENO, queue, size);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    if (written < 0)
        return errno == EINTR || errno == EAGAIN;
    if (written > 0)
        is_mid_line = queue[written - 1] != '\n';
    queued -= written;
    memmove(queue, queue + written, queued);
    return true;
}

static void drop_queue(void) {
    for (size_t i = 0; i < queued; i++)
        if (queue[i] == '\n')
            dropped_lines++;
        else
            dropped_bytes++;
}

static void interrupt(int number) {
    (void)number;
}

/* Returns the descriptor on which SIGUSR1 arrives. */
static int prepare(bool has_notes) {
    static const char *const calls[] = {"read", "write", "poll", "ppoll", "sendto", "setitimer",
        "clock_gettime", "rt_sigreturn", "restart_syscall", "exit_group", NULL};
    sigset_t finish, timer;
    sigemptyset(&finish);
    sigemptyset(&timer);
    sigaddset(&finish, SIGUSR1);
    sigaddset(&timer, SIGALRM);
    int fd = signalfd(-1, &finish, 0);
    if (fd < 0 || prctl(PR_SET_PDEATHSIG, SIGUSR1, 0, 0, 0) ||
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL) ||
        sigprocmask(SIG_UNBLOCK, &timer, NULL) || fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK))
        err(1, "cannot start");
    if (!has_notes)
        close(STDOUT_FILENO); /* the protocol's, not ours */
    if (!confine(calls, NOTHING_MORE))
        errx(1, "cannot confine itself");
    return fd;
}

int main(int argc, char *argv[]) {
    bool has_notes = argc == 5;
    if (argc != 4 && !has_notes)
        errx(2, "only mcp-launcher runs this");
    rate = new_rate_limit(strtod(argv[2], NULL), now_ms());
    line_limit = strtoul(argv[3], NULL, 10);
    line_limit = MAX(16, MIN(line_limit, sizeof line - 2));
    subject = argv[1];
    audit_log = open_audit();
    struct pollfd watch[] = {[INPUT] = {STDIN_FILENO, POLLIN, 0},
        [NOTES] = {has_notes ? NOTES_FD : -1, POLLIN, 0},
        [OUTPUT] = {STDERR_FILENO, POLLOUT, 0},
        [FINISH] = {prepare(has_notes), POLLIN, 0}};
    bool client_listens = true;

    for (long long deadline = LLONG_MAX; now_ms() < deadline;) {
        bool finishing = deadline != LLONG_MAX;
        watch[OUTPUT].fd = queued && client_listens ? STDERR_FILENO : -1;
        if (watch[INPUT].fd < 0 && watch[NOTES].fd < 0 && watch[OUTPUT].fd < 0)
            break;
        if (poll(watch, WATCH_COUNT, finishing ? 50 : dropped_lines ? 1000 : -1) < 0)
            err(1, "cannot wait");
        if (watch[FINISH].revents) {
            watch[FINISH].fd = -1;
            deadline = MIN(deadline, now_ms() + LAST_WORDS_MS);
        }
        if (watch[OUTPUT].revents)
            client_listens = write_output();
        if (watch[NOTES].revents && !read_notes())
            watch[NOTES].fd = -1;
        if (watch[INPUT].revents && !read_input()) {
            watch[INPUT].fd = -1;
            deadline = MIN(deadline, now_ms() + LAST_WORDS_MS);
            if (line_length)
                pass_or_drop(line_length);
        }
        if (dropped_lines && (watch[INPUT].fd < 0 || now_ms() >= summary_due))
            summarise();
    }
    if (client_listens)
        drop_queue();
    if (dropped_lines)
        report_loss("the client did not read the end of stderr");
    bool is_recent = complaint != LIMIT_COUNT && now_ms() - complained_at < RECENT_MS;
    int status = is_recent ? COMPLAINT + (int)complaint : 0;
    return is_mid_line ? status + MID_LINE : status;
}
