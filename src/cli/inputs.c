#include "cli/inputs.h"

#include "input/input.h"

const struct command_option option_kind = {
    .name = "kind",
    .value = "KIND",
    .help = "which of a directory's profiles to read (default: " INPUT_DEFAULT_KIND ")",
};

const struct command_option option_type = {
    .name = "type",
    .value = "TYPE",
    .help = "the sample type to count, such as samples (default: the one the profile prefers)",
};

const struct command_option option_json = {
    .name = "json",
    .help = "print JSON, with whole names and raw units",
};

static int visit_source(const char *name, profile_visitor *visit, void *context,
                        struct wick_error *err)
{
    struct wick_profile *profile;
    int status = source_read(name, &profile, err);
    if (status != WICK_OK)
        return status;
    status = visit(profile, context, err);
    if (status != WICK_OK)
        error_prefix(err, "%s", source_title(name));
    wick_profile_free(profile);
    return status;
}

int inputs_visit(const struct arguments *arguments, profile_visitor *visit, void *context,
                 struct wick_error *err)
{
    const char *const kind = arguments_text(arguments, &option_kind);
    struct sources sources = {0};
    int status = arguments->n_operands == 0 ? sources_add(&sources, NULL, kind, err) : WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < arguments->n_operands; i++)
        status = sources_add(&sources, arguments->operands[i], kind, err);
    for (size_t i = 0; status == WICK_OK && i < sources.names.count; i++)
        status = visit_source(sources.names.items[i], visit, context, err);
    sources_free(&sources);
    return status;
}
