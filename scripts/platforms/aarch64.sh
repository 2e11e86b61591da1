# shellcheck shell=bash
# aarch64 with 4 KiB pages and signed return addresses, cross-compiled and emulated
# shellcheck disable=SC2034 # for scripts/emulator.sh

kernel=linux-image-cloud-arm64
processor=max,pauth-impdef=on,sve-max-vq=2
source scripts/emulator.sh
