# shellcheck shell=bash
# The mutants of the helpers' self-confinement, and of the mounter of shares.

in_file lib/confine.c
caught_by self-confinement 'a helper that has confined itself'
mutant 'helper: dumpable' 'prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0' true
mutant 'helper: its filter' 'seccomp_load(filter) == 0' true
mutant 'helper: threads only where needed' 'needs != NOTHING_MORE' true
mutant 'helper: a resolver only where needed' 'needs == THREADS_AND_RESOLVER' 'needs != NOTHING_MORE'
mutant 'helper: a thread is no fork' 'NAMESPACES | CLONE_THREAD, CLONE_THREAD' 'NAMESPACES, 0'
mutant "helper: a thread's ioctl" 'ALL, TIOCOUTQ' '0, 0'
mutant "helper: a resolver's ioctl" 'ALL, FIONREAD' '0, 0'
mutant 'helper: Landlock' 'syscall(SYS_landlock_restrict_self, ruleset, 0) == 0' true
mutant 'helper: files are only read' 'O_ACCMODE | O_CREAT | O_TRUNC' 'O_CREAT | O_TRUNC'
mutant 'helper: kinds of socket' 'ALL, AF_UNIX' '0, 0'
in_file helpers/relay/netns.c
caught_by self-confinement "the relay's maker of sockets"
mutant 'helper: the maker of sockets' 'confine(calls, NOTHING_MORE)' 'calls[0]'
in_file helpers/relay/main.c
caught_by hosts 'the relay is confined'
mutant 'helper: the relay' 'confine(calls, THREADS_AND_RESOLVER)' 'calls[0]'
in_file helpers/logger/main.c
caught_by stderr 'the logger starts'
mutant 'helper: the logger' 'confine(calls, NOTHING_MORE)' 'calls[0]'
caught_by listen 'the listed ports'
in_file helpers/relay/inbound.c
mutant 'helper: inbound' 'confine(calls, THREADS)' 'calls[0]'
in_file helpers/supervisor/inbound.c
mutant "helper: inbound's uid" 'setresuid(caller, caller, caller) == 0' caller

in_file helpers/shares/id-map.c
caught_by shares "a folder of root's"
mutant 'mounter: links' RESOLVE_NO_SYMLINKS 0
mutant 'mounter: root and the profiles' 'if (is_root_or_profile(owner))' 'if (false && is_root_or_profile(owner))'
caught_by shares 'callers: only they'
mutant 'mounter: the owner is a caller' '!is_caller(manifest, owner)' false
caught_by shares 'swapping the folder'
mutant 'mounter: the folder that was checked' 'SYS_open_tree, folder.fd, ""' 'SYS_open_tree, AT_FDCWD, folder.path'
caught_by shares 'a share maps only its owner'
mutant 'mounter: only the owner is mapped' 'format("%u %u 1\n", folder.owner, profile)' 'swapped(folder.owner, profile)'
mutant 'mounter: nosuid' ' | MOUNT_ATTR_NOSUID' ''
mutant 'mounter: nodev' ' | MOUNT_ATTR_NODEV' ''
mutant 'mounter: no mount below' 'OPEN_TREE_CLONE |' 'OPEN_TREE_CLONE | AT_RECURSIVE |'
caught_by home-files 'every ro-share is read-only'
mutant 'mounter: read-only' 'if (wanted->is_read_only)' 'if (false)'
mutant 'mounter: made read-only' '{.attr_set = MOUNT_ATTR_RDONLY}' '{0}'
caught_by home-files "a single file must be a caller's"
mutant "mounter: a single file's owner" 'file.st_uid != owner' false
caught_by slow/changes 'a share is not mistaken'
mutant 'mounter: the time of birth' 'found.stx_btime.tv_sec, found.stx_btime.tv_nsec' '0LL, 0U'

in_file helpers/shares/main.c
caught_by shares 'a share whose owner is no caller'
mutant 'mounter: a mount is checked again' ' && is_caller(manifest, named.st_uid)' ''
caught_by shares 'no other user or sandbox'
mutant 'mounter: a grant that has ended' 'prune(shares, plugin, "", wanted);' '(void)prune;'
mutant "mounter: only the manifest's profiles" 'allows_profile(manifest, profile) ?' 'true ?'
caught_by slow/changes 'the mounter enters no mount'
mutant 'mounter: no mount is entered' RESOLVE_NO_XDEV 0
caught_by slow/damage 'nothing is mounted or deleted in a profile'
mutant "mounter: the profile's folder is private" 'check_private(profile);' ';'
caught_by slow/damage "root's records among the homes"
mutant "mounter: root's places" 'check_roots_places();' ';'

in_file helpers/shares/share-owners.c
caught_by shares 'swapping the folder'
mutant 'mounter: the same owner' 'granted.owner != folder.owner' false
caught_by slow/changes 'a colleague cannot put another'
mutant 'mounter: the same folder' 'others_can_replace(folder.path, folder.owner, group)' false
caught_by slow/user-paths 'a user who renames a folder that is closed'
mutant 'mounter: within reach' '!is_within_reach(folder.path, folder)' false
