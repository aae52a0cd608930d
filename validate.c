#include "validate.h"
#include "lib/refuse.h"

#define SEE_HELP "; see mcp-launcher --help"

static const char *const ACTION_FLAGS[] = {
    [DRY_RUN] = "--dry-run", [LIST_HOMES] = "--homes", [ERASE_HOME] = "--erase"};

/* The instance of each action, if the caller names none. */
static const char *const UNNAMED[] = {
    [LAUNCH] = "default", [DRY_RUN] = "default", [LIST_HOMES] = "", [ERASE_HOME] = ""};

/* True for --flag and for --flag=NAME. */
static bool is_flag(const char *word, const char *flag) {
    size_t length = strlen(flag);
    return strncmp(word, flag, length) == 0 && (word[length] == '=' || word[length] == '\0');
}

/* Takes the NAME of --flag=NAME or --flag NAME. Returns how many further words that took. */
static int take_name(char *const words[], const char *flag, const char **name) {
    const char *rest = words[0] + strlen(flag);
    if (*name)
        refuse("usage", "%s is repeated" SEE_HELP, flag);
    *name = rest[0] == '=' ? rest + 1 : words[1];
    if (!*name)
        refuse("usage", "%s needs a name" SEE_HELP, flag);
    size_t length = strspn(*name, "abcdefghijklmnopqrstuvwxyz0123456789_-");
    bool starts_well = length > 0 && !strchr("_-", **name);
    if (!starts_well || length > MAX_NAME || length != strlen(*name))
        refuse("usage", "bad %s name '%.64s'; match [a-z0-9][a-z0-9_-]{0,47}", flag, *name);
    return rest[0] == '=' ? 0 : 1;
}

/* False if the word names none, and then the action stays LAUNCH. */
static bool take_action(const char *word, enum action *action) {
    for (enum action each = DRY_RUN; each < COUNT(ACTION_FLAGS); each++)
        if (same(word, ACTION_FLAGS[each]))
            *action = each;
    return *action != LAUNCH;
}

void parse_command_line(struct request *request, int argc, char *const argv[]) {
    const char *profile_name = NULL, *plugin = NULL, *instance = NULL;
    /* A name is copied at once, so that the event of a later refusal has it. */
    for (int i = 1; i < argc; i++)
        if (is_flag(argv[i], "--profile")) {
            i += take_name(argv + i, "--profile", &profile_name);
        } else if (is_flag(argv[i], "--plugin")) {
            i += take_name(argv + i, "--plugin", &plugin);
            snprintf(request->plugin, sizeof request->plugin, "%s", plugin);
        } else if (is_flag(argv[i], "--instance")) {
            i += take_name(argv + i, "--instance", &instance);
            snprintf(request->instance, sizeof request->instance, "%s", instance);
        } else if (same(argv[i], "--json") && !request->json) {
            request->json = true;
        } else if (request->action != LAUNCH || !take_action(argv[i], &request->action)) {
            refuse("usage", "unknown, repeated or conflicting argument '%.64s'" SEE_HELP, argv[i]);
        }
    if (!profile_name)
        refuse("usage", "--profile is missing" SEE_HELP);
    if (!plugin)
        refuse("usage", "--plugin is missing" SEE_HELP);
    if (!find_profile(profile_name))
        refuse("usage", "no profile '%s'; use disconnected, local or external", profile_name);
    request->profile = *find_profile(profile_name);
    snprintf(request->instance, MAX_NAME + 1, "%s", instance ? instance : UNNAMED[request->action]);
}
