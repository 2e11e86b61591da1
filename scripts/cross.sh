# shellcheck shell=bash
# Building for aarch64 on another processor. Debian's arm64 packages are unpacked in a folder of their
# own, so this system's packages stay as they are. Needs scripts/packages.sh and scripts/roots.sh.

# shellcheck disable=SC1091,SC2154
release=$(source /etc/os-release && echo "$VERSION_CODENAME")
sysroot=${roots:?}/aarch64-sysroot

# Writes where the packages come from: where this system's do.
list_sources() {
    local mirror suite
    # shellcheck disable=SC2016 # apt's own variable
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" | sed -n 1p)
    for suite in "$@"; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done
}

# unpack_arm64 FOLDER SUITES PACKAGE...: with all that they depend on. Their scripts are not run.
unpack_arm64() {
    local root=$1 state=$1.apt options package folder link
    [[ ! -f $root/.packages || $(<"$root/.packages") != "${*:3}" ]] || return 0
    echo "Unpacking Debian's arm64 packages in $root" >&2
    rm -rf "$root" "$state"
    mkdir -p "$state"/{lists,archives}/partial "$root"/usr/{bin,sbin,lib}
    # shellcheck disable=SC2086 # a list
    list_sources $2 >"$state/sources.list"
    options=(-qq -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state"
        -o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts=-
        -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true)
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --download-only --no-install-recommends "${@:3}"
    for folder in bin sbin lib; do ln -s "usr/$folder" "$root/$folder"; done
    for package in "$state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" |
            tar -x -C "$root" --keep-directory-symlink --no-same-owner \
                --exclude=./usr/share/{doc,man,info,locale} --exclude='./*/modules'
    done
    find "$root" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$root$(readlink "$link")" "$link"
    done
    rm -rf "$state"
    echo "${*:3}" >"$root/.packages"
}

arm64_libraries() {
    # shellcheck disable=SC2154 # from scripts/packages.sh
    grep -o '[^ ]*-dev\b' <<<"${packages[build]}" && echo "${packages[arm64_tests]}"
}

set_up_cross_compiler() {
    install_packages build cross
    # shellcheck disable=SC2046 # a list
    with_lock aarch64-sysroot unpack_arm64 "$sysroot" "$release" $(arm64_libraries)
}

# cross COMMAND...: as make or scripts/test. Return addresses are signed where the processor can, as
# newer distributions have it, and tests allow for an emulator.
cross() {
    local flags="--sysroot=$sysroot -mbranch-protection=standard -DIS_EMULATED"
    CC="aarch64-linux-gnu-gcc $flags" CXX="aarch64-linux-gnu-g++ $flags" \
        AR=aarch64-linux-gnu-ar OBJCOPY=aarch64-linux-gnu-objcopy PKG_CONFIG_SYSROOT_DIR=$sysroot \
        PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig \
        BUILD=$(build_folder_of aarch64) "$@"
}
