# shellcheck shell=bash
# aarch64 with signed return addresses and SVE, cross-compiled and emulated
# shellcheck disable=SC2034 # for scripts/emulator.sh

kernel=linux-image-cloud-arm64
processor=max,pauth-impdef=on,sve-max-vq=2
source scripts/emulator.sh
emulated_kinds="stack and leak"
emulated_suites=(unwind stacks exact_sites leaks)
