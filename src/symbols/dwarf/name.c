#include "symbols/dwarf/name.h"

#include "base/vec.h"
#include "symbols/demangle.h"

#include <dwarf.h>

enum { MAX_REFERENCES = 16, MAX_ENCLOSING = 64 };

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    const char *const text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
    return text && text[0] != '\0' ? text : NULL;
}

const char *dwarf_symbol_name(Dwarf_Die *function)
{
    const char *const linkage = text_attribute(function, DW_AT_linkage_name)
                                    ?: text_attribute(function, DW_AT_MIPS_linkage_name);

    /* In C, a linkage name is an assembler alias such as __GI_abort. */
    if (linkage && is_mangled(linkage))
        return linkage;
    return text_attribute(function, DW_AT_name) ?: linkage;
}

Dwarf_Die dwarf_declaration(Dwarf_Die *function)
{
    Dwarf_Die die = *function;

    for (int i = 0; i < MAX_REFERENCES; i++) {
        Dwarf_Attribute attribute;
        Dwarf_Die target;
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute)
                                   ?: dwarf_attr(&die, DW_AT_specification, &attribute),
                               &target))
            break;
        die = target;
    }
    return die;
}

static bool is_in_c(Dwarf_Die *unit)
{
    const int language = dwarf_srclang(unit);
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
}

/* Moves `die` to its child that holds `target`. Returns false if that child is `target`. */
static bool descend(Dwarf_Die *die, const Dwarf_Die *target)
{
    Dwarf_Die child;

    if (dwarf_child(die, &child) != 0)
        return false;
    for (Dwarf_Die next; dwarf_siblingof(&child, &next) == 0 && next.addr <= target->addr;)
        child = next;
    *die = child;
    return child.addr < target->addr;
}

/* Returns NULL for an entry that adds nothing to a name, such as a block. */
static const char *enclosing_name(Dwarf_Die *die, const char *function)
{
    const char *const name = text_attribute(die, DW_AT_name);

    switch (dwarf_tag(die)) {
    case DW_TAG_namespace:
        return name ?: "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return name ?: strncmp(function, "operator()", 10) == 0 ? "{lambda}" : "{unnamed type}";
    case DW_TAG_enumeration_type:
    case DW_TAG_module:
    case DW_TAG_subprogram:
        return name;
    default:
        return NULL;
    }
}

char *dwarf_qualified_name(Dwarf_Die *declaration, const char *name)
{
    VEC(char) text = {0};
    Dwarf_Die die;
    bool ok = true;

    if (!dwarf_diecu(declaration, &die, NULL, NULL) || is_in_c(&die))
        return strdup(name);
    for (int depth = 0; ok && depth < MAX_ENCLOSING && descend(&die, declaration); depth++) {
        const char *const part = enclosing_name(&die, name);
        const size_t length = part ? strlen(part) : 0;
        if (part)
            ok = vec_append(&text, part, length) && vec_append(&text, "::", 2);
    }
    const size_t size = strlen(name) + 1;
    if (!ok || !vec_append(&text, name, size))
        vec_free(&text);
    return text.items;
}
