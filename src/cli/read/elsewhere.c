#include "cli/read/elsewhere.h"

#include "cli/read/inputs.h"
#include "input/live.h"
#include "report/function/lookup.h"

#include <stdio.h>

static bool has_function(const struct selection *chosen, const char *kind, const char *function)
{
    struct selection selection = *chosen;
    selection.options = (struct input_options){
        .kind = kind, .has_period = chosen->options.has_period, .period = chosen->options.period};
    struct input_sum sum;
    struct interner names = {0};
    struct wick_error unused;
    const bool has_it =
        selection_read_side(&selection, false, &sum, &unused) == WICK_OK &&
        lookup_functions(sum.profile, NULL, function, LOOKUP_NAMES, &names, &unused) == WICK_OK;
    interner_free(&names);
    wick_profile_free(sum.profile);
    return has_it;
}

static void explain_directory(const struct selection *selection, const struct input *input,
                              const char *function, struct wick_error *err)
{
    const char *file = basename(input->sources.items[0].name);
    const int length = (int)file_kind_length(file);
    const char *first = NULL;
    char others[256] = "";
    vec_for_each (kind, &input->kinds.entries) {
        const size_t used = strlen(others);
        if ((kind->size == (size_t)length && strncmp(kind->bytes, file, kind->size) == 0) ||
            !has_function(selection, kind->bytes, function))
            continue;
        snprintf(others + used, sizeof others - used, "%s%s", first ? ", " : "", kind->bytes);
        first = first && strcmp(kind->bytes, INPUT_DEFAULT_KIND) != 0 ? first : kind->bytes;
    }
    if (first)
        error_set(err, err->code,
                  "no function is called '%.200s' in the %.*s profile, but there is one in: %s. "
                  "Add --kind %s",
                  function, length, file, others, first);
    else
        error_prefix(err, "in the %.*s profile", length, file);
}

void elsewhere_explain(const struct arguments *arguments, struct wick_error *err)
{
    struct cli_selection chosen;
    const struct selection *selection = &chosen.selection;
    input_vec inputs = {0};
    if (cli_select(&chosen, arguments, 1) == EXIT_SUCCESS &&
        inputs_open(&inputs, selection->inputs, selection->n_inputs, &selection->options, NULL) ==
            WICK_OK) {
        bool are_directories = true;
        vec_for_each (input, &inputs)
            are_directories &= input->is_directory && input->kinds.entries.count > 1;
        if (are_directories)
            explain_directory(selection, inputs.items, arguments->operands[0], err);
        else if (selection->n_inputs == 1 && live_is_source(selection->inputs[0]) &&
                 !strstr(selection->inputs[0], "kind=") && !selection->options.kind &&
                 !selection->options.type)
            error_prefix(err, "in the %s profile (--kind picks another)",
                         selection->options.preferred_kind ?: INPUT_DEFAULT_KIND);
    }
    inputs_close(&inputs);
    cli_selection_free(&chosen);
}
