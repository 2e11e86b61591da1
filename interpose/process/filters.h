/* Telling the next image of the filters that it will inherit. */
#pragma once

#include "stats/basics.h"

/* How many pointers filters_pass_on needs as room. */
size_t filters_room_for(char *const *environment);

/* Just before an exec or a spawn. Returns `environment`, or a copy of it with one more entry. */
char *const *filters_pass_on(char *const *environment, char **room);

#define WITH_FILTERS(environment) \
    filters_pass_on(environment, __builtin_alloca(filters_room_for(environment) * sizeof(char *)))

/* For a child of vfork that is about to go: its filters do not bind its parent. */
void filters_leave_with_child(void);
