# shellcheck shell=bash
# aarch64 with 16 KiB pages, cross-compiled and emulated
# shellcheck disable=SC2034 # for scripts/emulator.sh

kernel=linux-image-arm64-16k
processor=neoverse-n1
source scripts/emulator.sh
