/* Having a borrowed thread load heaptally's library. */
#pragma once

#include "report/attach/libraries.h"
#include "report/attach/tracee.h"

#include <limits.h>

enum { LOAN_ROOM_BYTES = PATH_MAX };

/* A thread, with what its calls need. Addresses are the process's. */
struct loan {
    struct libraries *libraries;
    struct tracee *tracee;
    uint64_t room;       /* for an argument */
    char path[PATH_MAX]; /* of our library, here */
    enum { FROM_PATH, FROM_COPY, NO_WAY_LEFT } next_way;
    int cause; /* of the latest failure: an errno, or 0 if no system call failed */
    uint64_t signal_return;
    uint64_t mmap, munmap, memfd_create, close, dlopen, dladdr;
    bool keeps_errors; /* its dlopen does, for dlerror */
};

/* Finds the addresses, which takes too long to do while a thread stands still. */
bool loan_prepare(struct loan *loan, struct libraries *libraries, GError **error);

/* False if the process has called exec since. */
bool loan_is_current(const struct loan *loan, GError **error);

/* The lock's holder may be waiting for something that this thread holds. */
bool loader_is_free(const struct loan *loan);

/* Tries the next way to load it. Whether that worked shows when the libraries are read again. */
void load_library(struct loan *loan);

/* False once every way has been tried. */
bool may_load_library(const struct loan *loan, GError **error);
