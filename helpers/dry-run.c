/* Stands in for bwrap under --dry-run: it gets the very same arguments and files, and prints them.
 */
#include "launcher.h"
#include <err.h>

static const char *const MECHANISMS[LIMIT_COUNT][2] = {
    [MEMORY_MB] = {"RLIMIT_DATA", "memory.max"},
    [PROCESSES] = {"RLIMIT_NPROC", "pids.max"},
    [OPEN_FILES] = {"RLIMIT_NOFILE"},
    [FILE_SIZE_MB] = {"RLIMIT_FSIZE"},
    [TMP_MB] = {"tmpfs"},
    [CPU_SECONDS] = {"RLIMIT_CPU"},
    [TIMEOUT_SECONDS] = {"supervisor"},
    [NICE] = {"setpriority"},
    [CPU_PERCENT] = {"needs cgroup v2", "cpu.max"},
    [IO_READ_MBPS] = {"needs cgroup v2", "io.max"},
    [IO_WRITE_MBPS] = {"needs cgroup v2", "io.max"},
    [LOG_LINES] = {"logger"},
    [LOG_LINE_BYTES] = {"logger"},
};

static bool is(const char *word, const char *option) {
    return strcmp(word, option) == 0;
}

static void print_mount(const char *option, const char *source, const char *path) {
    char link[32], target[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%.10s", source);
    if (strstr(option, "-fd") && readlink(link, target, sizeof target - 1) > 0)
        printf("mount %s (%.*s %s)\n", path, (int)strlen(option) - 5, option + 2, target);
    else if (is(option, "--file"))
        printf("mount %s (file)\n", path);
    else
        printf("mount %s (%s %s)\n", path, option + 2, source);
}

/* Only the options that the launcher uses are known here. */
static void print_options(char *const *word) {
    for (; !is(*word, "--"); word++) {
        if (is(*word, "--unshare-net")) {
            puts("network its own");
        } else if (is(*word, "--hostname")) {
            printf("hostname %s\n", *++word);
        } else if (is(*word, "--proc") || is(*word, "--tmpfs") || is(*word, "--dir")) {
            printf("mount %s (%s)\n", word[1], word[0] + 2);
            word++;
        } else if (strstr(*word, "bind") || is(*word, "--symlink") || is(*word, "--file")) {
            print_mount(word[0], word[1], word[2]);
            word += 2;
        }
    }
}

static void print_loader_file(int fd) {
    struct stat file;
    char *bytes =
        fstat(fd, &file) ? MAP_FAILED : mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        err(EXIT_REFUSED, "cannot read the settings");
    const struct settings *settings = (void *)bytes;
    const char *text = bytes + sizeof *settings;
    for (int i = 0; text < bytes + file.st_size; text += strlen(text) + 1, i++) {
        if (i < settings->variable_count)
            printf("env %.*s\n", (int)strcspn(text, "="), text); /* never the value */
        else
            printf("%s %s\n", i == settings->variable_count ? "command" : "arg", text);
    }
    for (int i = 0; i < LIMIT_COUNT; i++) {
        const char *mechanism = MECHANISMS[i][settings->in_cgroup && MECHANISMS[i][1]];
        if (settings->limits[i])
            printf("limit %s %ld (%s)\n", LIMITS[i].key, settings->limits[i], mechanism);
        else
            printf("limit %s none (%s)\n", LIMITS[i].key, mechanism);
    }
}

int main(int argc, char *argv[]) {
    int end = 0; /* of the options; then come the loader, its file, and each host's name and port */
    while (end < argc && !is(argv[end], "--"))
        end++;
    if (end + 2 >= argc)
        errx(2, "only mcp-launcher runs this");
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        if (PROFILES[i].uid == getuid())
            printf("uid %u (mcp-%s)\n", PROFILES[i].uid, PROFILES[i].name);
    print_options(argv + 1);
    for (int i = end + 3; i + 1 < argc; i += 2)
        printf("host %s:%s\n", argv[i], argv[i + 1]);
    print_loader_file((int)strtol(argv[end + 2], NULL, 10));
    if (fflush(stdout) != 0)
        err(EXIT_REFUSED, "cannot print the plan");
    return 0;
}
