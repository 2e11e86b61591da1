# shellcheck shell=bash
# What the Debian package and the archive share. Both source it in the project's folder.

# The Debian packages of the software that the binaries contain.
embedded=(libjemalloc-dev libunwind-dev libiberty-dev libjs-chart.js)

# binaries_in PREFIX
binaries_in() {
    find "$1/bin" "$1/lib" -type f
}

# write_documents FOLDER: the manual, and the licences.
write_documents() {
    local package
    mkdir -p "$1"
    install -m 644 docs/* "$1"
    cat LICENSE scripts/package/notices >"$1/copyright"
    for package in "${embedded[@]}"; do
        install -m 644 "/usr/share/doc/$package/copyright" "$1/copyright.$package"
    done
}
