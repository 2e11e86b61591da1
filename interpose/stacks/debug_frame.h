/* .debug_frame, the unwind table of code that was built without .eh_frame. It is not loaded. */
#pragma once

#include "interpose/platform/unwind_rule.h"
#include "interpose/stacks/modules.h"

/* As rule_decode. The first call for a module reads its file or its debug file. */
bool debug_frame_rule(const struct module *module, uintptr_t return_address, struct scratch *memory,
                      struct rule *rule);
