#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154,SC2164
# The keys project and ro-project: a launch gets the folder that it is started in, and nothing else.
# shellcheck source=tests/folder-helpers.bash
source "$BATS_TEST_DIRNAME/folder-helpers.bash"

# no_folder FOLDER TEXT: started there, it runs where its manifest says, sees no home, and one line says why.
no_folder() {
    run -0 --separate-stderr from "$1" 'pwd; ls /home/* 2>/dev/null; true'
    same "$output ${#stderr_lines[@]}" '/app 1'
    has "$stderr" 'runs with no folder'
    has "$stderr" "$2"
}

@test "a launch gets its own project, as its working folder and as its owner, and no other" {
    listen_to_syslog
    grant "project = $WORK" 'env = PWD=/tmp'
    cd $WORK/a && start disconnected tool && tell 'echo "up in $PWD"' && heard "up in $WORK/a"
    same "$(from $WORK/b "pwd -P; cat file; ls -A .. $H; echo new >made" | xargs)" "$WORK/b of-b ..: b $H: work"
    tell 'cat ../b/file file; echo tried' && heard tried
    same "$(sed -n 2p "$out") $(stat -c %U:%G $WORK/b/made)" 'of-a lab-member:lab-member'
    audited ".operation == \"launch\" and .project == \"$WORK/b\""
    same "$(mcp-admin status --json | jq -r '.[].project')" $WORK/a
    has "$(mcp-admin status)" $WORK/a
    has "$(from $WORK/b '' --dry-run)" "project $WORK/b"
    same "$(from $WORK/b '' --dry-run --json | jq -r .project)" $WORK/b
    member "mkdir -p $WORK/later/deep && echo late >$WORK/later/deep/file"
    same "$(from $WORK/later/deep 'cat file') $(from $WORK 'cat a/file')" 'late of-a'
}

@test "a project's name stays text, whatever is in it" {
    listen_to_syslog
    grant "project = $WORK"
    for name in 'a b' 'c:d\040' $'e\n"f\e[2J' $'g\xff' --bind; do
        as_member mkdir "$WORK/$name"
        from "$WORK/$name" 'echo here >made'
        same "$(<"$WORK/$name/made")" here
        from "$WORK/$name" '' --dry-run --json | jq -e .project
        lacks "$(from "$WORK/$name" '' --dry-run)" $'\e'
    done
    audited '.project == "'$WORK'/e?\"f?[2J"'
}

@test "ro-project cannot be written, on the host either, and the innermost tree decides" {
    grant "ro-project = $WORK" "project = $WORK/b"
    same "$(from $WORK/a 'cat file')" of-a
    run ! from $WORK/a 'touch file'
    from $WORK/b 'touch file'
    run ! as_user mcp-disconnected touch "$POINTS/tool/narrowed:$WORK/:/a/file"
    as_user mcp-disconnected touch "$POINTS/tool/narrowed:$WORK/b/:/file"
}

@test "a home may be the tree, but it and its dot-folders are never the project" {
    member "mkdir -p $H/.ssh/deep $WORK/.hidden && ln -s .ssh $H/link"
    grant "project = $H"
    same "$(from $WORK/a 'cat file') $(from $WORK/.hidden pwd)" "of-a $WORK/.hidden"
    no_folder $H 'is a home'
    for folder in .ssh .ssh/deep link; do no_folder $H/$folder dot-folder; done
    lacks "$stderr" mcp-admin
    # Nor under another name, nor through a tree that holds the home.
    undo rmdir /srv/alias && undo umount /srv/alias && mount --mkdir --bind $H /srv/alias
    grant 'project = /srv/alias'
    no_folder /srv/alias 'is a home'
    no_folder /srv/alias/.ssh dot-folder
    same "$(from /srv/alias/work/a 'cat file')" of-a
    undo usermod -d $H lab-member && usermod -d $WORK/a lab-member
    grant "project = $WORK"
    no_folder $WORK 'holds one'
    sed -i 's/^callers.*/& 4242/' /opt/plugins/tool.conf
    refused 125 'uid 4242 has no account' from $WORK/b true
}

@test "started elsewhere it has no folder, and the command that it advises allows that one" {
    odd="$H/it's \$(x) here"
    as_member mkdir "$odd" $H/c:d $WORK/gone
    grant "project = $WORK"
    for folder in / /tmp /usr/lib /home/lab-colleague $H/c:d; do
        no_folder "$folder" 'in none of its project trees'
        lacks "$stderr" mcp-admin
    done
    same "$(from / '' --dry-run --json 2>/dev/null | jq .project)" null
    no_folder "$odd" "mcp-admin set tool '--project="
    eval "$(advised 'no folder')"
    same "$(from "$odd" pwd)" "$odd"
    grant "ro-project = $WORK/a"
    no_folder $WORK/b "'sudo mcp-admin set tool --ro-project=$WORK/b'"
    cd $WORK/gone && rmdir $WORK/gone
    has "$(launch disconnected tool <<<pwd 2>&1)" 'its working folder is gone'
    deep=$WORK/a$(printf '/%0200d' 1 2 3 4 5 6) && as_member mkdir -p "$deep"
    no_folder "$deep" 'more than 1023 bytes'
}

@test "a project on another mount than its tree is not mistaken for what lies under that" {
    grant "project = $WORK"
    undo umount $WORK/a && mount --bind $WORK/b $WORK/a
    no_folder $WORK/a 'on another mount'
    eval "$(advised 'no folder')"
    same "$(from $WORK/a 'cat file')" of-b
}

@test "a project that is swapped for a link, or moved, at any step gives nothing but itself" {
    member "mkdir -p $WORK/p/.ssh $H/other && echo key >$H/other/key"
    grant "project = $H"
    cd $WORK/p/.ssh
    # Once the launcher has the text, and then once the builder has opened the folder.
    for swap in "mv $WORK/p $WORK/q && ln -s .. $WORK/p" "mv $WORK/p/.ssh $WORK/q && ln -s ../../.ssh $WORK/p/.ssh"; do
        run -0 held_launch setsid 1 "$swap" disconnected tool <<<"cat key $H/.ssh/key"$'\ntrue'
        has "$output" 'cannot be opened in its tree'
        lacks "$output" $'\nkey'
        member "rm -rf $WORK/p $WORK/q && mkdir -p $WORK/p/.ssh" && cd $WORK/p/.ssh
        run held_launch pivot_root 1 "$swap" disconnected tool <<<"cat key $H/.ssh/key"
        has "$output" 'the sandbox did not start'
        member "rm -rf $WORK/p $WORK/q && mkdir -p $WORK/p/.ssh" && cd $WORK/p/.ssh
    done
    cd $WORK/a && start disconnected tool && tell 'echo up' && heard up
    mv $WORK/a $H/other
    tell 'cat ../key file; echo tried' && heard tried
    same "$(xargs <"$out")" 'up of-a tried'
}

@test "protect keeps a folder or a file of the project as it is, if it is there" {
    member "cd $WORK/a && mkdir -p .git/hooks .github/workflows && echo '{}' >.mcp.json"
    attacks=('touch .git/hooks/x && rm .git/hooks/x' 'mv .git x && mv x .git' 'echo >>.mcp.json' 'echo >x && mv x .mcp.json'
        'ln .mcp.json y && rm y' 'touch .github/workflows/x' 'mv .github z && mv z .github')
    grant "project = $WORK"
    for attack in "${attacks[@]}"; do from $WORK/a "$attack"; done
    grant "project = $WORK" 'protect = .git/' 'protect = ./.mcp.json' 'protect = .github/workflows' 'protect = .zed'
    for attack in "${attacks[@]}"; do run ! from $WORK/a "$attack"; done
    from $WORK/a 'touch other .github/other'
    same "$(from $WORK/b 'ls -A')" file
    for folder in .git .git/hooks .github/workflows; do no_folder $WORK/a/$folder 'which is protected'; done
    echo 'protect = work' >>/opt/plugins/tool.conf
    from $WORK/b 'touch file'
    from $WORK/a 'chmod 600 .github'
    refused 125 "$WORK/a/.github is closed" from $WORK/a true
    for value in '' . ../x 'a/../b' '*.env' '.git, .zed' '.git .zed' \~/x; do
        run -125 grant "project = $WORK" "protect = $value"
        has "$output" 'is not a plain path'
    done
    run -125 grant "share = $WORK" 'protect = .git'
    has "$output" 'there is no project'
}

@test "a protected name that is a link stays, and protects what it leads to in the project alone" {
    member "cd $WORK/a && mkdir -p settings/claude real && ln -s settings/claude .claude && ln -s $WORK/a/real .zed && ln -s ../../.ssh .git"
    attacks=('touch .claude/x' 'touch settings/claude/x' 'mv settings x && mv x settings' 'touch real/x' 'mv .git x && mv x .git')
    grant "project = $H"
    for attack in "${attacks[@]}"; do from $WORK/a "$attack"; done
    grant "project = $H" protect={.claude,.zed,.git,.cursor}
    for attack in "${attacks[@]}" 'cat .git/key'; do run -1 from $WORK/a "$attack"; done
    for target in . .cursor; do
        as_member ln -sfn $target $WORK/a/.cursor
        refused 125 'leads in a circle, or to the whole project' from $WORK/a true
    done
}

@test "a protected name that is swapped as it is being protected refuses the launch, and makes nothing" {
    grant "project = $H" 'protect = .mcp.json'
    cd $WORK/a
    for swap in 'ln -sf ../../.ssh/new .mcp.json' 'touch x && mv x .mcp.json' 'rm .mcp.json'; do
        for step in setns open_tree; do
            member 'rm -f .mcp.json && touch .mcp.json'
            refused 125 'changed while it was being protected' held_launch $step 1 "$swap" disconnected tool </dev/null
        done
    done
    same "$(ls $H/.ssh)" key
}

@test "a working folder that a link leads into a protected folder is protected too" {
    member "cd $WORK/a && mkdir .git && ln -s .git build"
    grant "share = $WORK/a:/a" 'env = PWD=/a/build'
    in_jail 'touch x'
    grant "share = $WORK/a:/a" 'env = PWD=/a/build' 'protect = /a/.git'
    run -1 in_jail 'touch x'
}

@test "a tree may hold a share, which keeps its own access wherever the plugin starts" {
    member "cd $WORK && mkdir -p a/docs/deep a/out && echo read >a/docs/file"
    grant "project = $WORK" "ro-share = $WORK/a/docs" "ro-share = $WORK/a/file" "share = $WORK/b:/b"
    same "$(from $WORK/a 'touch new && cat docs/file file /b/file' | xargs)" 'read of-a of-b'
    for file in docs/file file; do run ! from $WORK/a "touch $file"; done
    same "$(from $WORK/b "cat $WORK/a/docs/file") $(from $WORK/a/docs/deep pwd)" "read $WORK/a/docs/deep"
    run ! from $WORK/a/docs/deep 'touch x'
    grant "ro-project = $WORK" "share = $WORK/a/out" 'state = yes'
    from $WORK/a 'touch out/x'
    run ! from $WORK/a 'touch x'
    cd $WORK/a
    refused 125 'in the project' held_launch setns 1 "mv out c && ln -s /mcp/home out" disconnected tool </dev/null
    rm out && mv c out && cd $WORK
    refused 125 'in the project' held_launch setns 1 "mv a c && ln -s /mcp/home a && mkdir $KEPT_HOME/out" disconnected tool </dev/null
}

@test "what another line keeps read-only in a tree stays so, and stays in its place" {
    member "cd $WORK/a && mkdir -p lib/docs/deep"
    docs=$WORK/a/lib/docs
    attacks=("touch $docs/deep/x" 'mv lib x && mv x lib')
    grant "project = $WORK" "share = $docs:/docs"
    for attack in "${attacks[@]}"; do from $WORK/a "$attack"; done
    from $docs/deep 'touch x'
    for pair in "ro-share = $docs|" "ro-share = $docs:/docs|" "ro-project = $docs|" \
        "share = $docs|protect = $docs/deep" "share = $docs:/docs|protect = /docs/deep"; do
        grant "project = $WORK" "${pair%|*}" "${pair#*|}"
        from $WORK/a 'touch lib/other'
        for attack in "${attacks[@]}"; do run -1 from $WORK/a "$attack"; done
        run -1 from $docs/deep "touch $docs/deep/x"
    done
}

@test "a tree is refused where a share would be, inside a workspace, twice, or without callers" {
    folder /usr/local/mine && chown lab-member /usr/local/mine
    for pair in "project = /usr/local/mine|overlaps /usr" "project = /var/lib|would expose" "project = /runtime|overlaps /runtime" \
        "project = $WORK;share = $WORK|lies in the workspace" "project = $WORK/a;share = $WORK:/w|lies in the workspace" \
        "project = $WORK;bind = /srv:$WORK/x|overlaps it in the jail" "project = $WORK;ro-project = $WORK/|keep one"; do
        IFS=';' read -ra settings <<<"${pair%|*}"
        run grant "${settings[@]}"
        refused 125 "${pair#*|}" from $WORK/a true
    done
    grant "project = $WORK"
    sed -i /^callers/d /opt/plugins/tool.conf
    refused 125 'add a callers line' from $WORK/a true
}

@test "a tree comes back at boot and ends with its line, and one that has been moved holds up only itself" {
    grant "project = $WORK/a" "project = $WORK/b"
    "$HELPERS/shares" drop
    refused 125 'is not mounted for it' from $WORK/a true
    "$HELPERS/shares" sync
    member "mv $WORK/a $H/trash && mkdir $WORK/a"
    refused 125 'has been moved' from $WORK/a true
    same "$(from $WORK/b 'cat file')" of-b
    grant
    same "$(ls -A $POINTS)" ''
}

@test "the real server-filesystem, with no arguments, works in the project that its client names as a root" {
    rm /opt/plugins/tool.*
    repository $WORK/{a,b}
    mcp-admin add tool "$SOURCE/tests" --as-is --entry=node_modules/.bin/mcp-server-filesystem --project=$WORK
    cd $WORK/a
    run -0 --separate-stderr client --root $WORK/a --root $WORK/b --until list_allowed_directories $WORK/a \
        --call write_file "{\"path\": \"$WORK/a/new\", \"content\": \"x\"}" \
        --call write_file "{\"path\": \"$WORK/a/.git/hooks/pre-commit\", \"content\": \"x\"}" \
        --call read_text_file "{\"path\": \"$WORK/b/file\"}" -- mcp-launcher --profile=disconnected --plugin=tool
    same "$(stat -c %U new)" lab-member
    has "${lines[2]}" EROFS
    has "${lines[3]}" '"isError":true'
    lacks "$output" of-b
}
