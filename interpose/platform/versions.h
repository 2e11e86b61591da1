/* The old versions of glibc's functions that behave otherwise than the new. versions.map has the
 * new ones. */
#pragma once

#define POSIX_SPAWN_VERSION "GLIBC_2.2.5"
#define QUICK_EXIT_VERSION "GLIBC_2.10"

/* Exports old_NAME as that version of NAME. */
#define OLD_VERSION(name, version) __asm__(".symver old_" #name ", " #name "@" version)
