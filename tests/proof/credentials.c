#include "credentials.h"

static bool holds(const struct ids *ids, unsigned id) {
    return id == ids->real || id == ids->effective || id == ids->saved;
}

static bool set_all(
    struct ids *ids, bool is_free, unsigned real, unsigned effective, unsigned saved) {
    if (!is_free && !(holds(ids, real) && holds(ids, effective) && holds(ids, saved)))
        return false;
    *ids = (struct ids){real, effective, saved, .file_system = effective};
    return true;
}

bool model_setresuid(struct credentials *self, unsigned real, unsigned effective, unsigned saved) {
    return set_all(&self->uid, self->may_have_capabilities, real, effective, saved);
}

bool model_setresgid(struct credentials *self, unsigned real, unsigned effective, unsigned saved) {
    return set_all(&self->gid, self->may_have_capabilities, real, effective, saved);
}

bool model_setreuid(struct credentials *self, unsigned real, unsigned effective) {
    if (!self->may_have_capabilities && real != self->uid.real && real != self->uid.effective)
        return false;
    return model_setresuid(self, real, effective, effective);
}

bool model_seteuid(struct credentials *self, unsigned uid) {
    return model_setresuid(self, self->uid.real, uid, self->uid.saved);
}

bool model_setfsuid(struct credentials *self, unsigned uid) {
    if (!self->may_have_capabilities && !holds(&self->uid, uid) && uid != self->uid.file_system)
        return false;
    self->uid.file_system = uid;
    return true;
}

bool model_setuid(struct credentials *self, unsigned uid, bool has_cap_setuid) {
    if (self->may_have_capabilities && has_cap_setuid)
        return model_setresuid(self, uid, uid, uid);
    if (uid != self->uid.real && uid != self->uid.saved)
        return false;
    return model_seteuid(self, uid);
}

bool model_clear_groups(struct credentials *self) {
    if (!self->may_have_capabilities)
        return false;
    self->may_have_groups = false;
    return true;
}

bool model_clear_capabilities(struct credentials *self) {
    self->may_have_capabilities = false;
    return true;
}
