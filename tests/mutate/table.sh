# shellcheck shell=bash disable=SC2034,SC2154
# The words in which core.sh, helpers.sh, filter.sh and firewall.sh list their mutants.
names=() files=() tests=() olds=() news=() guards=() excuses=() matched=0

# in_file PATH, and caught_by BATS-FILE START-OF-A-TEST'S-NAME: for the mutants that follow.
in_file() { current_file=$1; }
caught_by() { current_test="$1 $2"; }

# mutant NAME OLD NEW: OLD is plain text that the file holds once.
mutant() {
    [[ $1 =~ $pattern ]] || return 0
    ((matched++ % shares == share)) || return 0
    names+=("$1") olds+=("$2") news+=("$3") guards+=("${4-}") excuses+=("${5-}")
    files+=("$current_file") tests+=("$current_test")
}

# guarded NAME OLD NEW REFUSAL: a later check is meant to notice, and to refuse plain launches.
guarded() { mutant "$@"; }

# redundant NAME OLD NEW REASON: no test can tell. It is still run, to keep that claim true.
redundant() { mutant "$1" "$2" "$3" '' "$4"; }
