#include "git.h"
#include "shares.h"
#include "warnings.h"

static const char *quoted_for_git(const char *text) {
    char *quoted = format("%*s", 2 * (int)strlen(text), ""), *out = quoted;
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            *out++ = '\\';
        *out++ = *text;
    }
    return format("\"%.*s\"", (int)(out - quoted), quoted);
}

const char *git_settings(const struct manifest *manifest) {
    const struct setting *name = find_setting(manifest, "git-name");
    const struct setting *email = find_setting(manifest, "git-email");
    const char *text = "";
    if (name)
        text = format("[user]\nname = %s\n", quoted_for_git(name->value));
    if (email)
        text = format("%s[user]\nemail = %s\n", text, quoted_for_git(email->value));
    if (find_setting(manifest, "git-ignore"))
        text = format("%s[core]\nexcludesFile = " JAIL_GIT_IGNORE "\n", text);
    return text;
}

const char *git_ignore_list(const struct manifest *manifest) {
    char *text = format("%*s", (int)strlen(manifest->text), ""), *end = text;
    for (size_t i = 0; i < manifest->setting_count; i++)
        if (same(manifest->settings[i].key, "git-ignore"))
            end = stpcpy(stpcpy(end, manifest->settings[i].value), "\n");
    *end = '\0';
    return text;
}

/* NULL unless .git is a file that points elsewhere. A worktree needs all of the main one's. */
static const char *repository_of(const struct mount *project) {
    static const char mark[] = "gitdir: ";
    char text[PATH_MAX] = "";
    int fd = open_beneath(project, format("%s/.git", project->path), O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    bool points = read(fd, text, sizeof text - 1) > 0 && strncmp(text, mark, strlen(mark)) == 0;
    close(fd);
    if (!points)
        return NULL;
    text[strcspn(text, "\r\n")] = '\0';
    const char *folder = path_from(project->path, text + strlen(mark));
    bool is_worktree = same(basename(folder_of(folder)), "worktrees");
    return is_worktree ? folder_of(folder_of(folder)) : folder;
}

/* A plugin may have written that file, so no command is advised. */
void check_git_folder(const struct plan *plan, const struct mount *project) {
    const char *repository = repository_of(project);
    if (!repository)
        return;
    for (size_t i = 0; i < plan->mounts.count; i++)
        if (is_workspace(&plan->mounts.items[i]) && within(repository, plan->mounts.items[i].path))
            return;
    give_warning(plan,
        format("git will fail in this project, whose .git points to %.400s; if that is its "
               "repository, grant it with ro-share",
            repository));
}
