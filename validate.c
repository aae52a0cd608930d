/* Every decision about input. A check returns or refuses; none needs privilege. */
#include "launcher.h"
#include <arpa/inet.h>
#include <ctype.h>
#include <fnmatch.h>
#include <ftw.h>

#define SEE_HELP "; see mcp-launcher --help"

bool same(const char *one, const char *other) {
    return strcmp(one, other) == 0;
}

/* The length of the printable UTF-8 character that starts the text, or 0. */
static size_t printable_length(const unsigned char *text) {
    static const unsigned long shortest[] = {0, 0, 0xa0, 0x800, 0x10000}; /* below 0xa0: controls */
    if (*text < 0x80)
        return (*text >= ' ' && *text != 0x7f) || *text == '\t';
    size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
    if (*text < 0xc2 || *text > 0xf4)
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
char *harmless(char *text) {
    for (char *at = text; *at;) {
        size_t good = printable_length((unsigned char *)at);
        if (good == 0)
            *at++ = '?';
        at += good;
    }
    return text;
}

static const struct profile *find_profile(const char *name) {
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        if (same(name, PROFILES[i].name))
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

void parse_command_line(int argc, char *const argv[]) {
    const char *profile = NULL;
    request.help = argc == 2 && same(argv[1], "--help");
    request.version = argc == 2 && same(argv[1], "--version");
    if (request.help || request.version)
        return;
    for (int i = 1, taken; i < argc; i += taken) {
        taken = take_name(argv + i, "--profile", &profile) +
            take_name(argv + i, "--plugin", &request.plugin) +
            take_name(argv + i, "--instance", &request.instance);
        if (taken)
            continue;
        if (!same(argv[i], "--dry-run") || request.dry_run)
            refuse(EXIT_REFUSED, "unknown or repeated argument '%.64s'" SEE_HELP, argv[i]);
        request.dry_run = true;
        taken = 1;
    }
    if (!profile || !request.plugin)
        refuse(EXIT_REFUSED, "%s is missing" SEE_HELP, profile ? "--plugin" : "--profile");
    request.profile = find_profile(profile);
    if (!request.profile)
        refuse(EXIT_REFUSED, "no profile '%s'; use disconnected, local or external", profile);
    if (!request.instance)
        request.instance = "default";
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
        refuse(EXIT_REFUSED, "cannot examine %.400s; run 'chmod -R o+rX' on it", path);
    if (file->st_uid != 0 || (!S_ISLNK(file->st_mode) && (file->st_mode & (S_IWGRP | S_IWOTH))))
        refuse(EXIT_REFUSED,
            "a user other than root can change %.400s; chown it to root and chmod go-w it", path);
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
            check_steps(
                format("%.*s%s", *target == '/' ? 0 : (int)start, path, target), links_left - 1);
        }
        start = end == 1 ? 1 : end + 1;
    }
}

/* False if there is no such file. Refuses one that anybody but root could have put there. */
bool exists_trusted(const char *path, struct stat *found) {
    bool exists = stat(path, found) == 0;
    if (!exists && errno != ENOENT)
        refuse(EXIT_REFUSED, "cannot reach %.400s: %m; chmod o+rx its folders", path);
    check_steps(path, 8);
    return exists;
}

void append(struct list *list, const char *item) {
    if (list->count + 1 >= COUNT(list->items))
        refuse(EXIT_REFUSED, "too many arguments or variables; shorten the manifest");
    list->items[list->count++] = item;
}

void add_mount(const char *option, const char *source, const char *path) {
    if (plan.mount_count >= MAX_ITEMS)
        refuse(EXIT_REFUSED, "too many mounts; shorten the manifest");
    plan.mounts[plan.mount_count++] = (struct mount){option, source, path};
}

/* ---- The manifest. Its values may be secrets, so a refusal repeats only keys and paths. ---- */

static const char *const REPEATING_KEYS[] = {"arg", "env", "*bind", "socket", "host", NULL};
/* People mean two things by quotes and by a trailing comment, so neither is guessed. */
static const char *const UNCLEAR[] = {"[\"']*[\"']", "*[= ][\"']*[\"']", "#*", "*[ \t]#*", NULL};
static const char *place; /* FILE:LINE */

static void require(bool holds, const char *subject, const char *cause_and_fix) {
    if (!holds)
        refuse(EXIT_REFUSED, "%s: %.200s %s", place, subject, cause_and_fix);
}

/* The patterns are a shell's. */
static bool listed(const char *word, const char *const patterns[], int flags) {
    while (*patterns && fnmatch(*patterns, word, flags) != 0)
        patterns++;
    return *patterns != NULL;
}

static bool within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static bool overlap(const char *one, const char *other) {
    return within(one, other) || within(other, one);
}

/* One spelling for each path, so that within() can compare them as text. */
static const char *plain_path(char *path) {
    static const char *const odd[] = {"*//*", "*/./*", "*/../*", "*:*", NULL};
    if (strlen(path) > 1 && path[strlen(path) - 1] == '/')
        path[strlen(path) - 1] = '\0';
    require(path[0] == '/' && !listed(format("%s/", path), odd, 0), format("'%s'", path),
        "is not a plain path; give it in full, below /, without '.', '..' or ':'");
    return path;
}

static void take_profiles(char *value) {
    bool allowed = false;
    for (char *name = strtok(value, " \t,"); name; name = strtok(NULL, " \t,")) {
        require(find_profile(name), name, "is no profile; use disconnected, local or external");
        allowed |= same(name, request.profile->name);
    }
    require(allowed, request.profile->name, "is not among its profiles; use one that is");
}

static void take_env(char *value) {
    size_t length = strcspn(value, "=");
    static const char *const odd[] = {"", "[0-9]*", "*[!A-Za-z0-9_]*", NULL};
    require(!listed(format("%.*s", (int)length, value), odd, 0), "env",
        "has a bad name; write NAME or NAME=value, with letters, digits and _ in the name");
    if (strstr(value, "NODE_OPTIONS=") == value) /* adds to ours, which must not get lost */
        append(&plan.variables, format(NODE_OPTIONS " %s", value + length + 1));
    else if (value[length] == '=')
        append(&plan.variables, value);
    else if (listed(value, BLOCKED_VARIABLES, FNM_CASEFOLD))
        append(&plan.blocked, value);
    else
        for (char **variable = request.caller_environment; *variable; variable++)
            if (strncmp(*variable, value, length) == 0 && (*variable)[length] == '=')
                append(&plan.variables, *variable);
}

/* Workspaces do not nest, in the jail or on the host: in the outer one a plugin could leave a link
 * for its next launch to follow. /tmp starts empty, so it has room. So has the bare /app of a
 * plugin without files, for root alone, which is how `mcp-admin add` builds one. */
static void take_workspace(const char *option, char *value) {
    const char *host = plain_path(strsep(&value, ":")), *jail = value ? plain_path(value) : host;
    char real[PATH_MAX];
    if (within(jail, JAIL_RUNTIME)) {
        require(strstr(option, "ro") && exists_trusted(host, &(struct stat){0}), host,
            "is no runtime; use ro-bind");
        check_tree(host);
    }
    for (const char *const *path = PRIVATE_PATHS; *path; path++)
        require(!overlap(host, realpath(*path, real) ? real : *path), host,
            format("would expose %s; choose another", *path));
    for (const struct mount *m = plan.mounts; m < plan.mounts + plan.mount_count; m++) {
        bool has_room = (same(m->path, "/tmp") && !same(jail, "/tmp")) ||
            (same(m->option, "--dir") && same(jail, "/app") && request.caller_uid == 0);
        require(has_room || !overlap(jail, m->path), jail,
            format("overlaps %.400s in the jail; choose another place with HOST:JAIL", m->path));
        if (strstr(m->option, "-fd") && !same(host, m->source))
            require(!overlap(host, m->source), host, "nests with an earlier workspace; drop one");
    }
    add_mount(option, host, jail);
}

static long number(const char *key, const char *value, long least, long most) {
    char *end;
    long result = strtol(value, &end, 10);
    require(end != value && !*end && result >= least && result <= most, key,
        format("has a bad number; use digits only, from %ld to %ld", least, most));
    return result;
}

/* A numeric address is refused because the plugin would not look it up. */
static void take_host(char *value) {
    static const char *const odd[] = {"", "*[!A-Za-z0-9._-]*", "[.-]*", "*..*", "*.", NULL};
    const char *name = strsep(&value, ":");
    require(request.profile->shut_off_host, "host", "is only for external; launch under that");
    require(!strchr(name, '*'), "host", "takes no wildcard, as /etc/hosts cannot; list each name");
    require(!listed(name, odd, 0) && !inet_aton(name, &(struct in_addr){0}), "host",
        "is no host name; write NAME or NAME:PORT");
    append(&plan.hosts, name);
    append(&plan.hosts, format("%ld", value ? number("host's port", value, 1, 65535) : 443));
}

static void take_limit(const char *key, const char *value) {
    const char *shown = value[strspn(value, "=")] ? key : "..."; /* the tail of wrapped base64? */
    size_t i = 0;
    while (i < LIMIT_COUNT && !same(key, LIMITS[i].key))
        i++;
    if (i == LIMIT_COUNT)
        refuse(EXIT_REFUSED, "%s: unknown key '%.24s'; see mcp-manifest(5)", place, shown);
    plan.settings->limits[i] = number(key, value, LIMITS[i].least, LIMITS[i].most);
}

static void take(const char *key, char *value) {
    if (same(key, "profiles")) {
        take_profiles(value);
    } else if (same(key, "command")) {
        require(listed(value, COMMANDS, 0) || strncmp(value, "/app/", 5) == 0, key,
            "is not allowed; use node, npx, python, python3, uvx or /app/..., then arg lines");
        plan.command.items[0] = value[0] == '/' ? plain_path(value) : value;
    } else if (same(key, "arg")) {
        append(&plan.command, value);
    } else if (same(key, "env")) {
        take_env(value);
    } else if (same(key, "host")) {
        take_host(value);
    } else if (same(key, "state")) {
        plan.state = strcasecmp(value, "yes") == 0;
        require(plan.state || strcasecmp(value, "no") == 0, key, "is unclear; write yes or no");
    } else if (same(key, "bind") || same(key, "ro-bind") || same(key, "socket")) {
        require(!same(key, "socket") || !request.profile->shut_off_host, key,
            "would open this host to external; launch under disconnected or local");
        take_workspace(same(key, "bind") ? "--bind-fd" : "--ro-bind-fd", value);
    } else {
        take_limit(key, value);
    }
}

static char *trim(char *text) {
    for (char *end = text + strlen(text); end > text && strchr(" \t\r", end[-1]); end--)
        end[-1] = '\0';
    return text + strspn(text, " \t");
}

static void take_line(char *line, struct list *seen) {
    require(same(line, harmless(format("%s", line))), "line", "has a stray byte; save it as UTF-8");
    size_t length = strcspn(line, ":=");
    bool verbatim = line[length] == ':';
    require(line[length + verbatim] == '=', "line", "is no setting; write key = value");
    char *key = trim(format("%.*s", (int)length, line));
    char *value = trim(line + length + verbatim + 1);
    for (char *letter = key; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    require(!listed(key, seen->items, 0), key, "is repeated; keep one");
    require(verbatim || !listed(value, UNCLEAR, 0), "value",
        "has quotes or a '#'; remove them, or write ':=' for '=' to keep them as text");
    take(key, value);
    if (!listed(key, REPEATING_KEYS, 0))
        append(seen, key);
}

/* The text ends with a NUL that size does not count. The plan keeps pointers into it. */
void parse_manifest(const char *path, char *text, size_t size) {
    struct list seen = {0};
    char *rest = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
    append(&plan.command, NULL); /* the command's place: an arg may come before it */
    for (int line_number = 1; rest; line_number++) {
        place = format("%s:%d", path, line_number);
        char *line = strsep(&rest, "\n");
        size_t reached = (rest ? rest : line + strlen(line)) - text;
        require(reached <= MAX_MANIFEST, "file", "passes 64 KiB here; shorten it");
        require(rest || reached == size, "file", "is UTF-16 or holds a NUL; save it as UTF-8");
        line = trim(line);
        /* To an editor a lone CR ends a line, so it must not hide a key in a comment. */
        if (*line && (*line != '#' || strchr(line, '\r')))
            take_line(line, &seen);
    }
    require(plan.command.items[0] || plan.command.count == 1, "arg", "needs a command; add one");
}
