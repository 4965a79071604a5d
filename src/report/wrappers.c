#include "report/wrappers.h"

#include "profile/filter/pattern.h"
#include "profile/remove.h"
#include "profile/validate.h"

/* Found in a whole name, since Rust's hold the type and the trait in angle brackets. */
static const char rust_wrappers[] =
    "^<*(alloc|hashbrown|(core|std)::alloc|std::collections|std::sys::(\\w+::)*alloc)::"
    "|^<[^ ]* as (alloc|core::alloc)::|^wick::"
    "|^core::iter::traits::iterator::Iterator::collect\\b"
    "|(^|::)__(rust|rdl|rg)_(alloc|alloc_zeroed|realloc)$";

/* The last word of a name that has lost its brackets, so that a return type does not count. A bare
 * "alloc" is not enough: node_alloc is as likely to be a constructor, which the user wants to see.
 */
static const char c_wrappers[] =
    "(^| )("
    "(\\w*::)*\\w*([MmCc]alloc|(?<![Pp])[Rr]ealloc|[zpx]alloc|pnalloc|aligned_alloc|memalign"
    "|[Ss]trn?[Dd]up|memdup|wcsdup)"
    "([0-9]+|_?(n|array|usable|internal|extended|impl|aligned|[Zz]ero|Raw|OrFree|no_tcache))*_?"
    "|_?PyMem_\\w+|ngx_(alloc|palloc_\\w+)|(AllocSet|MemoryContext)Alloc\\w*|g_slice_alloc0?"
    "|(\\w*::)*operator new"
    "|(std|__gnu_cxx)::(__1::|__cxx11::|__detail::|pmr::)*_*"
    "(\\w*[Aa]lloc\\w*|libcpp_operator_new|make_shared|make_unique|shared_ptr|shared_count"
    "|vector|Vector_base|split_buffer|deque|Deque_base|(basic_)?string|(forward_)?list|List_base"
    "|(unordered_)?(multi)?(map|set)|Rb_tree|tree|Hashtable|hash_table|Map_base|Insert(_base)?)"
    "(::(operator ?[^ ]*|[^ ]*))?"
    ")( const)?$";

enum { MAX_BARE_NAME_BYTES = 256 };

struct recognizer {
    struct pattern *rust, *c;
};

/* The caller frees it either way. */
static int recognizer_init(struct recognizer *recognizer, struct wick_error *err)
{
    *recognizer = (struct recognizer){0};
    const int status = pattern_compile_search(rust_wrappers, &recognizer->rust, err);
    return status == WICK_OK ? pattern_compile_search(c_wrappers, &recognizer->c, err) : status;
}

static void recognizer_free(struct recognizer *recognizer)
{
    pattern_free(recognizer->rust);
    pattern_free(recognizer->c);
}

/* Copies a name without its template arguments, parameters and tags. Gives the length of the copy,
 * or 0 if it does not fit. */
static size_t drop_brackets(const char *name, char bare[static MAX_BARE_NAME_BYTES])
{
    size_t length = 0, depth = 0;
    for (const char *at = name; *at; at++) {
        if (strchr("<([", *at))
            depth++;
        else if (depth > 0)
            depth -= strchr(">)]", *at) != NULL;
        else if (length == MAX_BARE_NAME_BYTES)
            return 0;
        else
            bare[length++] = *at;
    }
    return length;
}

/* A name on which a pattern gives up is no wrapper. */
static bool recognizes(const struct recognizer *recognizer, const char *name)
{
    char bare[MAX_BARE_NAME_BYTES] = "";
    bool matches;
    pattern_match(recognizer->rust, name, strlen(name), &matches, NULL);
    if (!matches)
        pattern_match(recognizer->c, bare, drop_brackets(name, bare), &matches, NULL);
    return matches;
}

int wrappers_include(const char *function, bool *is_wrapper, struct wick_error *err)
{
    struct recognizer recognizer;
    const int status = recognizer_init(&recognizer, err);
    *is_wrapper = status == WICK_OK && recognizes(&recognizer, function);
    recognizer_free(&recognizer);
    return status;
}

/* What a location becomes at the leaf end of a stack. */
struct trimmed {
    wick_id rest; /* Itself less its inlined wrappers. It keeps its outermost line. */
    bool is_all_wrappers;
};

/* Adds a location if need be: elsewhere in a stack, the original must stay whole. */
static struct trimmed trim_location(struct wick_profile *profile, wick_id id,
                                    const bool *is_wrapper)
{
    struct wick_location location = profile_location(profile, id - 1);
    size_t n_wrappers = 0;
    while (n_wrappers < location.n_lines && is_wrapper[location.lines[n_wrappers].function])
        n_wrappers++;
    const bool is_all_wrappers = n_wrappers > 0 && n_wrappers == location.n_lines;
    const size_t n_dropped = n_wrappers - is_all_wrappers;
    if (n_dropped == 0)
        return (struct trimmed){id, is_all_wrappers};
    location.lines += n_dropped;
    location.n_lines -= n_dropped;
    return (struct trimmed){wick_profile_add_location(profile, &location), is_all_wrappers};
}

static bool trim_stack(struct wick_sample *sample, wick_id *stack, void *context)
{
    const struct trimmed *const trimmed = context;
    if (sample->n_locations == 0)
        return true;
    size_t leaf = 0;
    while (leaf + 1 < sample->n_locations && trimmed[stack[leaf]].is_all_wrappers)
        leaf++;
    stack[leaf] = trimmed[stack[leaf]].rest;
    sample->n_locations -= leaf;
    memmove(stack, stack + leaf, sample->n_locations * sizeof *stack);
    return true;
}

static int trim_stacks(struct wick_profile *profile, const bool *is_wrapper, struct wick_error *err)
{
    const size_t n_locations = profile->locations.count;
    struct trimmed *const trimmed = calloc(n_locations + 1, sizeof *trimmed);
    if (!trimmed)
        return wick_fail_memory(err);
    for (wick_id id = 1; id <= n_locations; id++)
        trimmed[id] = trim_location(profile, id, is_wrapper);
    const int status = validate_built(profile, err);
    if (status == WICK_OK)
        remove_samples(profile, trim_stack, trimmed);
    free(trimmed);
    return status;
}

int wrappers_skip(struct wick_profile *profile, struct wick_error *err)
{
    bool *const is_wrapper = calloc(profile->functions.count + 1, sizeof *is_wrapper);
    if (!is_wrapper)
        return wick_fail_memory(err);
    struct recognizer recognizer;
    int status = recognizer_init(&recognizer, err);
    for (size_t i = 0; status == WICK_OK && i < profile->functions.count; i++)
        is_wrapper[i + 1] = recognizes(&recognizer, profile->functions.items[i].name);
    if (status == WICK_OK)
        status = trim_stacks(profile, is_wrapper, err);
    recognizer_free(&recognizer);
    free(is_wrapper);
    return status;
}
