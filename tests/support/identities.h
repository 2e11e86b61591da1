/* What holds between the figures of any profile. Every profile that a test makes is held to it:
 * each that it parses, and each that lies in its folder when it ends. */
#pragma once

#include <jansson.h>

/* A line for each identity that the process breaks; "" if none. */
const char *broken_identities(json_t *process);

/* Fails if it breaks any. */
void assert_tables_add_up(json_t *process);

/* For the processes of a profile that began during this test. Passes over any other JSON. */
void identities_hold_profile(json_t *document);

/* The runner calls these around each test, in its process. */
void identities_begin(void);
void identities_end(void);
