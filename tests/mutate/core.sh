# shellcheck shell=bash
# The mutants of the C core. table.sh explains the words.

# ---- Giving up root ----
in_file launcher.c
caught_by privilege 'the supervisor keeps'
mutant 'root: no_new_privs' 'prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0' true
caught_by jail 'a constructor sees none'
guarded 'root: setgroups' 'setgroups(0, NULL) == 0' true 'confirm the groups'
guarded 'root: setresgid' 'setresgid(profile, profile, profile) == 0' true 'confirm the gid'
guarded 'root: setresuid' 'setresuid(real, profile, profile) == 0' true 'confirm the uid'
caught_by privilege 'root runs ./launcher'
mutant "root: a root caller's real uid" ' || caller == 0 ?' ' ?'
caught_by privilege 'each read-back'
mutant 'root: capset' 'cap_set_proc(none) == 0' true
mutant 'root: uid read-back' ' && r == real && e == profile && s == profile' ''
mutant 'root: gid read-back' ' && r == profile && e == r && s == r' ''
mutant 'root: groups read-back' 'getgroups(0, NULL) == 0' true
mutant 'root: capability read-back' 'cap_compare(cap_get_proc(), none) == 0' true
mutant 'root: setuid(0) must fail' 'setuid(0) != 0' true
caught_by privilege 'root is set aside'
mutant 'root: set aside' 'seteuid(request.caller_uid) == 0' true
mutant 'root: given up to refuse' 'setreuid(getuid(), getuid()) != 0' false
caught_by privilege 'dumps are turned off'
mutant 'root: dumpable' 'prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0' true
in_file supervise.c
caught_by stderr 'the logger starts'
mutant "root: a helper's real uid" 'setresuid(geteuid(), -1, -1) == 0' true

# ---- What the caller hands down ----
in_file launcher.c
caught_by privilege 'no process of ours keeps'
mutant 'inherit: close_range' 'close_range(3, ~0U, 0) == 0' true
mutant 'inherit: working directory' 'chdir("/") == 0' true
caught_by privilege 'closed stdin'
mutant 'inherit: closed stdio' 'open("/dev/null", O_RDWR) == fd' true
caught_by jail "the caller's ignored and blocked"
mutant 'inherit: umask' 'umask(022);' ''
mutant 'inherit: signal actions' '!syscall(SYS_rt_sigaction, number, default_action, 0, NSIG / 8)' true
caught_by lifetime 'a plugin that ignores closed stdin'
mutant 'inherit: signal mask' 'sigprocmask(SIG_SETMASK, &all, NULL) == 0' true
caught_by privilege "bwrap's environment"
redundant 'inherit: clearenv' 'clearenv() == 0' true 'each execve is given an empty environment'
in_file jail.c
mutant "inherit: bwrap's environment" '(char *[]){NULL}' request.caller_environment
in_file supervise.c
caught_by privilege 'no process of ours keeps'
mutant "inherit: a helper's close_range" 'close_range(3, ~0U, 0) == 0' true
in_file loader.c
caught_by jail 'a constructor sees none'
mutant "inherit: the plugin's close_range" 'close_range(4, ~0U, 0) == 0' true
caught_by jail "the plugin's environment"
mutant "inherit: the plugin's clearenv" 'clearenv() == 0' true
caught_by jail "the caller's ignored and blocked"
mutant "inherit: the plugin's signal mask" 'sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL) == 0' true
in_file validate.c
caught_by manifest 'a listed variable'
mutant 'inherit: blocked variables' 'listed(value, BLOCKED_VARIABLES, FNM_CASEFOLD)' false

caught_by privilege 'stdio that is a folder'
mutant 'stdio: folder' 'S_ISDIR(file.st_mode) ||' ''
mutant 'stdio: socket' '(S_ISSOCK(file.st_mode) && !fixed)' false
mutant 'stdio: unconnected socket' '!getpeername(fd, &peer, &peer_size) && peer.sa_family == AF_UNIX' true
mutant 'stdio: network socket' 'peer.sa_family == AF_UNIX' true
mutant 'stdio: datagram socket' 'type != SOCK_DGRAM' true
in_file supervise.c
caught_by privilege 'stdout and stderr are checked'
mutant 'stdio: stdout' 'check_stdio(fd);' 'if (fd != 1) check_stdio(fd);'
mutant 'stdio: stderr' 'check_stdio(fd);' 'if (fd != 2) check_stdio(fd);'
in_file jail.c
caught_by privilege 'the sandbox waits'
mutant 'stdio: waiting for the checks' 'read(CONTROL, &(char){0}, 1) == 1' true

# ---- Whose files are trusted ----
in_file validate.c
caught_by privilege 'a plugin, loader or bwrap'
mutant 'owner: uid' 'file->st_uid != 0' false
mutant 'owner: group may write' 'S_IWGRP | S_IWOTH' S_IWOTH
mutant 'owner: others may write' 'S_IWGRP | S_IWOTH' S_IWGRP
mutant 'owner: steps of a path' 'check_steps(path, 8);' ''
caught_by privilege 'every step of a link'
mutant 'owner: steps of a link' 'if (S_ISLNK(file.st_mode))' 'if (false)'
caught_by privilege 'a folder that cannot be listed'
mutant 'owner: unlisted folder' ' || kind == FTW_DNR' ''
caught_by privilege 'the path to a runtime'
mutant "owner: a runtime's path" 'exists_trusted(host, &(struct stat){0})' true
mutant 'owner: a runtime is read-only' 'strstr(option, "ro") &&' ''
caught_by manifest 'a runtime outside'
mutant "owner: a runtime's files" 'check_tree(host);' ''
in_file supervise.c
caught_by privilege 'a plugin, loader or bwrap'
mutant 'owner: bwrap and the helpers' '!exists_trusted(*path, &(struct stat){0})' false
in_file jail.c
mutant 'owner: a library' 'exists_trusted(library, &file)' '!stat(library, &file)'
caught_by privilege 'a plugin that is a pipe'
mutant "owner: a plugin's files" 'check_tree(format("%s/.", tree));' ';'
mutant 'owner: kind of file' '!S_ISREG(file.st_mode)' false
caught_by privilege 'the path to a runtime'
mutant "owner: a plugin folder's path" 'exists_trusted(tree, &folder)' '!stat(tree, &folder)'
mutant 'owner: the homes' 'exists_trusted(STATE_DIR, &(struct stat){0})' true
caught_by privilege 'a manifest that is swapped'
mutant 'owner: the manifest that was opened' 'named.st_ino != opened.st_ino' false
caught_by manifest 'a manifest that is not root'
mutant 'owner: the manifest' '!exists_trusted(path, &named)' 'stat(path, &named)'
in_file launcher.c
mutant 'owner: O_NOFOLLOW' 'O_NOFOLLOW | ' ''

# ---- Namespaces and sessions ----
in_file profiles.h
caught_by jail 'it has its own namespaces'
redundant 'namespace: user' '"--unshare-user",' '' 'bwrap without privilege always makes one'
guarded 'namespace: pid' '"--unshare-pid",' '' 'requires --unshare-pid'
guarded 'namespace: uts' '"--unshare-uts",' '' 'requires --unshare-uts'
guarded 'namespace: the loader is pid 1' '"--as-pid-1",' '' 'run outside mcp-launcher'
mutant 'namespace: ipc' '"--unshare-ipc",' ''
mutant 'namespace: cgroup' '"--unshare-cgroup",' ''
in_file jail.c
mutant 'namespace: net' '!request.profile->networked || plan.hosts.count' plan.hosts.count
caught_by hosts 'another name, another port'
mutant 'namespace: net, with hosts' 'networked || plan.hosts.count' networked
caught_by lifetime 'bwrap and pid 1 are outside'
mutant "setsid: bwrap's" 'setsid() >= 0' true
in_file loader.c
caught_by jail 'a constructor sees none'
mutant "setsid: the plugin's" 'setsid() >= 0' true

# ---- Mounts ----
caught_by jail 'every writable place'
in_file profiles.h
mutant 'mount: /usr read-only' '"--ro-bind", "/usr"' '"--bind", "/usr"'
in_file jail.c
mutant 'mount: --remount-ro' '"--remount-ro", "/",' ''
mutant 'mount: --size' 'same(m->option, "--tmpfs")' false
mutant "mount: the host's folders read-only" '"--ro-bind", path' '"--bind", path'
mutant 'mount: library read-only' '"--ro-bind", library' '"--bind", library'
caught_by jail 'only a profile with a network'
mutant 'mount: network files withheld' '*path && request.profile->networked' '*path'
caught_by jail 'a plugin folder is mounted'
mutant 'mount: plugin folder read-only' 'is_tree ? "--ro-bind"' 'is_tree ? "--bind"'
caught_by manifest 'a link, planted'
mutant 'mount: RESOLVE_NO_SYMLINKS' RESOLVE_NO_SYMLINKS 0
in_file validate.c
caught_by manifest 'bind is writable'
mutant 'mount: ro-bind read-only' ': "--ro-bind-fd"' ': "--bind-fd"'
caught_by manifest 'mounting below a place'
mutant 'mount: private paths' '!overlap(host, realpath(*path, real) ? real : *path)' true
mutant 'mount: overlap in the jail' '!overlap(jail, m->path)' true

# ---- The loader ----
in_file loader.c
caught_by network "the host's abstract sockets"
mutant 'loader: Landlock' 'syscall(SYS_landlock_restrict_self, fd, 0) == 0' true
caught_by network 'on a kernel without Landlock'
mutant 'loader: the filter in place of Landlock' '!settings->shut_off_host' true
caught_by jail 'it cannot read, stop or kill pid 1'
mutant "loader: pid 1's dumpable" 'prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0' true
caught_by lifetime 'pid 1 ends'
mutant 'loader: ending with the supervisor' '{CONTROL, POLLIN, 0}' '{-1, POLLIN, 0}'

caught_by jail 'the right to raise'
mutant 'limit: RLIMIT_NICE' 'lower_limit(RLIMIT_NICE, 0, 0);' ''
caught_by jail 'each limit is set'
mutant 'limit: RLIMIT_CORE' 'lower_limit(RLIMIT_CORE, 0, 0);' ''
mutant 'limit: hard as well as soft' 'MIN(limit.rlim_max, hard)' limit.rlim_max
mutant 'limit: nice' 'setpriority(PRIO_PROCESS, 0, (int)limits[NICE]) == 0' true
for resource in RLIMIT_{DATA,NPROC,NOFILE,FSIZE,CPU}; do
    mutant "limit: $resource" 'if (value &&' "if (LIMITS[i].resource != $resource && value &&"
done

# ---- The watch on the firewall ----
in_file supervise.c
caught_by network "with either family's rules flushed"
mutant 'probe: IPv4' 'send_probe(&v4, sizeof v4) != EPERM' false
mutant 'probe: IPv6' 'send_probe(&v6, sizeof v6)' EPERM
caught_by network 'a host with IPv6 turned off'
mutant 'probe: IPv6 is really off' '!*read_text(AT_FDCWD, "/proc/net/if_inet6")' true
caught_by audit "if either family's rules vanish"
mutant 'probe: watchdog' 'started && request.profile->networked && unguarded_family()' false
