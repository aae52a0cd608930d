#include "kept-home.h"
#include "children.h"
#include "lib/home-marks.h"
#include "usage.h"
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* The pause after a walk, as a multiple of its cost: if the plugin has since written enough to pass
 * the limit, and if not. A home can also grow with no write that we see, as by fallocate(2). */
enum { BUSY_PAUSE = 10, IDLE_PAUSE = 1000, SHORTEST_IDLE_PAUSE_MS = 3000 };

/* A home that is over its limit may grow by this part of it, or no server could start and shrink
 * it. */
enum { SLACK_DIVISOR = 10 };

static int home = -1, answer = -1;
static long long allowed_bytes = LLONG_MAX;
static struct home_size last_size;
static long long last_look_ms, written_before;

static void remember(const struct launch *launch, struct home_size size) {
    long long limit = limit_of(launch, STATE_MB) * MB;
    allowed_bytes =
        MIN(allowed_bytes, size.bytes <= limit ? limit : size.bytes + limit / SLACK_DIVISOR);
    last_size = size;
}

void note_use_of_home(void) {
    if (home >= 0)
        futimens(home, NULL);
}

void refuse_if_home_was_erased(const struct launch *launch, const char *report) {
    const struct request *request = &launch->request;
    const char *words = format("*bwrap: */" HOME_NAME "*: No such file or directory*",
        request->caller_uid, request->plugin, request->instance);
    if (launch->config.keeps_home && matches(report, (const char *[]){words, NULL}, 0))
        refuse_erased_home();
}

/* Through the jail, so that it is the very folder that bwrap has mounted. */
void hold_home(const struct launch *launch) {
    struct stat found;
    if (!launch->config.keeps_home)
        return;
    home = open(format("/proc/%d/root" JAIL_HOME, launch->plugin), O_RDONLY | O_CLOEXEC);
    must(home >= 0 || errno == ENOENT, "open the plugin's home");
    must(home < 0 || set_mark(home, IN_USE), "lock the plugin's home");
    if (home < 0 || has_mark(home, BEING_ERASED) || fstat(home, &found) != 0 || found.st_nlink == 0)
        refuse_erased_home();
    note_use_of_home();
    remember(launch, launch->config.home_size);
    last_look_ms = now_ms();
}

static enum home_verdict judge(struct home_size size) {
    if (size.bytes > allowed_bytes)
        return HOME_TOO_LARGE;
    return size.has_closed_folder ? HOME_CLOSED : HOME_FITS;
}

/* What is moved during a walk can be counted twice, so bad news must repeat. */
static _Noreturn void measure_and_answer(int to_supervisor) {
    if (dup2(home, STDIN_FILENO) < 0 || dup2(to_supervisor, STDOUT_FILENO) < 0)
        _exit(EXIT_REFUSED);
    close(STDERR_FILENO); /* the launch goes on, so a refusal of ours would mislead */
    become_profile();
    must(prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0, "follow the supervisor");
    struct home_size size = measure_home(STDIN_FILENO, LEAVE_CLOSED);
    if (judge(size) != HOME_FITS)
        size = measure_home(STDIN_FILENO, LEAVE_CLOSED);
    _exit(write(STDOUT_FILENO, &size, sizeof size) != sizeof size);
}

/* If this fails, the look is still due at the next tick. */
static void start_look(struct launch *launch, long long written) {
    int ends[2];
    if (pipe(ends) != 0)
        return;
    pid_t child = fork();
    if (child == 0)
        measure_and_answer(ends[1]);
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return;
    }
    launch->task = child;
    answer = ends[0];
    written_before = written;
}

static bool may_be_over(long long written) {
    if (written < written_before) /* a process that has written has ended, so we cannot tell */
        return true;
    long long most_growth = written - written_before;
    return last_size.bytes + most_growth > allowed_bytes;
}

static long long pause_ms(long long written) {
    if (may_be_over(written))
        return BUSY_PAUSE * last_size.cost_ms;
    return MAX(SHORTEST_IDLE_PAUSE_MS, IDLE_PAUSE * last_size.cost_ms);
}

int look_at_home(struct launch *launch) {
    static long long last_tick_ms;
    bool has_limit = home >= 0 && limit_of(launch, STATE_MB);
    if (!has_limit || answer >= 0)
        return answer;
    if (now_ms() - last_tick_ms < TICK_MS / 2)
        return -1;
    last_tick_ms = now_ms();
    long long written = bytes_written();
    if (now_ms() - last_look_ms >= pause_ms(written))
        start_look(launch, written);
    return answer;
}

enum home_verdict hear_of_home(struct launch *launch) {
    struct home_size size;
    bool has_answered = read(answer, &size, sizeof size) == sizeof size;
    close(answer);
    answer = -1;
    waitpid(launch->task, NULL, 0);
    launch->task = 0;
    last_look_ms = now_ms();
    if (!has_answered)
        return HOME_FITS;
    remember(launch, size);
    return judge(size);
}
