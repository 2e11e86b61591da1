/* The old versions of glibc's functions that behave otherwise than the new. Each processor's
 * old_versions.h names them, and its versions.map the new ones. */
#pragma once

#include "interpose/platform/processor.h"

/* Exports old_NAME as that version of NAME. */
#define OLD_VERSION(name, version) __asm__(".symver old_" #name ", " #name "@" version)
