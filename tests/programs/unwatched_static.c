#include <unistd.h>

int main(void)
{
    return write(STDOUT_FILENO, "ready\n", 6) < 0 || pause();
}
