#pragma once

/* Registers fork handlers, which must be older than the program's. */
void exit_boot(void);
