#include <stdlib.h>
#include <unistd.h>

void *malloc(size_t size)
{
    return calloc(1, size);
}

int main(void)
{
    return write(STDOUT_FILENO, "ready\n", 6) < 0 || pause();
}
