/* The phases of the frames that a very deep stack does not keep. */
#pragma once

#include "interpose/stacks/walk.h"

/* Walks on to the end. Returns the nest of the frames beyond `step`, or NULL. */
const struct phase_nest *nest_beyond(struct walk *walk, struct step step);
