/* The allocator that the program would have used: glibc's, or a library that it brought. */
#pragma once

#include "interpose/heap/allocator.h"
#include "interpose/loader/objects.h"

/* The library that defines malloc after us, or NULL if that is libc. */
const struct object *native_library(const struct objects *objects);

struct allocator native_allocator(const struct objects *objects);
