/* What forks.c and its suite agree on. */
#pragma once

enum { WORKERS = 3, CHILDREN = 12, STRAY_BLOCK_BYTES = 777 };
