#include "report/analysis/symbols/signature.h"

#include <dwarf.h>
#include <string.h>

/* False for void. */
static bool find_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute link;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &link), type) &&
           dwarf_peel_type(type, type) == 0;
}

static bool takes_an_integer(Dwarf_Die *function, int least_bytes)
{
    Dwarf_Attribute link;
    Dwarf_Die entry = *function;
    Dwarf_Die type;
    /* An inlined copy may have lost its parameters. */
    dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &link), &entry);
    for (int end = dwarf_child(&entry, &entry); !end; end = dwarf_siblingof(&entry, &entry))
        if (dwarf_tag(&entry) == DW_TAG_formal_parameter && find_type(&entry, &type) &&
            dwarf_tag(&type) == DW_TAG_base_type && dwarf_bytesize(&type) >= least_bytes)
            return true;
    return false;
}

bool is_typed_as_allocator(Dwarf_Die *function)
{
    Dwarf_Die type;
    if (!find_type(function, &type) || dwarf_tag(&type) != DW_TAG_pointer_type)
        return false;
    if (!find_type(&type, &type))
        return takes_an_integer(function, sizeof(int));
    const char *name = dwarf_diename(function);
    return (dwarf_bytesize(&type) == 1 || (name && strstr(name, "lloc"))) &&
           takes_an_integer(function, sizeof(size_t));
}
