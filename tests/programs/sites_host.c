/* Lets the library that it is given allocate, and unloads it. */
#include <dlfcn.h>

int main(int count, char **words)
{
    return count == 2 ? dlclose(dlopen(words[1], RTLD_NOW)) : 1;
}
