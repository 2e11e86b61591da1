# shellcheck shell=bash
# What the aarch64 platforms share: a whole emulated system, with no network, that lives in memory.
# qemu-user would not do, since it fakes some of the kernel. A platform sets `kernel`, a Debian
# package, and `processor`, one of qemu's.
source scripts/cross.sh

: "${kernel:?}" "${processor:?}"
guest=${roots:?}/aarch64-system
emulated_kinds="counting, hazard, stack, leak and attach"
emulated_suites=(hazards stacks leaks counting model unwind known_callers odd_pointers exact_sites
    stamp process mapped attach_harm attach_servers attach)
# Defences against speculation only slow an emulator down. On ramfs, files are no shared memory.
kernel_options="console=ttyAMA0 loglevel=0 panic=-1 mitigations=off kpti=0 nokaslr init_on_alloc=0"
kernel_options+=" apparmor=0 audit=0 cryptomgr.notests rootfstype=ramfs"

make_guest() {
    # shellcheck disable=SC2046,SC2086,SC2154 # lists, from scripts/packages.sh
    unpack_arm64 "$guest" "$release" $(arm64_libraries) ${packages[arm64_system]}
    [[ $guest/.packages -nt $guest.cpio ]] || return 0
    mkdir -p "$guest"/{dev,proc,sys,root,var/tmp}
    ln -sf mawk "$guest/usr/bin/awk"
    cp "$guest/usr/share/base-passwd/passwd.master" "$guest/etc/passwd"
    cp "$guest/usr/share/base-passwd/group.master" "$guest/etc/group"
    (cd "$guest" && find . -path ./usr/include -prune -o ! -name '*.a' -print | archive) >"$guest.cpio"
}

archive() {
    cpio --create --quiet --format=newc --owner=0:0 "$@"
}

set_up() {
    set_up_cross_compiler
    install_packages emulator
    with_lock aarch64-system make_guest
    with_lock "$kernel" unpack_arm64 "$roots/$kernel" "$release $release-backports" "$kernel"
}

# Prints the script of the first process, which runs COMMAND... and writes its status to the console.
first_process() {
    cat <<END
#!/bin/bash
export PATH=/usr/sbin:/usr/bin HOME=/root BUILD=${build@Q} ${REPEAT:+REPEAT=${REPEAT@Q}} ${SEED:+SEED=${SEED@Q}}
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm /dev/pts
mount -t tmpfs tmpfs /dev/shm
mount -t devpts devpts /dev/pts
ln -s /proc/self/fd /dev/fd
chmod 1777 /tmp /var/tmp
busybox ip link set lo up
stty -onlcr
cd ${PWD@Q}
echo "Linux \$(uname -rm), with pages of \$(getconf PAGESIZE) bytes, on an emulated ${processor%%,*}"
${*@Q} </dev/null
echo "$last_words \$?"
exec busybox poweroff -f >/dev/null
END
}

# Prints these files and the folders above them, since the kernel makes none that it is not given.
with_folders() {
    awk -F/ '{ path = ""; for (i = 2; i <= NF; i++) if (!seen[path = path "/" $i]++) print path }'
}

# The sources and what was built from them lie at the same paths as here.
inside() (
    build=$(build_folder_of aarch64)
    last_words="The emulated system ends with status"
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    first_process "$@" >"$work/init"
    chmod +x "$work/init"
    mkdir -p "$build"
    {
        cat "$guest.cpio"
        echo init | archive --directory="$work"
        find "$PWD" "$build" \( -path "$PWD/build" -o -name .git \) -prune -o ! -name '*.[ado]' -print |
            with_folders | archive
    } >"$work/files.cpio"
    # Two processors that share a real one would spin on each other's locks.
    processors=$(($(nproc) > 1 ? 2 : 1))
    qemu-system-aarch64 -machine virt -cpu "$processor" -smp "$processors" -m 6G -nic none -no-reboot \
        -display none -monitor none -serial stdio \
        -kernel "$roots/$kernel"/boot/vmlinuz-* -initrd "$work/files.cpio" \
        -append "$kernel_options" </dev/null |
        tee "$work/console" | grep -av --line-buffered "^$last_words"
    grep -qa "^$last_words 0" "$work/console"
)

run_tests() {
    if (($# == 0)); then
        set -- "${emulated_suites[@]}"
        echo "Emulation is too slow for all tests. These are the $emulated_kinds suites."
    fi
    echo "Long loops are shortened, each hazard runs in three modes, and valgrind is not consulted."
    ONLY=build cross scripts/test "$@"
    inside env ONLY=run WITHOUT=valgrind scripts/test "$@"
}
