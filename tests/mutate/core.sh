# shellcheck shell=bash
# The mutants of the launcher, the jail builder, the supervisor and the loader. table.sh explains the words.
SUPERVISOR=helpers/supervisor BUILDER=helpers/jail

# ---- Giving up root ----
in_file $SUPERVISOR/main.c
caught_by privilege 'the supervisor keeps'
mutant "root: the supervisor's no_new_privs" 'prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0' true
in_file lib/message.c
caught_by privilege 'dumps are turned off'
mutant "root: the next programs' dumpable" 'prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0' true
in_file $SUPERVISOR/children.c
caught_by stderr 'the logger starts'
mutant "root: a helper's real uid" 'setresuid(geteuid(), -1, -1) == 0' true
in_file launcher.c
caught_by privilege 'the child has no_new_privs'
mutant "root: the child's no_new_privs" 'prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0' true
caught_by jail 'a constructor sees none'
guarded 'root: setgroups' 'setgroups(0, NULL) == 0' true 'confirm the groups'
guarded 'root: setresgid' 'setresgid(profile, profile, profile) == 0' true 'confirm the gid'
guarded 'root: setresuid' 'setresuid(real, profile, profile) == 0' true 'confirm the uid'
caught_by privilege 'root runs ./launcher'
mutant "root: a root caller's real uid" 'getuid() != 0' true
caught_by privilege 'each read-back'
mutant 'root: capset' 'cap_set_proc(cap_init()) == 0' true
mutant 'root: uid read-back' 'real == wanted_real && effective == profile && saved == profile' true
mutant 'root: gid read-back' 'real == profile && effective == profile && saved == profile' true
mutant 'root: groups read-back' 'getgroups(0, NULL) == 0' true
mutant 'root: capability read-back' 'cap_compare(cap_get_proc(), none) == 0' true
mutant 'root: setuid(0) must fail' 'setuid(0) != 0' true
caught_by privilege 'dumps are turned off'
mutant 'root: dumpable' 'prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0' true
caught_by privilege 'root is set aside'
mutant 'root: set aside' 'seteuid(getuid()) == 0' true
in_file lib/refuse.c
mutant 'root: given up to refuse' 'setreuid(getuid(), getuid()) != 0' false

# ---- What the caller hands down ----
in_file launcher.c
caught_by privilege 'no process of ours keeps'
mutant 'inherit: close_range' 'close_range(3, ~0U, 0) == 0' true
mutant 'inherit: working directory' 'chdir("/") == 0' true
caught_by privilege 'closed stdin'
mutant 'inherit: closed stdio' 'open("/dev/null", O_RDWR) == fd' true
caught_by jail "the caller's ignored and blocked"
mutant 'inherit: umask' 'umask(022);' ''
caught_by lifetime 'an inherited, ignored SIGCHLD'
mutant 'inherit: SIGCHLD' 'sigaction(SIGCHLD, &AS_USUAL, NULL) == 0' true
caught_by lifetime 'a plugin that ignores closed stdin'
mutant 'inherit: signal mask' 'sigprocmask(SIG_SETMASK, &all, NULL) == 0' true
caught_by privilege "bwrap's environment"
redundant 'inherit: clearenv' 'clearenv() == 0' true 'each execve is given an environment of its own'
in_file $BUILDER/bwrap.c
mutant "inherit: bwrap's environment" 'nothing[] = {NULL}' 'nothing[] = {"SECRET=1", NULL}'
in_file $BUILDER/variables.c
caught_by manifest 'a listed variable'
mutant 'inherit: blocked variables' '!is_blocked(listed)' true
mutant 'inherit: only listed variables' 'value_of(plan->caller_variables.items[i], name)' name
in_file $SUPERVISOR/children.c
caught_by privilege 'no process of ours keeps'
mutant "inherit: a helper's close_range" 'close_range(3, ~0U, 0) == 0' true
in_file loader.c
caught_by jail 'a constructor sees none'
mutant "inherit: the plugin's close_range" 'close_range(3, ~0U, 0) == 0' true
caught_by jail "the plugin's environment"
mutant "inherit: the plugin's environment" 'environ = variables;' 'for (char **one = variables; *one; one++) putenv(*one);'
caught_by jail "the caller's ignored and blocked"
mutant 'inherit: signal actions' 'syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8)' 0
mutant "inherit: the plugin's signal mask" 'sigprocmask(SIG_SETMASK, &none, NULL) == 0' true

in_file $SUPERVISOR/checks.c
caught_by privilege 'stdio that is a folder'
mutant 'stdio: folder' 'S_ISDIR(file.st_mode)' false
mutant 'stdio: socket' 'S_ISSOCK(file.st_mode)' false
mutant 'stdio: unconnected socket' 'getpeername(fd, &peer, &size) != 0 || peer.sa_family != AF_UNIX' false
mutant 'stdio: network socket' 'peer.sa_family != AF_UNIX' false
mutant 'stdio: datagram socket' 'type != SOCK_DGRAM' true
caught_by privilege 'stdout and stderr are checked'
mutant 'stdio: stdout' ' check_stdio(fd);' 'if (fd != 1) check_stdio(fd);'
mutant 'stdio: stderr' ' check_stdio(fd);' 'if (fd != 2) check_stdio(fd);'

# ---- Whose files are trusted ----
in_file lib/trust.c
caught_by privilege 'a plugin, loader or bwrap'
mutant 'owner: uid' 'file->st_uid != 0' false
mutant 'owner: group may write' 'S_IWGRP | S_IWOTH' S_IWOTH
mutant 'owner: others may write' 'S_IWGRP | S_IWOTH' S_IWGRP
mutant 'owner: steps of a path' 'check_steps(path, MAX_LINKS);' ''
mutant 'owner: folders above' "end < length && path[end] != '/'" 'end < length'
caught_by privilege 'every step of a link'
mutant 'owner: steps of a link' 'return S_ISLNK(file.st_mode);' 'return false;'
caught_by privilege 'a plugin, loader or bwrap'
in_file launcher.c
mutant 'owner: the supervisor' 'check_program(program);' 'if (!handles.sandbox) check_program(program);'
mutant 'owner: the builder' 'check_program(program);' 'if (handles.sandbox) check_program(program);'
in_file $BUILDER/bwrap.c
mutant 'owner: bwrap' 'check_program(BWRAP);' ''
mutant 'owner: the loader' 'check_program(LOADER);' ''
caught_by privilege 'a dry run refuses'
mutant 'owner: the relay' 'check_program(RELAY);' ';'
caught_by privilege 'a plugin, loader or bwrap'
in_file $SUPERVISOR/checks.c
mutant 'owner: the logger' 'check_program(LOGGER);' ''
in_file $BUILDER/plugin-files.c
caught_by privilege 'every step of a link to a plugin'
mutant "owner: a plugin's path" '!exists_trusted(path, &file)' 'stat(path, &file)'
caught_by privilege 'a plugin that is a pipe'
mutant 'owner: kind of file' '(file.st_mode & S_IFMT) != type' false
caught_by privilege 'the path to a runtime'
in_file $BUILDER/folder-lines.c
mutant 'owner: a runtime is read-only' 'kind != MOUNT_RO_WORKSPACE' false
in_file $BUILDER/home.c
mutant 'owner: the homes' 'exists_trusted(STATE_DIR, &folder)' true
in_file $BUILDER/inspect.c
mutant "owner: a runtime's path" '!exists_trusted(runtime->source, &folder)' false
caught_by manifest 'a runtime outside'
mutant "owner: a runtime's files" 'check_tree(runtime->source, check_runtime_entry);' ''
caught_by privilege 'a folder that cannot be listed'
mutant 'owner: unlisted folder' 'kind == FTW_DNR' false
caught_by privilege 'a plugin that is a pipe'
mutant "owner: a plugin's files" 'check_tree(plan->files, check_entry);' ';'
in_file $BUILDER/manifest.c
caught_by privilege 'a manifest that is swapped'
mutant 'owner: the manifest that was opened' 'named.st_ino != opened.st_ino' false
caught_by manifest 'a manifest that is not root'
mutant 'owner: the manifest' 'exists_trusted(path, &named)' '!stat(path, &named)'
in_file launcher.c
mutant 'owner: O_NOFOLLOW' 'O_NOFOLLOW | ' ''

# ---- Namespaces and sessions ----
in_file $BUILDER/bwrap.c
caught_by jail 'it has its own namespaces'
redundant 'namespace: user' '"--unshare-user",' '' 'bwrap without privilege always makes one'
guarded 'namespace: pid' '"--unshare-pid",' '' 'requires --unshare-pid'
guarded 'namespace: uts' '"--unshare-uts",' '' 'requires --unshare-uts'
guarded 'namespace: the loader is pid 1' '"--as-pid-1",' '' 'run outside mcp-launcher'
mutant 'namespace: ipc' '"--unshare-ipc",' ''
mutant 'namespace: cgroup' '"--unshare-cgroup",' ''
in_file $BUILDER/build.c
mutant 'namespace: net' 'plan->request.profile.networked &&' ''
caught_by hosts 'another name, another port'
mutant 'namespace: net, with hosts' ' && !line' ''
in_file $BUILDER/main.c
caught_by lifetime 'bwrap and pid 1 are outside'
mutant "setsid: bwrap's" 'setsid() >= 0' true
in_file loader.c
caught_by jail 'a constructor sees none'
mutant "setsid: the plugin's" 'setsid() >= 0' true

# ---- Mounts ----
caught_by jail 'every writable place'
in_file $BUILDER/system-files.c
mutant 'mount: /usr read-only' 'MOUNT_READ_ONLY, .path = "/usr"' 'MOUNT_DEVICE, .path = "/usr"'
in_file $BUILDER/bwrap.c
mutant 'mount: --ro-bind' '= "--ro-bind",' '= "--bind",'
mutant 'mount: --remount-ro' 'append_option(&argv, "--remount-ro", "/");' ''
mutant 'mount: --size' 'mount->kind == MOUNT_TMPFS' false
caught_by manifest 'bind is writable'
redundant 'mount: ro-bind read-only' '[MOUNT_RO_WORKSPACE] = "--ro-bind-fd"' '[MOUNT_RO_WORKSPACE] = "--bind-fd"' \
    'the supervisor makes it read-only again, which has a mutant of its own'
in_file $BUILDER/system-files.c
caught_by jail 'every writable place'
mutant "mount: the host's folders read-only" 'MOUNT_READ_ONLY, path, path' 'MOUNT_DEVICE, path, path'
caught_by jail 'only a profile with a network'
mutant 'mount: network files withheld' 'if (plan->request.profile.networked)' 'if (true)'
in_file $BUILDER/plugin-files.c
caught_by jail 'every writable place'
mutant 'mount: library read-only' 'MOUNT_READ_ONLY, .path = "/app/plugin.so"' 'MOUNT_DEVICE, .path = "/app/plugin.so"'
caught_by jail 'a plugin folder is mounted'
mutant 'mount: plugin folder read-only' 'MOUNT_READ_ONLY, .path = "/app",' 'MOUNT_DEVICE, .path = "/app",'
in_file $BUILDER/workspaces.c
caught_by manifest 'a link, planted'
mutant 'mount: RESOLVE_NO_SYMLINKS' RESOLVE_NO_SYMLINKS 0
in_file $BUILDER/placement.c
caught_by manifest 'mounting below a place'
mutant 'mount: private paths' 'overlap(folder, real ? real : *hidden)' false
mutant 'mount: overlap in the jail' 'overlap(workspace->path, taken)' false
mutant 'mount: overlap with a home that is kept' 'check_apart(workspace, JAIL_HOME);' ''
mutant "mount: only root builds at /app" 'plan->request.caller_uid == 0' true
caught_by manifest 'a workspace cannot hold the homes'
mutant 'mount: private paths, if one cannot be resolved' 'real || errno == ENOENT' true
in_file $BUILDER/permissions.c
caught_by manifest 'a wrong manifest'
mutant 'manifest: profiles' '!allows_profile(manifest, &request->profile)' false

# ---- The loader ----
in_file loader.c
caught_by network "the host's abstract sockets"
mutant 'loader: Landlock' 'syscall(SYS_landlock_restrict_self, ruleset, 0) == 0' true
caught_by jail 'it cannot read, stop or kill pid 1'
mutant "loader: pid 1's dumpable" 'prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0' true
caught_by lifetime 'the sandbox ends with the launcher'
mutant 'loader: ending with the launcher' '{config.launcher,' '{-1,'

in_file $BUILDER/landlock.c
caught_by network "the host's abstract sockets"
mutant 'landlock: abstract sockets' 'SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS' SCOPE_SIGNALS
redundant 'landlock: signals' 'SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS' SCOPE_ABSTRACT_SOCKETS \
    'the filter and the pid namespace leave no way to send one'
caught_by network 'on a kernel without Landlock'
mutant 'landlock: the filter in its place' '!must_be_kept_off' true
caught_by outside 'a folder that is sent in'
for right in WRITE_FILE READ_FILE READ_FOLDER MAKE_AND_REMOVE TRUNCATE CONNECT; do
    mutant "landlock: $right" 'config->landlock.files = rights;' "config->landlock.files = rights &= ~$right;"
done
caught_by outside 'a plugin cannot write to /proc'
mutant 'landlock: /proc' 'append(&places, "/dev");' 'append(&places, "/dev"); append(&places, "/proc");'
caught_by outside 'nor is one below'
mutant 'landlock: writing only where declared' 'append(&places, "/dev");' 'append(&places, "/");'

in_file $BUILDER/store.c
caught_by versions 'no user can reach'
mutant 'store: any ACL will do' 'lets_a_user_in(acl.entries[i])' false
mutant 'store: any named user will do' '!is_profile(le32toh(entry.e_id))' false
caught_by versions 'a folder that add did not fill'
mutant 'store: any folder will do' 'is_ours && same(basename' 'same(basename'
in_file $BUILDER/plugin-files.c
caught_by versions 'a launch keeps the version'
mutant 'store: a link is resolved once' 'return version;' 'return path;'

caught_by outside 'whoever can aim'
in_file $BUILDER/system-files.c
mutant 'resolv.conf: as a folder' ' && exists_trusted(path, &file)' ''
in_file $BUILDER/bwrap.c
mutant "resolv.conf: as a profile's file" 'file.st_uid == profile' false

in_file lib/hosts.c
caught_by hosts 'a wildcard matches'
mutant 'wildcard: whole labels' 'line->name + 1;' 'line->name + (line->name[1] ? 2 : 1);'
mutant 'wildcard: its port' '(line->port == port || line->port == ANY_PORT)' true
in_file helpers/relay/dns.c
caught_by denials 'a name with odd bytes'
mutant 'dns: a dot inside a label' "message[at] == '.' || " ''
in_file helpers/relay/resolver.c
mutant 'dns: only host names are told' '!is_host_name(question->name)' false
in_file helpers/relay/main.c
caught_by denials 'a plugin that exits on a refusal'
mutant 'last denials: all are read' 'MAX_LAST_ATTEMPTS = 1024' 'MAX_LAST_ATTEMPTS = 0'
in_file $SUPERVISOR/children.c
mutant 'last denials: the relay is awaited' 'let_relay_finish(launch);' '(void)let_relay_finish;'
mutant 'last denials: not for good' '&hang_up, 1, GRACE_MS' '&hang_up, 1, -1'
caught_by denials 'the relay is not awaited'
mutant 'last denials: only once the plugin is gone' '0) == COUNT(ended)' '0) > 0'

in_file $BUILDER/permissions.c
caught_by shares 'callers: only they'
mutant 'callers: the check' '!is_caller(manifest, caller)' false
in_file $BUILDER/shares.c
mutant 'callers: a share needs them' 'require_callers(manifest, &manifest->shares);' ''
in_file $SUPERVISOR/lock-mounts.c
caught_by shares 'a protected folder that is swapped'
mutant 'protect: confirmed' 'found.stx_ino == strtoull(inode, NULL, 10)' inode
in_file $SUPERVISOR/start-up.c
mutant "protect: the task's verdict" 'if (status != 0)' 'if (false)'
in_file $BUILDER/messages.c
caught_by shares 'a later mount on its workspace'
mutant 'protect: later mounts' 'STOPS_TRUNCATION || protects' STOPS_TRUNCATION

# ---- Projects, and single files ----
in_file $BUILDER/shares.c
caught_by projects 'a tree is refused where'
mutant 'project: it needs callers' 'require_callers(manifest, &manifest->trees);' ''
caught_by projects 'a project that is swapped'
mutant 'project: through no link' 'RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS' RESOLVE_BENEATH
caught_by home-files 'a share whose folder has been moved'
mutant 'share: still at its path' '!shows_folder(path, folder.source)' false
caught_by home-files 'ro-share gives one file'
mutant 'share: a single file stays a file' '!S_ISREG(found.st_mode)' false
in_file $BUILDER/project.c
caught_by projects 'a home may be the tree'
mutant 'project: never a home' 'within(home, folder)' false
mutant 'project: never a dot-folder' 'strncmp(folder, dot, strlen(dot)) == 0' false
mutant 'project: nor under another name' 'part_of_home(location_of(folder), location_of(home))' NULL
caught_by projects 'protect keeps a folder'
mutant 'project: never a protected name' 'reason : part_of_protected(manifest, folder, below_tree)' 'reason : NULL'
caught_by projects 'ro-project cannot be written'
mutant 'project: the innermost tree' '(!found || within(tree->path, found->path))' '!found'
caught_by projects 'a project on another mount'
mutant 'project: on the mount of its tree' '!shows_folder(project.source, folder)' false
caught_by projects 'a tree may hold a share'
mutant 'project: a share in the tree decides' 'lies_in_workspace(&plan->manifest, project.path)' false
caught_by projects 'what another line keeps'
mutant 'project: in a read-only part' 'project.kind = MOUNT_RO_WORKSPACE;' ';'
in_file $BUILDER/protected-names.c
mutant 'protect: the way to a workspace' 'protect_part(plan, project, way);' ';'
mutant 'protect: a read-only workspace' 'protect_part(plan, project, whole);' ';'
mutant 'protect: a folder of a workspace' 'protect_part(plan, project, line);' ';'
mutant 'protect: a read-only tree' 'tree.kind == MOUNT_RO_WORKSPACE' false
in_file $BUILDER/placement.c
caught_by projects 'a tree is refused where'
mutant 'project: placement' 'check_tree_of_projects(&plan->manifest.trees.items[i], plan);' ';'
in_file $BUILDER/protected-names.c
caught_by projects 'protect keeps a folder'
mutant 'protect: a closed folder is not a missing one' 'errno == ENOENT || errno == ENOTDIR' true
caught_by projects 'a protected name that is a link'
mutant 'protect: what a link leads to' 'if (is_link) {' 'if (false) {'
in_file $SUPERVISOR/lock-mounts.c
mutant 'protect: read-only' 'is_read_only ? MOUNT_ATTR_RDONLY : 0' 0
caught_by projects 'a tree may hold a share'
mutant 'project: a share lands through no link' '.resolve = RESOLVE_NO_SYMLINKS' ''
in_file $SUPERVISOR/home-links.c
caught_by home-files 'what the plugin has put in the way'
mutant 'home link: through no link' ' | O_NOFOLLOW' ''
in_file loader.c
caught_by projects 'a working folder that a link'
mutant 'protect: the working folder' $'mount. */\n    must(chdir(working_folder[0]) == 0' $'mount. */\n    must(true'

# ---- The last steps of a start-up ----
in_file $SUPERVISOR/lock-mounts.c
caught_by outside 'nor is one below'
mutant 'lock: without Landlock' 'set_on_all_below("/", 0);' ';'
in_file $BUILDER/landlock.h
caught_by outside 'nor can a file there be truncated'
mutant 'lock: with an early Landlock' 'STOPS_TRUNCATION = 3' 'STOPS_TRUNCATION = 1'
in_file $SUPERVISOR/lock-mounts.c
caught_by outside 'a file system that is mounted later'
mutant 'lock: private' '.propagation = MS_PRIVATE' ''
caught_by outside 'a mount that arrives as'
mutant 'lock: read-only' 'MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID' MOUNT_ATTR_NOSUID
in_file $SUPERVISOR/checks.c
caught_by outside 'a manifest that appears'
mutant 'start: a manifest that was written over' 'memcmp(now, text, size) == 0' 'true'
mutant 'start: a manifest that appeared' 'is_unchanged = !exists' 'is_unchanged = true'
mutant 'start: a manifest that came and went' 'stat(launch->config.files, &files) == 0' true
mutant 'start: a manifest that was replaced' 'named.st_ino == opened.st_ino' true
in_file loader.c
caught_by watch 'the launch is logged'
mutant 'start: waiting for the word' 'receive(&word, 1);' 'word = GO;'
in_file $SUPERVISOR/start-up.c
caught_by stall 'a hung mount'
mutant 'start: a slow one goes on' 'work_now != work' false

in_file $SUPERVISOR/rlimits.c
caught_by jail 'each limit is set'
mutant 'limit: nice' 'setpriority(PRIO_PROCESS, plugin, wanted) == 0' true
mutant 'limit: hard as well as soft' 'MIN(limit.rlim_max, hard)' limit.rlim_max
skip_limit() {
    mutant "limit: $1" 'prlimit(plugin, resource, &limit, NULL)' "resource == $1 || prlimit(plugin, resource, &limit, NULL)"
}
for resource in RLIMIT_{CORE,DATA,NPROC,NOFILE,FSIZE,CPU}; do skip_limit "$resource"; done
caught_by jail 'the right to raise'
skip_limit RLIMIT_NICE
caught_by outside "a caller's negative"
mutant 'limit: oom_score_adj' "adjustment[0] == '-'" false
mutant 'limit: real time' 'policy == SCHED_FIFO' false
mutant 'limit: real-time I/O' 'disk >> IO_CLASS_SHIFT == IO_REAL_TIME' false

in_file $SUPERVISOR/main.c
caught_by lifetime "the caller's INT"
mutant 'signals: passed on' 'launch.plugin_fd, number' 'launch.plugin_fd, number & 0'

in_file $SUPERVISOR/stderr.c
caught_by stderr 'a logger that cannot start'
mutant 'logger: its death is noticed' 'waitpid(logger, NULL, WNOHANG) == logger' false

# ---- The watch on the firewall and the time ----
in_file $SUPERVISOR/firewall.c
caught_by network "with either family's rules flushed"
mutant 'probe: IPv4' 'require(probe_v4(&probes[V4]), "IPv4");' 'probe_v4(&probes[V4]);'
mutant 'probe: IPv6' 'require(probe_v6(&probes[V6]), "IPv6");' 'probe_v6(&probes[V6]);'
caught_by network 'a host with IPv6 turned off'
mutant 'probe: IPv6 is really off' 'return try_own_addresses(probe);' 'return RULES_HOLD;'
caught_by watch "another firewall's DROP"
mutant 'probe: whose DROP' 'error = send_error(probe, "mcp");' 'error = 0;'
caught_by watch 'a shortage of buffers'
mutant 'probe: a shortage is no verdict' 'v4 == NO_ROUTE' 'v4 == NO_VERDICT'
in_file $SUPERVISOR/main.c
caught_by watch "another firewall's DROP"
mutant "probe: the supervisor's watch" 'if (rules_have_gone())' 'if (false)'
caught_by watch 'a caller that stops'
mutant 'stopped: woken by the death of its caller' 'prctl(PR_SET_PDEATHSIG, SIGCONT, 0, 0, 0) == 0' true
in_file loader.c
caught_by watch 'a stopped supervisor'
mutant 'stopped: the time limit' 'alarm(config.seconds_to_live);' ''
in_file helpers/supervisor/rlimits.c
caught_by outside 'a caller that lowers'
mutant "limit: the plugin's own priority" 'getpriority(PRIO_PROCESS, plugin)' 'getpriority(PRIO_PROCESS, 0)'
in_file loader.c
caught_by watch 'a flood of signals'
mutant 'stopped: the alarm under a flood' 'sigismember(&pending, SIGALRM)' false
caught_by watch 'if the rules vanish while'
mutant "stopped: pid 1's watch on IPv4" '!probe_leaves(&probes[0])' true
mutant "stopped: pid 1's watch on IPv6" '!probe_leaves(&probes[1])' true
in_file helpers/relay/main.c
mutant "stopped: the relay's watch" 'watch_rules(jail);' ''
in_file lib/start-up.h
caught_by watch 'with the last UDP ports'
mutant "stopped: the probe's own port" 'bind(probe->fd, (struct sockaddr *)&any_port, sizeof any_port) == 0' true
in_file launcher.c
caught_by watch "a caller's timer slack"
mutant 'probe: timer slack' 'prctl(PR_SET_TIMERSLACK, USUAL_SLACK_NS, 0, 0, 0) == 0' true

# ---- What a command is given ----
in_file $SUPERVISOR/main.c
caught_by limits 'a memory hog'
mutant 'limit: memory without a cgroup' 'if (memory_is_used_up(&wait_ms))' 'if (false)'
in_file $BUILDER/plugin-files.c
caught_by commands 'a link in the plugin'
mutant 'scratch: links' '!same(real, folder)' false
in_file loader.c
caught_by commands 'a command starts with room'
mutant 'command: room for descriptors' 'close(fcntl(STDIN_FILENO, F_DUPFD, 255));' ''

# ---- A chat server's users ----
in_file $BUILDER/main.c
caught_by homes '--erase needs an instance'
mutant 'homes: callers' 'check_caller(&plan->manifest, request);' ''
in_file $BUILDER/own-homes.c
caught_by homes '--erase is refused while'
mutant 'homes: erasing one that runs' 'if (has_mark(home, IN_USE))' 'if (false)'
in_file $SUPERVISOR/kept-home.c
mutant 'homes: launching into an erasure' 'has_mark(home, BEING_ERASED)' false
caught_by homes 'a plugin that passes state-mb'
mutant 'homes: the limit' 'size.bytes > allowed_bytes' false
in_file lib/home-walk.c
caught_by homes '--erase enters no mount'
mutant 'homes: mounts' 'may_be_mount ? 0 : RESOLVE_NO_XDEV' 'may_be_mount ? 0 : 0'
mutant 'homes: a home that is a link' 'O_PATH | O_DIRECTORY | O_NOFOLLOW' 'O_PATH | O_DIRECTORY'
caught_by homes '--erase deletes whatever'
mutant 'homes: links in a home' '&found, AT_SYMLINK_NOFOLLOW)' '&found, 0)'
in_file $BUILDER/shares.c
caught_by instances 'a link, a file or a mount'
mutant "instances: a link for a folder" 'open_beneath(&tree, in_tree, O_PATH | O_DIRECTORY)' 'openat(tree.fd, instance, O_PATH | O_DIRECTORY)'
in_file $BUILDER/placement.c
caught_by instances 'it needs callers'
mutant 'instances: a project around them' 'workspace->is_per_instance &&' 'false &&'
in_file helpers/logger/main.c
caught_by codes "no line of a plugin's"
mutant "stderr: a plugin's line as ours" 'memcpy(text, theirs, sizeof theirs - 1);' '(void)theirs;'
