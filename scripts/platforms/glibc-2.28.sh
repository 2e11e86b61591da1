# shellcheck shell=bash
# The archive and the test programs on RHEL 8's glibc, among this system's other programs
source scripts/archive_tests.sh

# The tree holds every program's loader, which tests must reach as other users, and with /tmp covered.
open_place=/srv

set_up() {
    :
}

inside() {
    if [[ $PWD == "$open_place" ]]; then "$@"; else at_place glibc-2.28 "$open_place" "$@"; fi
}

# As in the barest of containers: glibc, a program, and the archive as it was packed.
try_in_bare_root() {
    local root=$unpacked/bare-root place="/any folder" summary
    rm -rf "$root"
    mkdir -p "$root"/{proc,dev/shm,tmp,"$place"}
    cp -a "$sysroot/lib64" "$root"
    ln -s lib64 "$root/lib"
    tar --extract --file build/heaptally-*-"$machine".tar.gz --directory "$root$place" --strip-components=1
    cp "$unpacked/bin/tests/programs/known_heap" "$root"
    "$test_libraries/bin/patchelf" --remove-rpath --set-interpreter "$(cd "$root" && echo lib64/ld-linux-*)" \
        "$root/known_heap"
    summary=$(env -i HOME=/tmp unshare --map-root-user --pid --fork --root="$root" --mount-proc \
        "$place/bin/heaptally" run -- /known_heap 700000 parse 2>&1) || true
    [[ $summary == *"Peak heap  977 KiB"*read_token* ]] || { echo "FAIL bare root: $summary" && return 1; }
    echo "ok   a root with nothing but glibc"
}

run_tests() {
    if [[ $PWD != "$open_place" ]]; then
        inside scripts/test-on glibc-2.28 "$@"
        return
    fi
    # shellcheck disable=SC2046 # a list of names
    (($#)) || set -- $(suites_for_archive)
    build_for_archive
    try_in_bare_root
    run_on_archive "$@"
}
