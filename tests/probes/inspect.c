/* Reports what its constructor, the first plugin code to run, can see. */
#include "mcp_plugin.h"
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

static void print_file(const char *path) {
    FILE *file = fopen(path, "r");
    for (int byte; file && (byte = getc(file)) != EOF;)
        putchar(byte ? byte : '\n');
    if (file)
        fclose(file);
}

static void print_paths(const char *label, const char *pattern) {
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    printf("%s:", label);
    for (size_t i = 0; i < found.gl_pathc; i++)
        printf(" %s", found.gl_pathv[i]);
    puts("");
    globfree(&found);
}

__attribute__((constructor)) static void inspect(void) {
    printf("fds:");
    for (int fd = 0; fd < 4096; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf(" %d", fd);
    printf("\nenv:");
    for (char **variable = environ; *variable; variable++)
        printf(" %s", *variable);
    printf("\nsession leader: %d\n", getsid(0) == getpid());
    print_paths("root", "/*");
    print_paths("app", "/app/*");
    print_paths("processes", "/proc/[0-9]*");
    print_file("/proc/self/status");
    print_file("/proc/self/environ");
}

void mcp_main(void) {
    puts("mcp_main ran");
}
