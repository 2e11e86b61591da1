#pragma once

#include "report/errors.h"

struct listener {
    int fd;
    char *url; /* http://ADDRESS:PORT, with the port that the system chose for 0; for g_free */
};

/* `address` is HOST:PORT or [IPV6]:PORT. With no host it is loopback. Returns 0, EXIT_USAGE for
 * text that is no address, or EXIT_FAILURE. */
int listener_open(struct listener *listener, const char *address, GError **error);
