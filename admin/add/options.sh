# shellcheck shell=bash disable=SC2034
# The command line of `mcp-admin add`, checked and left in variables.

name='' origin='' kind='' location='' reference='' version=''
profile='' entry='' runtime='' download_profile=external allow_scripts='' time_limit=120 size_limit=300
settings=() arguments=() has_arguments=''

parse_source() {
    local package='[A-Za-z0-9][A-Za-z0-9._-]*'
    origin=$1 kind=${1%%:*} location=${1#*:}
    case $1 in
    npm:*)
        [[ $location =~ ^(@$package/)?$package(@[A-Za-z0-9.*^~\<\>=+\ -]+)?$ ]] ||
            misuse "'$1' is not npm:PACKAGE[@VERSION]"
        ;;
    pypi:*)
        [[ $location =~ ^$package(\[[A-Za-z0-9,._-]+\])?(==[A-Za-z0-9.*+!-]+)?$ ]] ||
            misuse "'$1' is not pypi:PACKAGE[==VERSION]"
        ;;
    git:*) parse_git_source ;;
    *)
        location=$(realpath -e -- "$1" 2>/dev/null) ||
            misuse "there is no '$1'; for a package, start with npm:, pypi: or git:"
        origin=$location kind=folder
        [[ ! -d $location ]] || return 0
        [[ -f $location && $1 == *.so ]] || misuse "'$1' is neither a folder nor a .so file"
        kind=library
        ;;
    esac
}

parse_git_source() {
    [[ $location != //* ]] || location=git:$location
    [[ $location != *#* ]] || reference=${location#*#} location=${location%%#*}
    [[ $reference != -* ]] || misuse "'$reference' is no branch, tag or commit"
    if [[ $location =~ ^(https?|git):// ]]; then
        origin=git:$(without_password <<<"$location")${reference:+#$reference}
    else
        location=$(realpath -e -- "${location#file://}" 2>/dev/null) ||
            misuse "git: takes an https URL or a local repository; clone any other yourself first"
        kind=local-git
    fi
}

positive() {
    [[ $2 =~ ^[1-9][0-9]{0,5}$ ]] || misuse "$1 takes a whole number above 0"
    echo "$2"
}

take_option() {
    case $1 in
    --profile) check_profile "$2" && profile=$2 ;;
    --env | --host | --bind | --ro-bind | --socket) settings+=("$(setting "${1#--}" "$2")") ;;
    --entry) entry=$2 ;;
    --runtime)
        runtime=$(realpath -e -- "$2" 2>/dev/null) || true
        [[ $runtime && -d $runtime/bin ]] || misuse "--runtime takes a prefix that has bin/, not '$2'"
        ;;
    --time-limit) time_limit=$(positive "$@") ;;
    --size-limit) size_limit=$(positive "$@") ;;
    *) misuse "unknown option '$1'" ;;
    esac
}

parse_options() {
    local word words=()
    for word; do
        [[ $word != *[$'\n\r']* ]] || misuse 'an argument holds a line break, which a manifest cannot'
    done
    while (($#)); do
        word=$1 && shift
        case $word in
        --) has_arguments=yes && break ;;
        --local-registry) download_profile=local ;;
        --allow-scripts) allow_scripts=yes ;;
        --*=*) take_option "${word%%=*}" "${word#*=}" ;;
        -*)
            (($#)) || misuse "'$word' is unknown or needs a value"
            take_option "$word" "$1" && shift
            ;;
        *) words+=("$word") ;;
        esac
    done
    for word; do arguments+=("$(setting arg "$word")"); done
    ((${#words[@]} == 2)) || misuse "add takes a NAME and a SOURCE; the server's arguments go after --"
    name=${words[0]}
    check_name "$name"
    parse_source "${words[1]}"
}
