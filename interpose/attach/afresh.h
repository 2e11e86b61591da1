/* Putting the library back as it was loaded, so that no part of the shim needs a way to end. */
#pragma once

#include "interpose/loader/objects.h"
#include "interpose/platform/linkage.h"
#include "stats/record/record.h"

/* For what attach.ld sets apart: a variable that outlasts a detach. It starts as zeroes. */
#define KEPT __attribute__((section(".bss.kept")))

/* From a start until the reset is whole, so that a child forked in the middle does it again. */
INTERNAL extern bool afresh_is_due;

/* Before anything has changed. False without memory. */
bool afresh_remember(const struct object *library);

/* Unmaps the record and all tables, and resets every variable. No thread may be in the shim. */
void afresh_in_process(void);

/* Resets the calling thread's storage, but for one part. */
void afresh_in_thread(struct range kept);

/* A forked child cannot find it elsewhere. */
void afresh_note_record(struct record *record);
