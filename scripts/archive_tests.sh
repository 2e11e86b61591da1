# shellcheck shell=bash
# Testing the archive of `make portable`, for scripts/test-on. Its command and every test program are
# given the loader and the libraries of glibc 2.28, and so run on that on any system.

work=$PWD/build/portable
source scripts/package/old_glibc.sh
unpacked=build/archive
test_libraries=$work/test-packages

# conda-forge's does not replace malloc. Debian 12's names glibc 2.34, for two functions that only
# moved there; the version's name and its hash become those of 2.14.
borrow_mimalloc() {
    local copy=$test_libraries/lib/libmimalloc.so
    perl -0777 -pe 's/GLIBC_2\.34/GLIBC_2.14/g; s/\xb4\x91\x96\x06/\x94\x91\x96\x06/g' \
        "$(cc -print-file-name=libmimalloc.so)" >"$copy"
    "$test_libraries/bin/patchelf" --add-needed libpthread.so.0 --clear-symbol-version \
        pthread_key_create --clear-symbol-version pthread_setspecific "$copy"
}

build_for_archive() {
    local folder loader suites
    mapfile -t suites < <(suites_for_archive)
    install_packages build test
    make --silent --jobs=2 portable BUILD=build
    install_conda_packages "$test_libraries" check gperftools gtest jansson libjemalloc patchelf
    borrow_mimalloc
    loader=$(echo "$sysroot"/lib64/ld-linux-*)

    # The suites look for the product in their build folder.
    rm -rf "${unpacked:?}"/{lib,as-packed}
    for folder in "$unpacked"{,/as-packed}; do
        mkdir -p "$folder"
        tar --extract --file build/heaptally-*-"$machine".tar.gz --directory "$folder" --strip-components=1
    done
    cp "$unpacked"/lib/*.so "$unpacked/bin"
    ln -s "$sysroot"/lib64/*.so.* "$unpacked/lib/heaptally"
    # With a whole path, for the tests that copy the command.
    "$test_libraries/bin/patchelf" --set-interpreter "$loader" --force-rpath \
        --set-rpath "$PWD/$unpacked/lib/heaptally" "$unpacked/bin/heaptally"

    ln -sfn "$work"/build/{command,generated} "$unpacked/bin"
    # These need this system's headers or archives.
    make --silent BUILD="$unpacked/bin" "$unpacked"/bin/tests/{programs/{bare_static,bare_32_bit,unwatched_static},harm/old_kernel}
    CPPFLAGS="-DIS_FOR_ARCHIVE -isystem $test_libraries/include" LIBRARIES_TOO=$test_libraries \
        make_for_old_glibc --silent --jobs=2 BUILD="$unpacked/bin" \
        LIBSTDCXX_RELEASE="$(jq -r .version "$test_libraries"/conda-meta/libstdcxx-[0-9]* | cut -d . -f 1)" \
        SUITE_LDFLAGS="-Wl,--disable-new-dtags,-rpath,$libraries/lib:$test_libraries/lib" \
        PROGRAM_SYSTEM="-isystem $test_libraries/include -idirafter /usr/include -L$test_libraries/lib \
            -Wl,--disable-new-dtags,-rpath,$sysroot/lib64:$test_libraries/lib,--dynamic-linker=$loader" \
        programs "${suites[@]/#/$unpacked/bin/}"
}

# The unit suites do not use the archive, and the other two build the product again.
suites_for_archive() {
    printf '%s\n' tests/{system,harm}/*_test.c | sed -E '/\/(install|new_metric)_test/d; s/\.c$//'
}

# run_on_archive SUITE...: through the platform's `inside`.
run_on_archive() {
    inside env ONLY=run BUILD="$unpacked/bin" scripts/test "$@"
}
