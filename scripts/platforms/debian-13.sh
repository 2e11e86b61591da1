# shellcheck shell=bash
# Debian 13 (glibc 2.41), built from source

set_up() {
    set_up_debian debian-13 trixie
}

inside() {
    in_root debian-13 "$@"
}
