#pragma once

/* Registers fork handlers, which must be the oldest. */
void exit_boot(void);
