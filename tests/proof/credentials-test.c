/* Holds credentials.c against the kernel that this runs on. From each start, a child makes each
 * call with each choice of ids, and must end as the model says. It needs root, and changes nothing
 * else.
 */
#include "credentials.h"
#include <err.h>
#include <grp.h>
#include <linux/securebits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Root, a caller and a profile. The kernel only compares ids, so three tell every case apart. */
static const unsigned IDS[] = {0, 1000, 65521};

enum call { SETRESUID, SETRESGID, SETREUID, SETEUID, SETFSUID, SETUID, SETGROUPS, CAPSET, CALLS };
static const int CHOICES[CALLS] = {27, 27, 9, 3, 3, 3, 1, 1};

enum { STARTS = 81 };

/* A number in base 3 chooses four ids. */
static struct ids ids_from(int number) {
    return (struct ids){
        IDS[number % 3], IDS[number / 3 % 3], IDS[number / 9 % 3], IDS[number / 27 % 3]};
}

static struct credentials as_they_are(void) {
    struct credentials now = {.uid.file_system = setfsuid(-1), .gid.file_system = setfsgid(-1)};
    if (getresuid(&now.uid.real, &now.uid.effective, &now.uid.saved) != 0 ||
        getresgid(&now.gid.real, &now.gid.effective, &now.gid.saved) != 0)
        err(2, "getresuid");
    now.may_have_groups = getgroups(0, NULL) != 0;
    now.may_have_capabilities = cap_compare(cap_get_proc(), cap_init()) != 0;
    return now;
}

/* The secure bit keeps our capabilities on the way. It is the caller's choice, so a child with
 * capabilities is tried both with it and without. */
static void start_as(struct ids ids, bool is_capable, bool keeps_capabilities) {
    if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) != 0 || setgroups(1, &IDS[1]) != 0 ||
        setresgid(ids.real, ids.effective, ids.saved) != 0 ||
        setresuid(ids.real, ids.effective, ids.saved) != 0)
        err(2, "this test needs root");
    setfsgid(ids.file_system);
    setfsuid(ids.file_system);
    if (!keeps_capabilities && prctl(PR_SET_SECUREBITS, 0) != 0)
        err(2, "prctl");
    if (!is_capable && cap_set_proc(cap_init()) != 0)
        err(2, "cap_set_proc");
}

/* Makes the call in the model and in the kernel. True if both allow it, or neither does. */
static bool agree(struct credentials *model, enum call call, struct ids to) {
    switch (call) {
    case SETRESUID:
        return model_setresuid(model, to.real, to.effective, to.saved) ==
            (setresuid(to.real, to.effective, to.saved) == 0);
    case SETRESGID:
        return model_setresgid(model, to.real, to.effective, to.saved) ==
            (setresgid(to.real, to.effective, to.saved) == 0);
    case SETREUID:
        return model_setreuid(model, to.real, to.effective) ==
            (setreuid(to.real, to.effective) == 0);
    case SETEUID:
        return model_seteuid(model, to.real) == (seteuid(to.real) == 0);
    case SETFSUID:
        setfsuid(to.real);
        return model_setfsuid(model, to.real) == ((unsigned)setfsuid(-1) == to.real);
    case SETUID:
        return model_setuid(model, to.real, true) == (setuid(to.real) == 0);
    case SETGROUPS:
        return model_clear_groups(model) == (setgroups(0, NULL) == 0);
    default:
        return model_clear_capabilities(model) == (cap_set_proc(cap_init()) == 0);
    }
}

static bool model_holds(enum call call, struct ids to) {
    struct credentials model = as_they_are();
    if (!agree(&model, call, to))
        return false;
    struct credentials real = as_they_are();
    return memcmp(&model.uid, &real.uid, sizeof real.uid) == 0 &&
        memcmp(&model.gid, &real.gid, sizeof real.gid) == 0 &&
        (model.may_have_groups || !real.may_have_groups) &&
        (model.may_have_capabilities || !real.may_have_capabilities);
}

static void try(int start, int power, enum call call, int choice) {
    enum { NONE, ORDINARY, KEPT };
    pid_t child = fork();
    if (child == 0) {
        start_as(ids_from(start), power != NONE, power == KEPT);
        _exit(model_holds(call, ids_from(choice)) ? 0 : 1);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        err(2, "fork");
    if (status != 0)
        errx(1, "the model is wrong for start %d, power %d, call %d, choice %d", start, power, call,
            choice);
}

int main(void) {
    int count = 0;
    for (int start = 0; start < STARTS; start++)
        for (int power = 0; power < 3; power++)
            for (enum call call = 0; call < CALLS; call++)
                for (int choice = 0; choice < CHOICES[call]; choice++, count++)
                    try(start, power, call, choice);
    printf("the model holds in %d cases\n", count);
}
