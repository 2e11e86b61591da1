/* The general registers of a thread that ptrace has stopped. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/user.h>

typedef struct user_regs_struct cpu_registers;

bool registers_read(pid_t thread, cpu_registers *registers);
bool registers_write(pid_t thread, const cpu_registers *registers);
