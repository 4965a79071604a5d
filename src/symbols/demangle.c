#include "symbols/demangle.h"

#include "base/clock.h"
#include "base/vec.h"
#include "symbols/borrowed_signal.h"

#include <ctype.h>
#include <setjmp.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1 /* Or libiberty declares its own. */
#include <libiberty/demangle.h>

bool is_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

static bool cut_suffix(const char *text, size_t *length, const char *suffix)
{
    const size_t size = strlen(suffix);

    if (*length <= size || memcmp(text + *length - size, suffix, size) != 0)
        return false;
    *length -= size;
    return true;
}

/* Only known suffixes go: in other languages, such as Go, dots are part of the name. */
static bool cut_clone_suffix(const char *text, size_t *length)
{
    static const char *const numbered[] = {".cold.",        ".part.",      ".isra.",   ".llvm.",
                                           ".lto_priv.",    ".constprop.", ".__uniq.", ".__part.",
                                           ".specialized.", ".localalias."};
    size_t stem = *length;

    while (stem > 0 && isdigit((unsigned char)text[stem - 1]))
        stem--;
    if (stem == *length)
        return cut_suffix(text, length, ".cold") || cut_suffix(text, length, ".localalias");
    for (size_t i = 0; i < ARRAY_COUNT(numbered); i++) {
        if (cut_suffix(text, &stem, numbered[i])) {
            *length = stem;
            return true;
        }
    }
    return false;
}

size_t symbol_stem_length(const char *symbol)
{
    size_t length = strcspn(symbol, "@") ?: strlen(symbol);

    while (cut_clone_suffix(symbol, &length))
        continue;
    return length;
}

/* A short symbol can stand for a name of astronomical length, or make libiberty search for years
 * while printing nothing. It has no way to be stopped, but these entry points keep their state on
 * the stack, so they can be jumped out of. */
struct attempt {
    sigjmp_buf abandon;
    size_t length;
    char text[DEMANGLE_MAX_NAME_BYTES];
};

enum outcome { NOT_DEMANGLED, DEMANGLED, TOO_LONG, TOO_SLOW };

static __thread struct attempt *volatile running;

static void append(const char *text, size_t length, void *opaque)
{
    struct attempt *const attempt = opaque;

    if (length >= sizeof attempt->text - attempt->length)
        siglongjmp(attempt->abandon, TOO_LONG);
    memcpy(attempt->text + attempt->length, text, length);
    attempt->length += length;
}

/* A signal handler. */
static void on_deadline(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    if (running && info->si_code == SI_TIMER)
        siglongjmp(running->abandon, TOO_SLOW);
}

/* libiberty puts (templates x references to template parameters) 16-byte entries on the stack,
 * and may count each twice. Counting their letters gives a bound. */
static bool fits_stack(const char *symbol)
{
    size_t templates = 0;
    size_t references = 0;

    for (const char *c = symbol; *c; c++) {
        templates += c[0] == 'I';
        references += (c[0] == 'R' || c[0] == 'O') && (c[1] == 'T' || c[1] == 'S');
    }
    return 2 * templates * 2 * references * 16 <= 1 << 20;
}

static enum outcome run_libiberty(struct attempt *attempt, const char *symbol)
{
    /* The C++ "recursion limit" only refuses symbols over 1 KiB, which real templates exceed. */
    const int cxx_options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;

    switch (sigsetjmp(attempt->abandon, 0)) {
    case TOO_LONG:
        return TOO_LONG;
    case TOO_SLOW:
        return TOO_SLOW;
    default:
        break;
    }
    running = attempt;
    /* Rust first: its legacy symbols are valid C++ too. */
    attempt->length = 0;
    if (rust_demangle_callback(symbol, 0, append, attempt))
        return DEMANGLED;
    attempt->length = 0;
    if (fits_stack(symbol) && cplus_demangle_v3_callback(symbol, cxx_options, append, attempt))
        return DEMANGLED;
    return NOT_DEMANGLED;
}

static enum outcome run_with_deadline(struct attempt *attempt, const char *symbol)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    const struct itimerspec deadline = {.it_value.tv_nsec = DEMANGLE_MAX_CPU_MS * NS_PER_MS};
    struct borrowed_signal saved;
    timer_t timer;

    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return NOT_DEMANGLED;
    signal_borrow(&saved, SIGVTALRM, on_deadline);
    timer_settime(timer, 0, &deadline, NULL);
    const enum outcome outcome = run_libiberty(attempt, symbol);
    running = NULL;
    timer_delete(timer);
    signal_give_back(&saved);
    return outcome;
}

char *demangle(struct demangler *demangler, const char *symbol)
{
    /* glibc calls its own functions through aliases with this prefix. */
    if (strncmp(symbol, "__GI_", 5) == 0 && symbol[5] != '\0')
        symbol += 5;
    const size_t length = symbol_stem_length(symbol);
    char *const plain = strndup(symbol, length);
    if (!plain || !is_mangled(plain) || length > DEMANGLE_MAX_SYMBOL_BYTES ||
        demangler->timeouts >= DEMANGLE_MAX_TIMEOUTS)
        return plain;

    struct attempt attempt;
    const enum outcome outcome = run_with_deadline(&attempt, plain);
    demangler->timeouts += outcome == TOO_SLOW;
    if (outcome != DEMANGLED || attempt.length == 0)
        return plain;
    free(plain);
    return strndup(attempt.text, attempt.length);
}
