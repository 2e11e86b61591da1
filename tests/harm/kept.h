/* What each story leaves live. It is little, so that it fits under any limit. */
#pragma once

enum { KEPT_BLOCKS = 50, KEPT_BLOCK_BYTES = 4001, KEPT_BYTES = KEPT_BLOCKS * KEPT_BLOCK_BYTES };
