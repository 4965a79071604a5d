#include "agent/scrape/text.h"

#include "base/text.h"
#include "profile/model.h"

#include <inttypes.h>
#include <pthread.h>

enum { MAX_SYMBOLS = 1 << 17 };

static struct {
    struct interner addresses, names;
    VEC(uint32_t) name_of; /* By the number of the address. */
} symbols;

static void print_quoted(FILE *out, const char *text)
{
    fputc('"', out);
    while (*text) {
        char run[256];
        size_t length = strcspn(text, "\"\\");
        length = length < sizeof run ? length : sizeof run - 1;
        memcpy(run, text, length);
        run[length] = '\0';
        text_print(out, run);
        text += length;
        if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text++);
    }
    fputc('"', out);
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct wick_label *)a)->key, ((const struct wick_label *)b)->key);
}

static void print_labels(FILE *out, const struct wick_sample *sample, const char *colon)
{
    struct wick_label labels[sample->n_labels + 1];
    for (size_t i = 0; i < sample->n_labels; i++)
        labels[i] = sample->labels[i];
    qsort(labels, sample->n_labels, sizeof *labels, compare_labels);
    fputc('{', out);
    for (size_t i = 0; i < sample->n_labels; i++) {
        fputs(i > 0 ? ", " : "", out);
        print_quoted(out, labels[i].key);
        fputs(colon, out);
        if (*labels[i].text)
            print_quoted(out, labels[i].text);
        else
            fprintf(out, "\"%" PRId64 "\"", labels[i].number);
    }
    fputc('}', out);
}

static void print_frames(FILE *out, const struct wick_profile *profile,
                         const struct wick_sample *sample, bool is_traceback)
{
    for (size_t i = 0; i < sample->n_locations; i++) {
        const struct wick_location location = profile_location(profile, sample->locations[i] - 1);
        for (size_t j = 0; j < location.n_lines; j++) {
            const struct wick_function *function =
                &profile->functions.items[location.lines[j].function - 1];
            if (!is_traceback)
                fprintf(out, "#\t0x%" PRIx64 "\t", location.address);
            text_print(out, function->name);
            fputs(!is_traceback ? "\t" : j + 1 < location.n_lines ? "(...)\n\t" : "()\n\t", out);
            text_print(out, *function->filename ? function->filename : "?");
            fprintf(out, ":%" PRId64 "\n", location.lines[j].line);
        }
    }
}

/* The numbers that begin a record. The heap's and the contention's come in Go's order. */
static void print_values(FILE *out, const struct kind *kind, const int64_t *values, size_t count)
{
    if (kind == &kind_allocs)
        fprintf(out, "%" PRId64 ": %" PRId64 " [%" PRId64 ": %" PRId64 "]", values[2], values[3],
                values[0], values[1]);
    else if (kind == &kind_block || kind == &kind_mutex)
        fprintf(out, "%" PRId64 " %" PRId64, values[1], values[0]);
    else
        fprintf(out, "%" PRId64, values[count - 1]);
}

/* The values are estimates already, so the headers say that nothing was sampled. */
static void print_header(FILE *out, const struct offer *offer, const struct wick_profile *profile)
{
    if (offer->kind == &kind_block || offer->kind == &kind_mutex) {
        fprintf(out, "--- %s:\ncycles/second=1000000000\nsampling period=1\n",
                offer->kind == &kind_block ? "contention" : "mutex");
        return;
    }
    int64_t totals[2 * SAMPLE_VALUES] = {0};
    for (size_t i = 0; i < profile->values.count; i++) {
        int64_t *const total = &totals[i % profile->types.count];
        if (__builtin_add_overflow(*total, profile->values.items[i], total))
            *total = INT64_MAX;
    }
    if (offer->kind == &kind_allocs)
        fputs("heap profile: ", out);
    else
        fprintf(out, "%s profile: total ", offer->name);
    print_values(out, offer->kind, totals, profile->types.count);
    fputs(offer->kind == &kind_allocs ? " @ heap/2\n" : "\n", out);
}

static int compare_samples(const void *left, const void *right, void *context)
{
    const size_t i = *(const size_t *)left;
    const size_t j = *(const size_t *)right;
    const struct wick_sample a = profile_sample(context, i);
    const struct wick_sample b = profile_sample(context, j);
    for (size_t k = a.n_values; k-- > 0;)
        if (a.values[k] != b.values[k])
            return a.values[k] > b.values[k] ? -1 : 1;
    return (i > j) - (i < j);
}

void offered_print_records(FILE *out, const void *subject)
{
    const struct offered *offered = subject;
    const struct wick_profile *profile = offered->profile;
    const size_t count = profile->samples.count;
    size_t *const order = calloc(count + 1, sizeof *order);
    for (size_t i = 0; order && i < count; i++)
        order[i] = i;
    if (order)
        qsort_r(order, count, sizeof *order, compare_samples, (void *)profile);

    print_header(out, offered->offer, profile);
    for (size_t i = 0; i < count; i++) {
        const struct wick_sample sample = profile_sample(profile, order ? order[i] : i);
        print_values(out, offered->offer->kind, sample.values, sample.n_values);
        fputs(" @", out);
        for (size_t j = 0; j < sample.n_locations; j++) /* As return addresses. */
            fprintf(out, " 0x%" PRIx64,
                    profile->locations.items[sample.locations[j] - 1].address + 1);
        if (sample.n_labels > 0) {
            fputs("\n# labels: ", out);
            print_labels(out, &sample, ":");
        }
        fputc('\n', out);
        print_frames(out, profile, &sample, false);
        fputc('\n', out);
    }
    free(order);
}

void offered_print_tracebacks(FILE *out, const void *subject)
{
    const struct wick_profile *profile = ((const struct offered *)subject)->profile;
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct wick_sample sample = profile_sample(profile, i);
        struct wick_label others[sample.n_labels + 1];
        size_t n_others = 0;
        int64_t tid = 0;
        const char *state = "unknown";
        for (size_t j = 0; j < sample.n_labels; j++) {
            if (strcmp(sample.labels[j].key, "tid") == 0)
                tid = sample.labels[j].number;
            else if (strcmp(sample.labels[j].key, "state") == 0)
                state = sample.labels[j].text;
            else
                others[n_others++] = sample.labels[j];
        }
        sample.labels = others;
        sample.n_labels = n_others;
        fprintf(out, "%sgoroutine %" PRId64 " [", i > 0 ? "\n" : "", tid);
        text_print(out, state);
        fputs(" labels:", out);
        print_labels(out, &sample, ": ");
        fputs("]:\n", out);
        print_frames(out, profile, &sample, true);
    }
}

/* The naming worker adds to them, and the loop reads them. */
static pthread_mutex_t symbols_lock = PTHREAD_MUTEX_INITIALIZER;

void symbols_remember(const struct wick_profile *profile)
{
    pthread_mutex_lock(&symbols_lock);
    if (symbols.name_of.count > MAX_SYMBOLS) {
        interner_free(&symbols.addresses);
        interner_free(&symbols.names);
        vec_free(&symbols.name_of);
        memset(&symbols, 0, sizeof symbols);
    }
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct wick_location location = profile_location(profile, i);
        if (location.n_lines == 0 || !vec_reserve(&symbols.name_of, 1))
            continue;
        const uint32_t name = interner_add_text(
            &symbols.names, profile->functions.items[location.lines[0].function - 1].name);
        if (name != INTERNER_NONE && interner_add(&symbols.addresses, &location.address,
                                                  sizeof location.address) == symbols.name_of.count)
            symbols.name_of.items[symbols.name_of.count++] = name;
    }
    pthread_mutex_unlock(&symbols_lock);
}

void symbols_print(FILE *out, const void *text)
{
    enum { MAX_ANSWER_BYTES = 16 << 20 };
    pthread_mutex_lock(&symbols_lock);
    fputs("num_symbols: 1\n", out);
    for (const char *word = text; *word && ftell(out) < MAX_ANSWER_BYTES;) {
        const uint64_t address = strtoull(word, NULL, 0);
        uint32_t number = interner_find(&symbols.addresses, &address, sizeof address);
        if (number == INTERNER_NONE) /* It may be a return address. */
            number = interner_find(&symbols.addresses, &(uint64_t){address - 1}, sizeof address);
        if (number != INTERNER_NONE) {
            fprintf(out, "0x%" PRIx64 " ", address);
            text_print(out, interner_text(&symbols.names, symbols.name_of.items[number]));
            fputc('\n', out);
        }
        word += strcspn(word, "+");
        word += *word == '+';
    }
    pthread_mutex_unlock(&symbols_lock);
}
