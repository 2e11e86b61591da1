/* Three functions hold the peak, under names that try a demangler. */
#include <stdlib.h>

#define TEN(text) text text text text text text text text text text

static void *volatile kept;

void deep(void) __asm__("_Z4deep" TEN(TEN("PPPPPPPPP")) "i");
void numbered(void) __asm__("_ZZ4mainENKUlvE11_clEv");
void rusty(void) __asm__("_RNCNvCs1234_4shop4opens_0B3_");

void deep(void)
{
    kept = malloc(3000);
}

void numbered(void)
{
    kept = malloc(2000);
}

void rusty(void)
{
    kept = malloc(1000);
}

int main(void)
{
    deep();
    numbered();
    rusty();
    return 0;
}
