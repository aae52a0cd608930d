#include "mount-table.h"
#include "mounts.h"

/* The first fields of a line in mountinfo. */
enum { ID, PARENT, DEVICE, ROOT, POINT, FIELDS };

/* A space, for one, stands there as \040. The top folder becomes "". */
static const char *unescaped(char *field) {
    char *out = field;
    for (const char *in = field; *in; in++, out++) {
        *out = *in;
        if (in[0] == '\\' && strnlen(in, 4) == 4) {
            *out = (char)strtol(format("%.3s", in + 1), NULL, 8);
            in += 3;
        }
    }
    *out = '\0';
    return same(field, "/") ? "" : field;
}

/* The fields of all lines, in one list. It is empty if the file cannot be read. */
static struct list read_table(const char *path) {
    static char *line;
    static size_t capacity;
    struct list fields = {0};
    FILE *file = fopen(path, "re");
    if (!file)
        return fields;
    while (getline(&line, &capacity, file) > 0) {
        char *rest = format("%s", line);
        for (int field = 0; field < FIELDS && rest; field++)
            append(&fields, unescaped(strsep(&rest, " ")));
    }
    must(!ferror(file) && fclose(file) == 0, "read the table of mounts");
    return fields;
}

static const struct list *own_table(void) {
    static struct list table;
    if (table.count == 0)
        table = read_table("/proc/self/mountinfo");
    must(table.count > 0, "read the table of mounts");
    return &table;
}

/* The next mount that a look-up of the path enters, or NULL. One nearer the top covers the others.
 */
static const char **next_mount(const struct list *table, const char **from, const char *path) {
    const char **next = NULL;
    for (size_t at = 0; at + FIELDS <= table->count; at += FIELDS) {
        const char **mount = table->items + at;
        bool is_on_it = !from || (mount != from && same(mount[PARENT], from[ID]));
        bool is_nearer = !next || strlen(mount[POINT]) < strlen(next[POINT]);
        if (is_on_it && is_nearer && within(path, mount[POINT]))
            next = mount;
    }
    return next;
}

static const char *location_in(const struct list *table, const char *path) {
    const char **mount = NULL;
    for (const char **next; (next = next_mount(table, mount, path));)
        mount = next;
    if (!mount)
        return path;
    return format("%s%s%s", mount[DEVICE], mount[ROOT], path + strlen(mount[POINT]));
}

const char *location_of(const char *path) {
    return location_in(own_table(), path);
}

/* A service's own mounts may hide the folder, as systemd's ProtectHome does. The host's do not. */
bool shows_folder(const char *in_mount, const char *on_host) {
    const char *shown = location_of(in_mount);
    if (same(shown, location_of(on_host)))
        return true;
    struct list hosts_table = read_table("/proc/1/mountinfo");
    return same(shown, location_in(&hosts_table, on_host));
}
