# shellcheck shell=bash
# The archive, with Debian 11's servers and tools on glibc 2.31
source scripts/archive_tests.sh

set_up() {
    with_lock debian-11 bootstrap_debian debian-11 bullseye
    with_lock debian-11 in_root debian-11 bash -ec 'source scripts/packages.sh; install_packages test'
}

# What is built outside names its libraries by their paths there.
inside() {
    enter_root debian-11 "$PWD/build" "$PWD" "$@"
}

run_tests() {
    if (($# == 0)); then
        set -- servers
        echo "Running the suites that profile this system's own programs: $*" >&2
    fi
    build_for_archive
    run_on_archive "$@"
}
