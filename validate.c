/* Every decision about input. A check returns or refuses; none needs privilege. */
#include "launcher.h"
#include <ftw.h>

#define SEE_HELP "; see mcp-launcher --help"

/* The length of the printable UTF-8 character that starts the text, or 0. */
static size_t printable_length(const unsigned char *text, size_t available) {
    static const unsigned long shortest[] = {0, 0, 0xa0, 0x800, 0x10000}; /* below 0xa0: controls */
    if (*text < 0x80)
        return (*text >= ' ' && *text != 0x7f) || *text == '\t';
    size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
    if (*text < 0xc2 || *text > 0xf4 || length > available)
        return 0;
    unsigned long code = *text & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool invalid = code < shortest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000);
    bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return invalid || moves_text ? 0 : length;
}

/* Leaves one line of valid UTF-8 that a terminal only displays. */
void make_harmless(char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        size_t good = printable_length((unsigned char *)text + at, length - at);
        if (good == 0)
            text[at++] = '?';
        at += good;
    }
}

static const struct profile *find_profile(const char *name) {
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        if (strcmp(name, PROFILES[i].name) == 0)
            return &PROFILES[i];
    return NULL;
}

/* Takes --flag=NAME or --flag NAME from the front of args; returns how many words that was. */
static int take_name(char *const args[], const char *flag, const char **name) {
    size_t length = strcspn(args[0], "=");
    if (length != strlen(flag) || strncmp(args[0], flag, length) != 0)
        return 0;
    bool joined = args[0][length] == '=';
    const char *value = joined ? args[0] + length + 1 : args[1];
    if (*name || !value)
        refuse(EXIT_REFUSED, "%s %s" SEE_HELP, flag, *name ? "is repeated" : "needs a name");
    length = strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789_-");
    if (length == 0 || length > MAX_NAME || value[length] || strchr("_-", value[0]))
        refuse(EXIT_REFUSED, "bad %s name '%.64s'; match [a-z0-9][a-z0-9_-]{0,47}", flag, value);
    *name = value;
    return joined ? 1 : 2;
}

void parse_command_line(struct request *request, int argc, char *const argv[]) {
    const char *profile = NULL;
    *request = (struct request){.help = argc == 2 && strcmp(argv[1], "--help") == 0,
                                .version = argc == 2 && strcmp(argv[1], "--version") == 0};
    if (request->help || request->version)
        return;
    for (int i = 1, taken; i < argc; i += taken) {
        taken = take_name(argv + i, "--profile", &profile) +
                take_name(argv + i, "--plugin", &request->plugin) +
                take_name(argv + i, "--instance", &request->instance);
        if (taken)
            continue;
        if (strcmp(argv[i], "--dry-run") != 0 || request->dry_run)
            refuse(EXIT_REFUSED, "unknown or repeated argument '%.64s'" SEE_HELP, argv[i]);
        request->dry_run = true;
        taken = 1;
    }
    if (!profile || !request->plugin)
        refuse(EXIT_REFUSED, "%s is missing" SEE_HELP, profile ? "--plugin" : "--profile");
    request->profile = find_profile(profile);
    if (!request->profile)
        refuse(EXIT_REFUSED, "no profile '%s'; use disconnected, local or external", profile);
    if (!request->instance)
        request->instance = "default";
}

/* A folder leads out of the jail. A socket keeps its maker's network and firewall rights, so it
 * must be one that can never be aimed anywhere else. */
void check_stdio(int fd) {
    struct stat file;
    struct sockaddr peer = {0};
    int type = 0;
    socklen_t peer_size = sizeof peer, type_size = sizeof type;
    must(fstat(fd, &file) == 0, "examine stdio");
    bool fixed = !getpeername(fd, &peer, &peer_size) && peer.sa_family == AF_UNIX &&
                 !getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_size) && type != SOCK_DGRAM;
    if (S_ISDIR(file.st_mode) || (S_ISSOCK(file.st_mode) && !fixed))
        refuse(EXIT_REFUSED, "descriptor %d is a folder or a network socket; use a pipe", fd);
}

static int check_owner(const char *path, const struct stat *file, int kind, struct FTW *place) {
    (void)place;
    if (kind == FTW_NS || kind == FTW_DNR)
        refuse(EXIT_REFUSED, "cannot examine %s; run 'chmod -R o+rX' on the plugin", path);
    if (file->st_uid != 0 || (!S_ISLNK(file->st_mode) && (file->st_mode & (S_IWGRP | S_IWOTH))))
        refuse(EXIT_REFUSED,
               "a user other than root can change %s; check it, then run 'chown -h root' and "
               "'chmod go-w' on it",
               path);
    return 0;
}

/* Any file of a plugin may be code. Its links are followed only inside the jail. */
void check_tree(const char *path) {
    must(nftw(path, check_owner, 16, FTW_PHYS) == 0, "examine the plugin's files");
}

/* Checks each step of the path, and of every link on it. */
static void check_steps(const char *path, int links_left) {
    for (size_t end = 1, start = 0; end <= strlen(path); end++) {
        if (end > 1 && path[end] && path[end] != '/')
            continue;
        struct stat file;
        char *step = format("%.*s", (int)end, path), target[PATH_MAX] = "";
        int result = lstat(step, &file);
        if (result != 0 && errno == ENOENT)
            return;
        check_owner(step, &file, result == 0 ? FTW_F : FTW_NS, NULL);
        if (S_ISLNK(file.st_mode)) {
            must(links_left > 0 && readlink(step, target, sizeof target - 1) > 0, "follow a link");
            check_steps(format("%.*s%s", *target == '/' ? 0 : (int)start, path, target),
                        links_left - 1);
        }
        start = end == 1 ? 1 : end + 1;
    }
}

/* False if there is no such file. Refuses one that anybody but root could have put there. */
bool exists_trusted(const char *path, struct stat *found) {
    bool exists = stat(path, found) == 0;
    if (!exists && errno != ENOENT)
        refuse(EXIT_REFUSED, "cannot reach %s: %m; run 'chmod o+rx' on its folders", path);
    check_steps(path, 8);
    return exists;
}
