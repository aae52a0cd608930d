/* Reports, a fact to a line, how its constructor is confined. Then waits for stdin to end. */
#include "mcp_plugin.h"
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static void print_lines(const char *label, const char *path) {
    FILE *file = fopen(path, "r");
    for (char line[4096]; file && fgets(line, sizeof line, file);)
        printf("%s %s", label, line);
    if (file)
        fclose(file);
}

static void print_link(const char *label, const char *path) {
    char target[256] = "";
    printf("%s %s\n", label, readlink(path, target, sizeof target - 1) > 0 ? target : "?");
}

static void print_attempt(const char *action, int result) {
    printf("%s %s\n", action, result >= 0 ? "works" : "fails");
}

__attribute__((constructor)) static void report(void) {
    static const char *const namespaces[] = {"/proc/self/ns/user", "/proc/self/ns/mnt",
        "/proc/self/ns/pid", "/proc/self/ns/net", "/proc/self/ns/ipc", "/proc/self/ns/uts",
        "/proc/self/ns/cgroup", NULL};
    static const struct sockaddr_un host = {AF_UNIX, "\0faults"};
    if (write(STDOUT_FILENO, "started\n", 8) != 8)
        _exit(1);
    struct stat file;
    for (int fd = 0; fd < 256; fd++)
        if (fstat(fd, &file) == 0)
            printf("fd %d %o\n", fd, file.st_mode & S_IFMT);
    for (char **variable = environ; *variable; variable++)
        printf("env %s\n", *variable);
    for (const char *const *path = namespaces; *path; path++)
        print_link("namespace", *path);
    print_link("cwd", "/proc/self/cwd");
    print_lines("status", "/proc/self/status");
    print_lines("init", "/proc/1/status");
    print_lines("uids", "/proc/self/uid_map");
    print_lines("gids", "/proc/self/gid_map");
    print_lines("limit", "/proc/self/limits");
    print_lines("mount", "/proc/self/mountinfo");
    print_lines("hostname", "/proc/sys/kernel/hostname");
    printf("nice %d\nleader %d\n", getpriority(PRIO_PROCESS, 0), getsid(0) == getpid());
    print_attempt("unshare", unshare(0));
    print_attempt("init-memory", open("/proc/1/mem", O_RDONLY));
    print_attempt("abstract-socket",
        connect(socket(AF_UNIX, SOCK_DGRAM, 0), (const void *)&host,
            offsetof(struct sockaddr_un, sun_path) + 7));
    puts("end");
    fflush(stdout);
}

void mcp_main(void) {
    while (getchar() != EOF)
        continue;
}
