# shellcheck shell=bash
# Debian 12 (glibc 2.36), built from source

set_up() {
    set_up_debian debian-12 bookworm
}

inside() {
    in_root debian-12 "$@"
}
