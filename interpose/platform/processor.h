/* Each processor has a folder here, with the same files. The build takes the sources of one. */
#pragma once

#if defined __x86_64__ && defined __LP64__
#include "interpose/platform/x86_64/caller.h"
#include "interpose/platform/x86_64/instructions.h"
#include "interpose/platform/x86_64/old_versions.h"
#elif defined __AARCH64EL__ && defined __LP64__
#include "interpose/platform/aarch64/caller.h"
#include "interpose/platform/aarch64/instructions.h"
#include "interpose/platform/aarch64/old_versions.h"
#else
#error "heaptally runs only on x86-64 and aarch64"
#endif
