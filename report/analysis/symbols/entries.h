/* The attributes of a DWARF entry. One that is missing is NULL or 0. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

static inline const char *own_text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

static inline Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : 0;
}

/* Moves to the entry that an attribute refers to, if there is one. */
static inline bool follow(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute link;
    Dwarf_Die target;
    if (!dwarf_attr(entry, name, &link))
        return false;
    /* libdw 0.188 seeks the target of DWARF 5's form in the wrong file. */
    link.form = link.form == DW_FORM_ref_sup4 ? DW_FORM_GNU_ref_alt : link.form;
    if (!dwarf_formref_die(&link, &target))
        return false;
    *entry = target;
    return true;
}
