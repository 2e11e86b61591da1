# shellcheck shell=bash
# The archive and the test programs on RHEL 8's glibc, among this system's other programs
source scripts/archive_tests.sh

set_up() {
    :
}

inside() {
    "$@"
}

run_tests() {
    # shellcheck disable=SC2046 # a list of names
    (($#)) || set -- $(suites_for_archive)
    test_archive "$@"
}
