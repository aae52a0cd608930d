# shellcheck shell=bash
# Each is a fault that the proof must find: mutant NAME PART FINDING FILE SED-SCRIPT.

# The launcher reads its ids back, which would make a refusal of these. So that goes too.
UNCHECKED='/^    confirm_drop(/d'
mutant 'the saved uid stays' CREDENTIALS "an exec has the profile's uid" \
    launcher.c "s/setresuid(real, profile, profile)/setresuid(real, profile, 0)/; $UNCHECKED"
mutant 'the gid stays' CREDENTIALS "an exec has the profile's gid" launcher.c "/must(setresgid/d; $UNCHECKED"
mutant 'the groups stay' CREDENTIALS 'an exec has no other group' launcher.c "/must(setgroups/d; $UNCHECKED"
mutant 'capabilities stay' CREDENTIALS 'an exec has no capability' launcher.c "/must(cap_set_proc/d; $UNCHECKED"
mutant "root's real uid stays" CREDENTIALS 'an exec has the right real uid' launcher.c 's/ && getuid() != 0//'
mutant "the child keeps the caller's uid" CREDENTIALS 'an exec has the right real uid' launcher.c 's/!is_child && //'
mutant 'a name gives another profile' COMMAND_LINES 'the profile was named' \
    profiles.h 's/.uid = UID_LOCAL/.uid = UID_EXTERNAL/'
mutant 'the parser favours a caller' COMMAND_LINES "the uid is a profile's" \
    validate.c 's/^    request->profile = .*/& if (request->caller_uid == 1000) request->profile.uid = 0;/'

QUIET='no input or output under another uid'
mutant 'a refusal keeps root' CREDENTIALS "$QUIET" lib/refuse.c 's/if (may_have_root)/if (false)/'
mutant 'root reads the manifest' CREDENTIALS "$QUIET" \
    launcher.c 's/^    open_manifest();/& char first; read(handles.manifest, \&first, 1);/'

mutant 'a buffer is too small' COMMAND_LINES 'fill_with_anything: precondition' \
    validate.c 's/sizeof request->instance, "%s"/200, "%s"/'
mutant 'a missing name is used' COMMAND_LINES 'strlen: precondition' validate.c 's/if (!\*name)/if (false)/'
mutant 'a word is read past its end' WORD_ENDS 'out of bounds read' \
    validate.c "s/(word\[length\] == '='/(word[length + 1] == '='/"

REACHED='a good launch reaches its exec'
mutant 'the drop is never confirmed' EXECS_ARE_REACHED "$REACHED" launcher.c '/must(setresuid/d'
mutant 'root is not taken back' EXECS_ARE_REACHED "$REACHED" launcher.c 's/if (seteuid(0) != 0)/if (false)/'
mutant 'a function has no model' EXECS_ARE_REACHED 'using specification for function printf' \
    launcher.c 's/^    open_manifest();/& printf("root");/'
