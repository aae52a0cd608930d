/* What git needs in order to work in a user's folder as it does for that user. */
#pragma once
#include "plan.h"

/* The text of the jail's /etc/gitconfig, or "". A repository's own settings override it. */
const char *git_settings(const struct manifest *manifest);

#define JAIL_GIT_IGNORE "/etc/gitignore"
const char *git_ignore_list(const struct manifest *manifest);

/* Says so if the project is a worktree or a submodule whose repository the jail lacks. */
void check_git_folder(const struct plan *plan, const struct mount *project);
