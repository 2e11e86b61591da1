/* Has more thread-local data than the loader keeps in reserve. */
#include "tests/hazards/hazard.h"

static _Thread_local int visits[2000];

int plugin_count_visit(void)
{
    churn(20);
    return ++visits[1999];
}
