# shellcheck shell=bash
# Puts a mutant into the throwaway host, tries it there, and takes it out again.
LOG=/run/lab/mutant.log
ORIGINAL=/run/lab/original
LAUNCHER=/usr/local/bin/mcp-launcher
HELPERS=/usr/local/libexec/mcp-launcher
SHARE=/usr/local/share/mcp-launcher

# Unoptimised, the core compiles in a third of the time.
build() { make -s CFLAGS='-O0 -U_FORTIFY_SOURCE' "$@"; }

PROGRAMS=(launcher loader build/{jail-builder,supervisor,logger,relay,inbound,shares})

products_of() {
    case $1 in
    *rules.v[46]) echo "build/${1##*/}" ;;
    loader.c | scripts/mkfilter.c | syscalls.h) echo loader ;;
    *) echo "${PROGRAMS[@]}" ;;
    esac
}

install_product() {
    case $1 in
    launcher) install -m 4750 -g mcp-launch launcher $LAUNCHER ;;
    build/supervisor | build/jail-builder) install -m 711 "$1" $HELPERS ;;
    # Unloading first, because a load keeps the old jump if the rules have no new one.
    build/rules.*) install -m 644 "$1" $SHARE && $HELPERS/firewall unload && $HELPERS/firewall load ;;
    *) install "$1" $HELPERS ;;
    esac
}

keep_originals() {
    local product
    build -B -j2 "${PROGRAMS[@]}" build/rules.v{4,6}
    for product in "${PROGRAMS[@]}"; do install_product "$product"; done
    mkdir $ORIGINAL
    cp -a --parents ./*.[ch] lib helpers scripts iptables "${PROGRAMS[@]}" \
        build/{objects,mkfilter,filters.h,rules.v?} $ORIGINAL
}

# replace_once FILE OLD NEW
replace_once() {
    local text
    text=$(<"$1")$'\n'
    [[ $text == *"$2"* && $text != *"$2"*"$2"* ]] && printf %s "${text/"$2"/"$3"}" >"$1"
}

# deploy FILE: installs what is made from it. Fails too if none of that has changed.
deploy() {
    local product changed=false
    # shellcheck disable=SC2046 # a list
    build $(products_of "$1") || return
    for product in $(products_of "$1"); do
        cmp -s "$product" "$ORIGINAL/$product" && continue
        install_product "$product" || return
        changed=true
    done
    $changed || { echo 'error: the product is unchanged' && false; }
} &>$LOG

restore() {
    local product plugin
    # shellcheck disable=SC2046 # sandboxes that outlived their test; we see only this host's
    kill -KILL $(pgrep -u mcp-disconnected,mcp-local,mcp-external) 2>/dev/null || true
    cp -a $ORIGINAL/. .
    for product in $(products_of "$1"); do
        install_product "$product" &>$LOG || { cat $LOG >&2 && exit 2; }
    done
    # A test of the mounter that fails half-way leaves its damage behind.
    [[ $1 == helpers/shares/* ]] || return 0
    mcp-admin setup &>$LOG || true
    for plugin in tool new; do mcp-admin remove --purge $plugin &>$LOG || true; done
}

# Prints why a member's plain launch fails under some profile, if it does.
first_refusal() {
    local profile output
    for profile in disconnected local external; do
        output=$(timeout 10 setpriv --reuid=lab-member --regid=lab-member --init-groups \
            mcp-launcher --profile=$profile --plugin=pong 2>&1 <<<ping) || true
        [[ $output == *result* ]] || { echo "${output:-no answer}" && return; }
    done
}

# outcome 'BATS-FILE START-OF-NAME': prints pass or fail, or nothing if it was neither.
outcome() {
    timeout -k 5 90 bats --tap -f "^${1#* }" "tests/${1%% *}.bats" </dev/null &>$LOG || true
    grep -qx '1\.\.1' $LOG || return 0
    sed -n -e '/# skip/d' -e 's/^ok 1 .*/pass/p' -e 's/^not ok 1 .*/fail/p' $LOG
}
