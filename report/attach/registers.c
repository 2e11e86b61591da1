#include "report/attach/registers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

bool registers_read(pid_t thread, cpu_registers *registers)
{
    return ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS,
                  &(struct iovec){registers, sizeof *registers}) == 0;
}

bool registers_write(pid_t thread, const cpu_registers *registers)
{
    return ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS,
                  &(struct iovec){(void *)registers, sizeof *registers}) == 0;
}
