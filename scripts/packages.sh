# shellcheck shell=bash
# The Debian packages that the project needs, by purpose. Sourced by the other scripts.
# Each name holds on Debian 12 and 13, so a -dev package stands for a library whose version differs.

declare -A packages=(
    [build]="gcc libc6-dev make binutils pkg-config libjemalloc-dev libunwind-dev libiberty-dev
        libglib2.0-dev libyajl-dev libdw-dev libelf-dev libncurses-dev zlib1g-dev
        libzstd-dev libmicrohttpd-dev libjs-chart.js"
    [test]="check libjansson-dev g++ clang libclang-rt-dev valgrind strace sqlite3 jq python3 perl git xz-utils
        curl tmux redis-server redis-tools nginx libjemalloc2 libtcmalloc-minimal4
        libmimalloc-dev golang-go libdevel-nytprof-perl prometheus chromium libxml2-utils cmark-gfm
        man-db dpkg-dev procps nodejs postgresql libgtest-dev
        llvm lld binutils-gold dwz libdebuginfod1 libeigen3-dev rustc musl-tools"
    [roots]="debootstrap debian-archive-keyring util-linux mount"
    [cross]="gcc-aarch64-linux-gnu libc6-dev-arm64-cross debian-archive-keyring"
    [emulator]="g++-aarch64-linux-gnu qemu-system-arm cpio"
    # For arm64, and only unpacked, beside the libraries of the build: see scripts/cross.sh.
    [arm64_tests]="check libjansson-dev libgtest-dev libtcmalloc-minimal4"
    [arm64_system]="base-files base-passwd bash dash busybox coreutils findutils grep sed mawk mount
        util-linux procps libc-bin binutils strace jq python3 sqlite3 libmimalloc-dev
        curl redis-server nginx"
    [ordering]="gcc libc6-dev spin"
    [lint]="check libjansson-dev g++ clang-format clang-tidy shellcheck eslint libc6-dev-arm64-cross"
    [bench]="python3 perl lua5.4 sqlite3 jq clang g++ libxml2-utils zsh libjemalloc2 heaptrack
        chromium"
)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# With the names that they provide, which is how a renamed package keeps its old one.
installed_names() {
    dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' |
        sed -n 's/^installed//p' | tr ',\n' '  '
}

# Debian starts a server as it installs it, on every interface, unless this file forbids that.
install_without_starting_services() (
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'as_root rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy"
    fi
    as_root apt-get update -qq
    # Ubuntu and other releases lack a few, and most tests do without those.
    offered=()
    known=$(LC_ALL=C apt-cache policy "$@" | awk '/^[^ ]/ { name = $1 } /Candidate: [^(]/ { print name }')
    for package in "$@"; do
        if grep -qxF "$package:" <<<"$known"; then
            offered+=("$package")
        else
            echo "Missing: ${signs[$package]:-$package} (Debian's $package), which apt cannot install" >&2
        fi
    done
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${offered[@]}" >/dev/null
)

# Nor should a server that only the tests wanted start at the next boot.
disable_services_of() {
    local package
    for package in "$@"; do
        case $package in
        redis-server | nginx | prometheus | postgresql)
            as_root update-rc.d "$package" disable >/dev/null 2>&1 || true
            ;;
        esac
    done
}

# What shows a package's software on any system, unless that is a command of the same name: another
# command, a module of pkg-config, a library or a path. make names what the build lacks.
declare -A signs=(
    [check]=check.pc [libclang-rt-dev]=clang [xz-utils]=xz [redis-tools]=redis-cli
    [libjemalloc2]=libjemalloc.so.2 [libtcmalloc-minimal4]=libtcmalloc_minimal.so.4
    [libmimalloc-dev]=libmimalloc.so [golang-go]=go [libdevel-nytprof-perl]=nytprofhtml
    [libxml2-utils]=xmllint [man-db]=man [dpkg-dev]=dpkg-deb [procps]=ps [nodejs]=node
    [postgresql]=psql [libgtest-dev]=gtest.pc [util-linux]=unshare [llvm]=llvm-symbolizer [binutils-gold]=ld.gold
    [libdebuginfod1]=libdebuginfod.so.1 [libeigen3-dev]=eigen3.pc [musl-tools]=musl-gcc
    [libc6-dev-arm64-cross]=/usr/aarch64-linux-gnu/include
    [debian-archive-keyring]=/usr/share/keyrings/debian-archive-keyring.gpg
)

is_present() {
    case $1 in
    *.pc) pkg-config --exists "${1%.pc}" ;;
    *.so | *.so.*) [[ -e $("${CC:-cc}" -print-file-name="$1") ]] ;;
    /*) [[ -e $1 ]] ;;
    *) PATH=$PATH:/usr/sbin command -v "$1" ;;
    esac >/dev/null 2>&1
}

name_missing_software() {
    local purpose package sign
    for purpose in "$@"; do
        [[ $purpose != build ]] || continue
        for package in ${packages[$purpose]}; do
            sign=${signs[$package]:-$package}
            is_present "$sign" || echo "Missing: $sign (Debian's $package)" >&2
        done
    done
}

# install_packages PURPOSE...
install_packages() {
    local purpose package installed missing=()
    if ! command -v apt-get >/dev/null; then
        name_missing_software "$@"
        return
    fi
    installed=$(installed_names)
    for purpose in "$@"; do
        for package in ${packages[$purpose]}; do
            [[ $installed == *" $package "* ]] || missing+=("$package")
        done
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing Debian packages: ${missing[*]}" >&2
    install_without_starting_services "${missing[@]}"
    disable_services_of "${missing[@]}"
}
