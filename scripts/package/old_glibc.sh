# shellcheck shell=bash
# Building against conda-forge's old glibc with this system's compiler. Set `work` to a folder first.

glibc=2.28
machine=$(uname -m)
libraries=${work:?}/packages
sysroot=$libraries/$machine-conda-linux-gnu/sysroot

# install_conda_packages FOLDER PACKAGE...
install_conda_packages() {
    [[ $(cat "$1/wanted" 2>/dev/null) != "$*" ]] || return 0
    echo "Installing conda-forge's packages in $1: ${*:2}" >&2
    rm -rf "$1"
    CONDA_OVERRIDE_GLIBC=$glibc micromamba create --quiet --yes --override-channels \
        --channel conda-forge --prefix "$@"
    # Whoever made such a folder on another machine could put code in the command.
    sed -i 's/-Wl,-rpath,[^ ]*//' "$1"/lib/pkgconfig/*.pc
    echo "$*" >"$1/wanted"
}

# make_for_old_glibc ARGUMENT...: LIBRARIES_TOO names the prefix of more packages.
make_for_old_glibc() {
    local flags="--sysroot=$sysroot -B$sysroot/usr/lib64 -B$work/borrowed"
    PKG_CONFIG_LIBDIR=$libraries/lib/pkgconfig:$libraries/share/pkgconfig \
        PKG_CONFIG_PATH=${LIBRARIES_TOO:+$LIBRARIES_TOO/lib/pkgconfig} \
        make --no-print-directory CC="${CC:-cc} $flags" CXX="${CXX:-g++} $flags" \
        CPPFLAGS="${CPPFLAGS-} -isystem $work/borrowed/include" \
        LDFLAGS="${LDFLAGS-} -Wl,-rpath-link,$libraries/lib" LIBUNWIND="${LIBUNWIND:-$libraries}" "$@"
}
