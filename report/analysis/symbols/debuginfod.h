/* Files from the servers that DEBUGINFOD_URLS lists, by way of the cache that gdb uses too. With no
 * such variable nothing is loaded or asked. */
#pragma once

enum served_file { SERVED_DEBUG_FILE, SERVED_BINARY };

/* The file's path in the cache, or NULL. Free it with g_free. */
char *debuginfod_fetch(enum served_file kind, const char *build_id);

/* Words for what the user can do about servers, after one had no file. NULL if there is nothing. */
const char *debuginfod_advice(void);
