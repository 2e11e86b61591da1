#pragma once

/* Calls `visit` with each name in the open folder, but for "." and "..". Unlike readdir, it does
 * not allocate. */
void folder_visit(int folder, void (*visit)(void *context, const char *name), void *context);
