# shellcheck shell=bash
# Root folders of other systems, for scripts/test-on. Making and entering one needs root, or sudo.

roots=$(realpath -m "${HEAPTALLY_ROOTS:-${XDG_CACHE_HOME:-$HOME/.cache}/heaptally}")

# with_lock NAME COMMAND...: since several source trees may share a root.
with_lock() {
    mkdir -p "$roots"
    (
        flock 9
        "${@:2}"
    ) 9>"$roots/$1.lock"
}

# bootstrap_debian NAME RELEASE [DEBOOTSTRAP_OPTION...]: makes $roots/NAME, unless it is there.
bootstrap_debian() {
    local root=$roots/$1
    [[ ! -d $root ]] || return 0
    install_packages roots
    echo "Installing Debian $2 in $root" >&2
    as_root rm -rf --one-file-system "$root.part"
    as_root debootstrap --variant=minbase "${@:3}" "$2" "$root.part" >/dev/null
    # It reaches the packages as this system does.
    apt-config dump | sed -n '/^Acquire::\(http\|Check-\)/p' |
        as_root tee "$root.part/etc/apt/apt.conf.d/host" >/dev/null
    as_root cp /etc/hosts "$root.part/etc/hosts"
    echo force-unsafe-io | as_root tee "$root.part/etc/dpkg/dpkg.cfg.d/quick" >/dev/null
    printf '[safe]\ndirectory = /src\n' | as_root tee "$root.part/etc/gitconfig" >/dev/null
    as_root mv "$root.part" "$root"
}

# Where NAME keeps what it builds from this source tree.
build_folder_of() {
    echo "$roots/builds/$1-$(cksum <<<"$PWD" | cut -d ' ' -f 1)"
}

# Runs in new namespaces. After a mere chroot, the kernel would refuse the tests theirs.
become_root_folder() {
    local root=$1 build=$2 source=$3 folder
    mkdir -p "$root"/{"$source",proc,sys,dev,tmp,host} "$build"
    mount --bind "$root" "$root"
    mount --bind -o ro . "$root$source"
    mount --bind "$build" "$root$source/build"
    mount -t proc proc "$root/proc"
    for folder in sys dev; do mount --rbind "/$folder" "$root/$folder"; done
    mount -t tmpfs tmpfs "$root/dev/shm"
    cd "$root" || return
    pivot_root . host
    hash -r
    umount --lazy /host
    cd "$source" || return
    # The first process of a namespace is deaf to most signals, so the command is not that one.
    "${@:4}"
    exit
}

# What a command keeps of our environment, though sudo runs it.
settings=()
for setting in WERROR REPEAT SEED TERM; do
    [[ ! -v $setting ]] || settings+=("$setting=${!setting}")
done

# enter_root NAME BUILD_FOLDER PLACE COMMAND...: with this source tree at PLACE, read-only but for build.
enter_root() {
    mkdir -p build
    as_root env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root "${settings[@]}" \
        unshare --mount --pid --fork --kill-child \
        bash -ec "$(declare -f become_root_folder)"'; become_root_folder "$@"' - \
        "$roots/$1" "${@:2}"
}

# in_root NAME COMMAND...: at /src, with a build folder of its own.
in_root() {
    enter_root "$1" "$(build_folder_of "$1")" /src "${@:2}"
}

# at_place NAME PLACE COMMAND...: on this system, with this source tree at PLACE and NAME's build folder.
at_place() {
    local build
    build=$(build_folder_of "$1")
    mkdir -p build "$build"
    # shellcheck disable=SC2016 # expanded by the inner shell
    as_root env PATH="$PATH" "${settings[@]}" unshare --mount bash -ec \
        'mount --bind "$1" build; mount --rbind . "$2"; cd "$2"; exec "${@:3}"' - "$build" "${@:2}"
}

# set_up_debian NAME RELEASE: with the packages that the build and the tests need.
set_up_debian() {
    with_lock "$1" bootstrap_debian "$1" "$2"
    with_lock "$1" in_root "$1" bash -ec 'source scripts/packages.sh; install_packages build test'
}
