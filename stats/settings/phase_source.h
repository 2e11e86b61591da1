/* How the shim learns where the functions of --phase-at lie. Only the command reads debug
 * information, and only the shim knows which files get loaded, so the shim asks about each.
 *
 * The command listens on an abstract Unix socket. A question is one connection. The answer is
 * followed by its ranges, and then by their names, each terminated.
 */
#pragma once

#include "stats/record/site_rows.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Holds the socket's name and then a secret, since anyone can list the names. */
#define PHASE_SOURCE_VARIABLE "HEAPTALLY_PHASE_SOURCE"

enum { PHASE_SOCKET_BYTES = 36, PHASE_SECRET_BYTES = 36 };

struct phase_question {
    char secret[PHASE_SECRET_BYTES];
    struct stored_module module;
};

struct phase_answer {
    uint32_t range_count;
    uint32_t name_bytes;
};

/* The code of a function, or of one inlined copy, as linked. They come in order of their starts. */
struct phase_range {
    uint64_t start;
    uint64_t end;
    uint32_t name;  /* an offset among the names */
    uint32_t outer; /* a link to the earlier range that this one is inlined in */
};

static inline struct sockaddr_un phase_source_address(const char *source)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, source, PHASE_SOCKET_BYTES);
    return address;
}
