# shellcheck shell=bash
setup_suite() {
    load helpers
    "$SOURCE/tests/lab/network" 3>&- 4>&-
    make_image
}
