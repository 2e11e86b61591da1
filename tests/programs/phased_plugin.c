#include <stdlib.h>

void load_tables(void);
void *tables;

void load_tables(void)
{
    tables = malloc(12345);
}
