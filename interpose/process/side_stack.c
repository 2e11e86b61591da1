#include "interpose/process/side_stack.h"

#include "stats/basics.h"

enum { STACK_BYTES = 256 * KIB };

void side_stack_run(void (*work)(void *context), void *context)
{
    static _Alignas(16) char stack[STACK_BYTES];
    char *top = stack + STACK_BYTES;
    /* rbx survives the call, and so carries the way back. */
    __asm__ volatile("xchg %%rsp, %%rbx\n\t"
                     "call *%%rax\n\t"
                     "mov %%rbx, %%rsp"
                     : "+b"(top), "+a"(work), "+D"(context)
                     :
                     : "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                       "xmm12", "xmm13", "xmm14", "xmm15", "memory", "cc");
}
