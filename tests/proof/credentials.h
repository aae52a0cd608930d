/* What Linux does with a process's ids. The proof rests on this model, and credentials-test.c holds
 * it against the real kernel. Each call gives false, and changes nothing, if the kernel must refuse
 * it. None takes -1 for "as it is". */
#pragma once
#include <stdbool.h>

struct ids {
    unsigned real, effective, saved, file_system;
};

struct credentials {
    struct ids uid, gid;
    bool may_have_groups;
    /* In any set. A change of uid does not count as losing them, as a caller can prevent that. */
    bool may_have_capabilities;
};

bool model_setresuid(struct credentials *self, unsigned real, unsigned effective, unsigned saved);
bool model_setresgid(struct credentials *self, unsigned real, unsigned effective, unsigned saved);
bool model_setreuid(struct credentials *self, unsigned real, unsigned effective);
bool model_seteuid(struct credentials *self, unsigned uid);
bool model_setfsuid(struct credentials *self, unsigned uid);
bool model_setuid(struct credentials *self, unsigned uid, bool has_cap_setuid);
bool model_clear_groups(struct credentials *self);
bool model_clear_capabilities(struct credentials *self);
