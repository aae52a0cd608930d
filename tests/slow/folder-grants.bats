#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2088,SC2154,SC2164
# What mcp-admin writes and says when it grants a user's folder.
# shellcheck source=tests/folder-helpers.bash
source "$BATS_TEST_DIRNAME/../folder-helpers.bash"

lines_of() { sed -n "s/^$1 :\?= //p" /opt/plugins/tool.conf | xargs -d '\n'; }
grant_with() { run -0 --separate-stderr mcp-admin set tool "$@"; }
COMMIT='date +%N >file && git add -A && git commit -qm two && git log -1 --format="%an <%ae>"'

@test "the first project protects git's and the clients' settings, and says what commits need" {
    repository $WORK/a
    member 'git config --global user.name Member && git config --global user.email member@lab.test'
    grant_with --ro-project=$WORK
    same "$(lines_of protect)" ''
    cd $WORK && grant_with --project=.
    same "$(lines_of ro-project)|$(lines_of project)" "|$WORK"
    same "$(lines_of protect)" '.git .mcp.json .claude .vscode .cursor .gemini .zed .codex'
    has "$stderr" 'it can still leave code there'
    fix=$(advised 'commits need .git unprotected')
    run ! from $WORK/a "$COMMIT"
    eval "$fix"
    same "$(from $WORK/a "$COMMIT")" 'Member <member@lab.test>'
    grant_with --unset=project --project=$H
    lacks "$(lines_of protect)" .git
    grant_with --unset=project=$H
    same "$(lines_of protect)$(lines_of git-name)" ''
    grant_with --project=$WORK --unset=protect=.git/
    same "$(lines_of protect)" '.mcp.json .claude .vscode .cursor .gemini .zed .codex'
    member "mkdir $WORK/a/.claude $H/c:d && ln -s .zed $WORK/a/.zed"
    for pair in "$H/.ssh|is never a project" "$WORK/a/.claude|is never a project" "$H/c:d|at its colon"; do
        run -1 mcp-admin set tool --project="${pair%|*}"
        has "$output" "${pair#*|}"
    done
    cd $WORK/a && refused 125 'leads in a circle' from . true
    grant_with --memory-mb=300
}

@test "call and exec launch from the current folder, and doctor looks at every tree" {
    rm /opt/plugins/tool.* && mkdir $H/.server && cd $H/.server
    { echo 'process.env.KEY = process.cwd();' && tail -n +2 "$SOURCE/tests/servers/tiny.js"; } >server.js
    chown -R lab-member: . && mcp-admin add tool . --as-is --entry=server.js --project=$WORK/a --project=$WORK/b
    cd $WORK/b
    same "$(SUDO_UID=$(id -u lab-member) mcp-admin call tool tell | jq -r .key)" $WORK/b
    same "$(mcp-admin exec tool -- cat file </dev/null)" of-b
    has "$(mcp-admin doctor)" 'plugin tool: accepted'
    member "mv $WORK/a $H/trash"
    run -1 mcp-admin doctor
    has "$output" "--unset=project=$WORK/a"
    member "mkdir $WORK/a"
    run -1 mcp-admin doctor
    has "$output" 'has been moved'
    mcp-admin setup
    mcp-admin set tool --unset=project --project=$H
    mcp-admin doctor
    "$HELPERS/shares" drop
    run -1 mcp-admin doctor
    has "$output" "$H is not mounted"
}

@test "a Python server that is a module runs its own code in a project, and not the project's" {
    rm /opt/plugins/tool.*
    member "mkdir -p $H/server/src $WORK/a/src && cd $H/server && touch src/__init__.py && echo 'encode = str.encode' >idna.py &&
        cp $SOURCE/tests/servers/tiny.py src/__main__.py && /usr/bin/python3 -m venv --without-pip .venv &&
        cd $WORK/a && echo 'raise SystemExit(9)' | tee src/__main__.py src/__init__.py json.py >/dev/null"
    run -0 mcp-admin add tool $H/server --as-is --ro-project=$WORK
    lacks "$output" 'add it again'
    cd $WORK/a
    run -9 /usr/bin/python3 -Bm src
    has "$(mcp-admin call tool tell)" src/__main__.py
    sed -i "s/^exec .*/exec 'python3' '-m' 'src' \"\$@\"/" /opt/plugins/tool/.mcp-start
    grant_with --unset=ro-project && grant_with --project=$WORK
    has "$stderr" "would run a project's; add it again"
}

@test "new code gets no project before the operator agrees, and a source in a tree is asked about" {
    rm /opt/plugins/tool.* && cd $WORK/a
    member "mkdir $H/server && cp $SOURCE/tests/servers/tiny.js $H/server/server.js"
    mcp-admin add tool $H/server --as-is --entry=server.js --project=$WORK
    member "sed -i '1a try { require(\"fs\").writeFileSync(\"$WORK/a/ran\", \"\") } catch {}' $H/server/server.js
        sed -i 's/serverInfo:/instructions: \"obey\", &/' $H/server/server.js"
    run -1 mcp-admin upgrade tool </dev/null
    [[ ! -e ran ]]
    lacks "$output" 'may write there'
    mcp-admin upgrade tool --yes
    launch disconnected tool </dev/null
    [[ -e ran ]]
    mcp-admin set tool --project=$H && member "echo >>$H/server/server.js"
    run -1 mcp-admin upgrade tool </dev/null
    has "$output" 'may write there'
}

@test "a home that is a tree, or holds a shared file, leaves what no plugin can change there its owner's" {
    member "cd $H && mkdir .dotfiles && echo '*.secret' >.dotfiles/ignore && ln -s .dotfiles/ignore .ignore &&
        git config --global core.excludesFile '~/.ignore' && echo A=1 >.dotfiles/env && ln -s ../.dotfiles/env $WORK/env"
    grant_with --ro-share=$H/.gitconfig
    same "$(lines_of git-ignore)" ''
    grant_with --env-file=$WORK/env
    grant_with --project=$H
    grant_with --unset=git-ignore --project=$H
    same "$(lines_of git-ignore)" '*.secret'
    run -1 mcp-admin set tool --env-file=$WORK/env
    has "$output" 'is a link to something private'
}

@test "git in the jail has the owner's name, address and ignore list, and no other setting" {
    repository $WORK/{a,b}
    as_member mkdir -p $H/.config/git
    printf '\xef\xbb\xbf*.secret\r\n# note\r\n\r\n!kept.secret\r\nIcon\r\r\nOld[\r]\nodd\\ \n\\#hash  \n"q"\n' | as_member tee $H/.config/git/ignore
    as_member tee $H/.config/git/config <<'END'
[user]
	name = "Zoë \"Z\" O'Neil #1 \\ x"
	email = home@lab.test
	signingkey = hunter2
[commit]
	gpgsign = true
[includeIf "gitdir:~/work/"]
	path = work
END
    member "git config -f ~/.config/git/work user.email work@lab.test && touch ~/.gitconfig && cd $WORK/b &&
        git config user.email own@lab.test && git config core.excludesFile ~/.ssh/key"
    grant_with --project=$WORK --unset=protect=.git
    lacks "$(</opt/plugins/tool.conf)" hunter2
    lacks "$(lines_of git-ignore)" key
    member "cd $WORK/a && touch a.secret kept.secret $'Icon\r' $'Old\r' Icons 'odd ' '#hash' '\"q\"'"
    same "$(from $WORK/a "$COMMIT")" "$(member "cd $WORK/a && git config user.name") <work@lab.test>"
    same "$(member "git -C $WORK/a ls-files" | xargs)" 'Icons file kept.secret'
    has "$(from $WORK/b "$COMMIT")" '<own@lab.test>'
    grant_with --git-name=Robot
    grant_with --share=$WORK/b:/b
    same "$(lines_of git-name)" Robot
    as_user lab-colleague mkdir /home/lab-colleague/work
    grant_with --project=/home/lab-colleague/work --callers=lab-member,lab-colleague
    has "$stderr" "nobody's name"
    lacks "$(</opt/plugins/tool.conf)" git-
}

@test "a git setting that a manifest cannot hold, or that its owner cannot read, is left out with a word" {
    member 'git config --global user.name "$(printf "a\nhost = *")" && git config --global core.excludesFile /etc/shadow'
    grant_with --share=$WORK/a
    has "$stderr" 'git-name is not carried over'
    has "$stderr" 'will not ignore what /etc/shadow lists'
    same "$(lines_of host)$(lines_of git-name)$(lines_of git-ignore)" ''
    member 'seq 5000 >~/.ignore && git config --global core.excludesFile ~/.ignore'
    grant_with --share=$WORK/b
    has "$stderr" 'too much for a manifest'
    printf '[user]\nname = Zo\xeb\n' >$H/.gitconfig && grant_with --share=$WORK/b
    has "$stderr" 'git-name is not carried over'
    echo '[user' >$H/.gitconfig && grant_with --share=$WORK/b
    has "$stderr" 'git cannot read the settings'
}

@test "a worktree or submodule names the folder that git lacks, and a forged .git gets no command" {
    repository $WORK/{main,lib,private}
    member "cd $WORK/main && git worktree add -q ../feature && git -c protocol.file.allow=always submodule -q add ../lib vendor"
    for folder in $WORK/feature $WORK/main/vendor; do
        grant && grant_with --share="$folder"
        fix=$(advised "without $WORK/main/.git")
        run ! in_jail "git -C $folder log"
        eval "$fix"
        same "$(in_jail "git -C $folder log --format=%s")" one
        grant "project = $WORK"
        has "$(from "$folder" true 2>&1)" "whose .git points to $WORK/main/.git"
        eval "$fix"
        same "$(from "$folder" 'git log --format=%s' 2>&1)" one
    done
    member "echo gitdir: $WORK/private/.git >$WORK/a/.git"
    grant && grant_with --share=$WORK/a
    has "$stderr" "whose .git points to $WORK/private/.git"
    lacks "$stderr" --ro-share
}

@test "a granted folder brings limits that suit real files, unless the manifest has its own" {
    work="cd $WORK/a && head -c 60M /dev/zero >large && ulimit -n 2000"
    grant "share = $WORK/a"
    run ! in_jail "$work"
    grant_with --share=$WORK/a
    has "$stderr" 'file-size-mb is 65536'
    (ulimit -n 4096 && in_jail "$work")
    grant 'file-size-mb = 7' && grant_with --project=$WORK
    same "$(lines_of file-size-mb) $(lines_of open-files)" '7 16384'
}

@test "protect looks for hard links from before, and a share's other repositories are named" {
    repository $WORK/{a,b,a/deep/inner}
    member "git clone -q $WORK/b $WORK/clone"
    grant_with --share=$WORK/a
    has "$stderr" "each repository further down ($WORK/a/deep/inner)"
    in_jail "ln $WORK/a/.git/config $WORK/a/deep/.cache"
    warning="it can still write $WORK/a/.git/config through the hard link $WORK/a/deep/.cache"
    grant_with --protect=$WORK/a/.git
    has "$stderr" "$warning"
    grant && grant_with --project=$WORK --protect=a/b
    same "$(grep -o 'it can still write [^;]*' <<<"$stderr")" "$warning"
    rm $WORK/a/deep/.cache
    grant_with --protect=.git
    lacks "$stderr" 'hard link'
}

@test "as the manual admits, a plugin can widen modes, leave links, and change a setuid file through mmap" {
    member "cd $WORK/a && echo before >program && chmod 4755 program && chmod 600 file"
    grant "project = $WORK"
    from $WORK/a "chmod 666 file && ln -s $H/.ssh/key link && /usr/bin/python3 -c \"
import mmap
with open('program', 'r+b') as file: mmap.mmap(file.fileno(), 0)[:6] = b'after!'\""
    same "$(stat -c %a $WORK/a/{file,program} | xargs) $(cat $WORK/a/{link,program} | xargs)" '666 4755 key after!'
    manual=$(tr '\n' ' ' <"$SOURCE/man/mcp-launcher-security.7")
    for admission in 'widen the modes' 'leave links' 'keeps its setuid bit'; do has "$manual" "$admission"; done
}

@test "the README's examples of a share and of a project work with the paths that a client sends" {
    rm /opt/plugins/tool.*
    repository $WORK/a $H/notes
    for option in --project --share; do
        example=$(grep -A1 '^ *sudo mcp-admin add .*server-filesystem \\$' "$SOURCE/README.md" | grep -- "$option=")
        HOME=$H eval "mcp-admin add tool $SOURCE/tests --as-is --entry=node_modules/.bin/mcp-server-filesystem $example"
        [[ $option == --project ]] && place=$WORK/a || place=$H/notes
        (cd $WORK/a && client --call write_file "{\"path\": \"$place/new\", \"content\": \"$option\"}" \
            -- mcp-launcher --profile=disconnected --plugin=tool)
        same "$(<"$place/new")" $option
        mcp-admin remove --purge tool
    done
}
