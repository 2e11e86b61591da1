/* A program on musl may inherit LD_PRELOAD, and its loader would end it for the symbols that we
 * lack there. But that loader skips any library that defines __libc_start_main and stdin, which it
 * takes for a second libc. glibc's never binds to this one: scripts/hide-export marks it hidden,
 * which musl does not look at. */
#include "interpose/platform/linkage.h"

EXPORTED void *stdin_for_musl __asm__("stdin");
