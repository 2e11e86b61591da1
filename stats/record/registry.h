/* Where records live: one file per process in a folder that is private to its user.
 *
 * Nothing here allocates, waits for another process, or sets errno. Failures are -errno.
 */
#pragma once

#include "stats/host/process_id.h"

#define SHARED_MEMORY "/dev/shm"
#define PRIVATE_FOLDER_PREFIX "heaptally-"

struct registry_entry {
    struct process_id id;
    bool replaced;          /* saved before an exec, or a mere note; the next image removes it */
    uint32_t header_offset; /* in the file; 0 unless it is a guest's */
};

/* Unread records of ended processes are kept until this long after their start. */
enum { REGISTRY_KEEP_SECONDS = 7 * 24 * 60 * 60, REGISTRY_NAME_BYTES = 80 };

/* BASE/heaptally-UID, for a short base. */
void private_folder_name(char path[REGISTRY_NAME_BYTES], const char *base, uid_t user);

/* -EPERM: it is not that user's alone. */
int private_folder_open(const char *path, uid_t user, bool create);

/* Opens the user's folder, /dev/shm/heaptally-UID, in that way. */
int registry_open(uid_t user, bool create);

/* Calls `visit` for the caller, and if that is root, for every other user with such a folder. */
void registry_visit_users(void (*visit)(void *context, uid_t user), void *context);

void registry_name(const struct registry_entry *entry, char name[REGISTRY_NAME_BYTES]);

/* Opens a record; `flags` are those of open(2). The descriptor stands at the record's header. */
int registry_open_record(int folder, const struct registry_entry *entry, int flags);

/* Locks a new record, before it is mapped. The mapping keeps the lock after `fd` is closed, until
 * the process ends or calls exec: a sign of life that shows in every namespace. A forked child
 * shares it until it has a record of its own. */
bool registry_claim(int fd);

/* False is certain. */
bool registry_may_be_claimed(int fd);

/* Reads a record's name. */
bool registry_parse_name(const char *name, struct registry_entry *entry);

/* Where that is. */
size_t registry_header_offset(int fd);

int registry_link(int folder, const struct registry_entry *from, const struct registry_entry *to);
int registry_rename(int folder, const struct registry_entry *from, const struct registry_entry *to);

/* Call guests_give_names first, if the file may have any. */
int registry_remove(int folder, const struct registry_entry *entry);

/* Calls `visit` for each record. It may remove the one that it is given. */
void registry_visit(int folder, void (*visit)(void *context, const struct registry_entry *entry),
                    void *context);
