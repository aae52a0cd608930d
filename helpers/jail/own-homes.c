#include "own-homes.h"
#include "home.h"
#include "json.h"
#include "lib/audit.h"
#include "lib/home-marks.h"
#include "lib/home-walk.h"
#include "permissions.h"
#include "plugin-files.h"
#include <dirent.h>
#include <sys/param.h>
#include <time.h>

static int open_homes(const struct request *request) {
    check_state_folder();
    int homes = open(homes_of_profile(request), O_RDONLY | O_DIRECTORY);
    if (homes < 0)
        refuse("bad-install", "cannot open %s: %m; run 'sudo mcp-admin setup'",
            homes_of_profile(request));
    return homes;
}

/* Homes outlast their plugin and its profile. But where there is none, a slip in one of those two
 * names must not look like success. */
static void check_names(const struct plan *plan) {
    check_profile(&plan->manifest, &plan->request);
    const char *path = format(PLUGIN_DIR "/%s", plan->request.plugin);
    bool has_files = access(path, F_OK) == 0 || access(format("%s.so", path), F_OK) == 0;
    if (!has_files && plan->handles.manifest < 0)
        refuse_absent_plugin(&plan->request);
}

/* ---- --homes ---- */

/* The plugin can set its home's time of change to any, but not that of the inode. */
static const char *last_use(int home, bool is_running) {
    static char text[sizeof "-2147483648-12-31T23:59:59Z"];
    struct stat found;
    struct tm parts = {0};
    must(fstat(home, &found) == 0, "examine a home");
    time_t when = is_running ? time(NULL) : MAX(0, MIN(found.st_mtime, found.st_ctime));
    gmtime_r(&when, &parts);
    strftime(text, sizeof text, "%FT%TZ", &parts);
    return text;
}

/* It may have just been erased, and a link is no home of ours. */
static void add_home(json_t *list, int homes, const char *name, const char *instance) {
    int home = open_folder(homes, name, OPEN_TO_READ, true);
    if (home < 0 && (errno == ENOENT || errno == ENOTDIR))
        return;
    if (home < 0)
        refuse("bad-install", "cannot open the home %s: %m; run 'sudo mcp-admin doctor'", name);
    bool is_running = has_mark(home, IN_USE);
    json_int_t bytes = measure_home(home, LEAVE_CLOSED).bytes;
    push(list,
        json_pack("{s:s, s:I, s:s, s:b}", "instance", instance, "bytes", bytes, "last_used",
            last_use(home, is_running), "running", is_running));
    close(home);
}

/* An operator's copy, such as NAME.old, is no instance. */
static bool is_instance(const char *name) {
    static const char *const odd[] = {"", "[_-]*", "*[!a-z0-9_-]*", NULL};
    return strlen(name) <= MAX_NAME && !matches(name, odd, 0);
}

static void add_all_homes(json_t *list, int homes, const char *prefix) {
    struct dirent **entries;
    int count = scandirat(homes, ".", &entries, NULL, alphasort);
    must(count >= 0, "list the homes");
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strncmp(name, prefix, strlen(prefix)) == 0 && is_instance(name + strlen(prefix)))
            add_home(list, homes, name, name + strlen(prefix));
    }
}

void list_homes(const struct plan *plan) {
    const struct request *request = &plan->request;
    int homes = open_homes(request);
    json_t *list = json_array();
    if (same(request->instance, ""))
        add_all_homes(list, homes, home_name(request, ""));
    else
        add_home(list, homes, home_name(request, request->instance), request->instance);
    if (json_array_size(list) == 0)
        check_names(plan);
    print_json(list);
}

/* ---- --erase ---- */

static _Noreturn void cannot_erase(const struct request *request, const char *what) {
    const char *home = home_on_host(request);
    if (errno == EXDEV || errno == EBUSY)
        refuse("cannot-erase",
            "cannot erase all of %s, as %s is a mount; have root unmount that, then erase again",
            home, what);
    if (errno == ENOTDIR)
        refuse("cannot-erase",
            "cannot erase %s, as %s is a link or a file; have root delete that, and what it leads "
            "to",
            home, what);
    refuse("cannot-erase",
        "cannot erase all of %s, as %s stays (%m); erase again, or have root delete it", home,
        what);
}

/* The event comes first, so that no kill can hide what was deleted. */
static void log_erasure(const struct request *request, const char *cause) {
    audit(open_audit(), audit_subject(request), "erase", NULL, cause);
}

static void delete_home(const struct request *request, int homes, int home) {
    must(set_mark(home, BEING_ERASED), "lock the home");
    if (has_mark(home, IN_USE))
        refuse("running", "the instance %s of %s is running; end it, then erase again",
            request->instance, request->plugin);
    log_erasure(request, "");
    const char *obstacle = empty_home(home);
    if (obstacle)
        cannot_erase(request, format("'%s' in it", obstacle));
    if (unlinkat(homes, home_name(request, request->instance), AT_REMOVEDIR) != 0 &&
        errno != ENOENT)
        cannot_erase(request, "its folder");
}

void erase_home(const struct plan *plan) {
    const struct request *request = &plan->request;
    int homes = open_homes(request);
    int home = open_folder(homes, home_name(request, request->instance), OPEN_TO_READ, false);
    if (home < 0 && errno != ENOENT)
        cannot_erase(request, "its folder");
    if (home >= 0) {
        delete_home(request, homes, home);
    } else {
        check_names(plan);
        log_erasure(request, "there was no home");
    }
    if (request->json)
        print_json(json_pack("{s:s, s:b}", "instance", request->instance, "erased", home >= 0));
}
