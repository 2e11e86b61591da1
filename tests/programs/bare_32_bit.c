/* Exits with 3, without a C library, since a 32-bit one is seldom installed. */
void _start(void)
{
#ifdef __aarch64__
    __asm__ volatile("mov w0, 3; mov w8, 93; svc 0");
#else
    __asm__ volatile("int $0x80" : : "a"(1), "b"(3));
#endif
}
