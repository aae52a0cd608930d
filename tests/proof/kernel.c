/* The system calls of the setuid program. Each is free to fail, and the properties are asserted
 * here. A call that is missing from this file and from libc.c fails the proof. */
#include "world.h"
#include <grp.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/capability.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

struct credentials self;
uid_t callers_uid, caller, named_profile;
bool ids_were_used;
static bool is_child, is_in_cgroup;

/* Eva prints the argument of each call to these. */
void Frama_C_show_each_exec(const char *program, uid_t caller, uid_t profile, bool in_cgroup);
void Frama_C_show_each_broken(const char *property);

bool fails(void) {
    errno = any_int;
    return PART != EXECS_ARE_REACHED && any_int;
}

static int outcome(void) {
    return fails() ? -1 : 0;
}

/* Any number that is not negative, or the least that `run` needs to get as far as an exec. */
static int any_number(void) {
    return PART == EXECS_ARE_REACHED ? 3 : any_int & 0x7fffffff;
}

static int descriptor(void) {
    return fails() ? -1 : any_number();
}

/* ---- The properties ---- */

void require(bool holds, const char *property) {
    if (!holds)
        Frama_C_show_each_broken(property);
    //@ assert holds != 0;
}

static bool may_speak_as(uid_t uid) {
    return uid == caller || (uid == named_profile && uid != 0);
}

void check_uids_for_input_or_output(void) {
    require(may_speak_as(self.uid.real) && may_speak_as(self.uid.effective) &&
            may_speak_as(self.uid.saved) && may_speak_as(self.uid.file_system),
        "no input or output under another uid");
}

static bool acts_as(const struct ids *ids, unsigned id) {
    return ids->effective == id && ids->saved == id && ids->file_system == id;
}

static void check_credentials_for_exec(bool is_supervisor) {
    const uid_t profile = named_profile;
    const uid_t real = is_supervisor && caller != 0 ? caller : profile;
    require(profile != 0 && acts_as(&self.uid, profile), "an exec has the profile's uid");
    require(self.uid.real == real, "an exec has the right real uid");
    require(
        self.gid.real == profile && acts_as(&self.gid, profile), "an exec has the profile's gid");
    require(!self.may_have_groups, "an exec has no other group");
    require(!self.may_have_capabilities, "an exec has no capability");
}

static void read_vector(char *const words[]) {
    for (; *words; words++)
        (void)strlen(*words);
}

int execve(const char *path, char *const argv[], char *const environment[]) {
    require(same(path, is_child ? JAIL_BUILDER : SUPERVISOR), "an exec is of the right program");
    read_vector(argv);
    read_vector(environment);
    check_credentials_for_exec(!is_child);
    Frama_C_show_each_exec(path, caller, named_profile, is_in_cgroup);
    ASSUME(fails()); /* or else the program has ended */
    return -1;
}

void _exit(int status) {
    require(PART != EXECS_ARE_REACHED, "a good launch reaches its exec");
    ASSUME(false);
}

void exit(int status) {
    check_uids_for_input_or_output(); /* it flushes stdio */
    _exit(status);
}

/* ---- Credentials ---- */

static bool is_root_or_profile(uid_t uid) {
    return uid == 0 || uid == UID_DISCONNECTED || uid == UID_LOCAL || uid == UID_EXTERNAL;
}

static unsigned as_in_model(uid_t uid) {
    require(uid != (uid_t)-1, "no id is left as it is");
    if (uid == callers_uid)
        return caller;
    return is_root_or_profile(uid) ? uid : STRANGER;
}

static uid_t as_in_program(unsigned uid) {
    ids_were_used = true;
    if (uid == CALLER)
        return callers_uid;
    return uid == STRANGER ? any_uid : uid;
}

static int result_of(bool is_allowed) {
    ids_were_used = true;
    /* To show that a call works, "may have" will not do. An ordinary caller has them only as root.
     */
    if (PART == EXECS_ARE_REACHED)
        self.may_have_capabilities = self.uid.effective == 0;
    if (is_allowed)
        return 0;
    errno = EPERM;
    return -1;
}

uid_t getuid(void) {
    return as_in_program(self.uid.real);
}

int setresuid(uid_t real, uid_t effective, uid_t saved) {
    if (fails())
        return -1;
    return result_of(
        model_setresuid(&self, as_in_model(real), as_in_model(effective), as_in_model(saved)));
}

int setresgid(gid_t real, gid_t effective, gid_t saved) {
    return fails() ? -1 : result_of(model_setresgid(&self, real, effective, saved));
}

int setreuid(uid_t real, uid_t effective) {
    if (fails())
        return -1;
    return result_of(model_setreuid(&self, as_in_model(real), as_in_model(effective)));
}

int seteuid(uid_t uid) {
    return fails() ? -1 : result_of(model_seteuid(&self, as_in_model(uid)));
}

int setuid(uid_t uid) {
    return fails() ? -1 : result_of(model_setuid(&self, as_in_model(uid), any_int));
}

int setfsuid(uid_t uid) {
    if (!fails())
        result_of(model_setfsuid(&self, as_in_model(uid)));
    return any_int;
}

int setgroups(size_t count, const gid_t *groups) {
    //@ assert count == 0;
    return fails() ? -1 : result_of(model_clear_groups(&self));
}

int getresuid(uid_t *real, uid_t *effective, uid_t *saved) {
    if (fails())
        return -1;
    *real = as_in_program(self.uid.real);
    *effective = as_in_program(self.uid.effective);
    *saved = as_in_program(self.uid.saved);
    return 0;
}

int getresgid(gid_t *real, gid_t *effective, gid_t *saved) {
    if (fails())
        return -1;
    *real = self.gid.real;
    *effective = self.gid.effective;
    *saved = self.gid.saved;
    return 0;
}

int getgroups(int count, gid_t groups[]) {
    //@ assert count == 0;
    if (fails())
        return -1;
    return self.may_have_groups ? any_int & 0xffff : 0;
}

/* libcap takes a null pointer for an error. */
struct _cap_struct {
    bool may_hold_any;
};

cap_t cap_init(void) {
    static struct _cap_struct empty;
    return fails() ? NULL : &empty;
}

cap_t cap_get_proc(void) {
    static struct _cap_struct ours;
    ours.may_hold_any = self.may_have_capabilities;
    return fails() ? NULL : &ours;
}

int cap_set_proc(cap_t wanted) {
    if (!wanted || fails())
        return -1;
    return wanted->may_hold_any ? 0 : result_of(model_clear_capabilities(&self));
}

int cap_compare(cap_t one, cap_t other) {
    if (!one || !other)
        return -1;
    return one->may_hold_any || other->may_hold_any ? any_int : 0;
}

/* ---- Processes. Both sides of a fork are followed. ---- */

pid_t fork(void) {
    if (fails())
        return -1;
    if (any_int)
        return 1 + any_number() / 2;
    is_child = true;
    return 0;
}

long syscall(long number, ...) {
    require(number == SYS_clone3 || number == SYS_pidfd_open || number == SYS_getcwd,
        "the call is in the model");
    if (number == SYS_pidfd_open)
        return descriptor();
    va_list args;
    va_start(args, number);
    if (number == SYS_getcwd) {
        char *text = va_arg(args, char *);
        int size = va_arg(args, int);
        va_end(args);
        return read(0, text, size);
    }
    const struct clone_args *how = va_arg(args, const struct clone_args *);
    va_end(args);
    require(how->flags == CLONE_INTO_CGROUP, "clone3 only forks");
    is_in_cgroup = true;
    return fork();
}

/* None of these options touches the credentials. */
int prctl(int option, ...) {
    require(option == PR_SET_DUMPABLE || option == PR_SET_TIMERSLACK ||
            option == PR_SET_NO_NEW_PRIVS || option == PR_GET_NO_NEW_PRIVS,
        "the option is in the model");
    return option == PR_GET_NO_NEW_PRIVS ? any_int : outcome();
}

pid_t getpid(void) {
    return any_number();
}

pid_t getppid(void) {
    return any_number();
}

int sigprocmask(int how, const sigset_t *signals, sigset_t *before) {
    //@ assert \valid_read(signals) && \initialized(signals) && before == \null;
    return outcome();
}

int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    require(action->sa_handler == SIG_DFL && !before, "no signal has a handler");
    return outcome();
}

/* ---- Files ---- */

static void read_bytes(const void *bytes, size_t size) {
    //@ assert \valid_read((char *)bytes + (0 .. size - 1));
    //@ assert \initialized((char *)bytes + (0 .. size - 1));
}

int open(const char *path, int flags, ...) {
    (void)strlen(path);
    if (PART == EXECS_ARE_REACHED && same(path, CGROUPS) && any_int) { /* a host may have none */
        errno = ENOENT;
        return -1;
    }
    return descriptor();
}

int openat(int folder, const char *path, int flags, ...) {
    (void)strlen(path);
    return descriptor();
}

int memfd_create(const char *name, unsigned flags) {
    return open(name, 0);
}

int chdir(const char *path) {
    (void)strlen(path);
    return outcome();
}

int mkdirat(int folder, const char *path, mode_t mode) {
    return chdir(path);
}

int unlinkat(int folder, const char *path, int flags) {
    return chdir(path);
}

int stat(const char *path, struct stat *found) {
    static volatile struct stat any_file;
    static const struct stat roots_folder = {.st_mode = S_IFDIR | 0755};
    if (chdir(path) != 0)
        return -1;
    if (PART == EXECS_ARE_REACHED)
        *found = roots_folder;
    else
        *found = any_file;
    return 0;
}

int lstat(const char *path, struct stat *found) {
    return stat(path, found);
}

ssize_t read(int fd, void *bytes, size_t size) {
    check_uids_for_input_or_output();
    fill_with_anything(bytes, size);
    return descriptor();
}

ssize_t readlink(const char *path, char *target, size_t size) {
    return read(open(path, 0), target, size);
}

ssize_t sendto(int fd, const void *bytes, size_t size, int flags, const struct sockaddr *to,
    socklen_t to_size) {
    check_uids_for_input_or_output();
    read_bytes(bytes, size);
    read_bytes(to, to_size);
    return descriptor();
}

int pipe(int ends[2]) {
    if (fails())
        return -1;
    ends[0] = any_number();
    ends[1] = any_number();
    return 0;
}

int socketpair(int family, int type, int protocol, int ends[2]) {
    return pipe(ends);
}

int socket(int family, int type, int protocol) {
    return descriptor();
}

int setsockopt(int fd, int level, int option, const void *value, socklen_t size) {
    read_bytes(value, size);
    return outcome();
}

int poll(struct pollfd *watched, nfds_t count, int timeout) {
    //@ assert count == 1;
    watched->revents = (short)any_int;
    return descriptor();
}

int fcntl(int fd, int command, ...) {
    return command == F_SETFD ? outcome() : descriptor();
}

int dup2(int fd, int copy) {
    return fails() ? -1 : copy;
}

int close(int fd) {
    return outcome();
}

int close_range(unsigned first, unsigned last, int flags) {
    return outcome();
}

int fchown(int fd, uid_t owner, gid_t group) {
    return outcome();
}

mode_t umask(mode_t mask) {
    return any_uid;
}
