/* Exits with 3, without a C library, since a 32-bit one is seldom installed. */
void _start(void)
{
    __asm__ volatile("int $0x80" : : "a"(1), "b"(3));
}
