# shellcheck shell=bash
# aarch64 with 4 KiB pages, cross-compiled and emulated
# shellcheck disable=SC2034 # for scripts/emulator.sh

kernel=linux-image-cloud-arm64
processor=cortex-a72
source scripts/emulator.sh
