/* Keeps tests apart from each other and from the machine. */
#pragma once

/* The records in shared memory, as a shell pattern. */
#define RECORDS "/dev/shm/heaptally-*/*"

/* Gives this test and the processes that it starts a /dev/shm of their own, a tmpfs mounted with
 * `options` such as "size=64m". They get a /var/tmp too. The user and group ids stay the same. */
void sandbox_private_shared_memory(const char *options);

/* A TCP port on 127.0.0.1 that nothing listens on. */
int sandbox_free_port(void);

/* For the runner: once, then before and after each test. */
void sandbox_prepare(void);
void sandbox_enter(void);
void sandbox_leave(void);
