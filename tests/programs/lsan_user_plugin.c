#include <stdlib.h>

void *plugin_allocate(void);

void *plugin_allocate(void)
{
    return malloc(5000);
}
