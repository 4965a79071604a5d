#include "cli/help/completion.h"

#include "collect/kinds/kind.h"

static void add_word(struct offer *offer, const char *word)
{
    const size_t used = strlen(offer->words);
    offer->type = OFFER_WORDS;
    snprintf(offer->words + used, sizeof offer->words - used, "%s%s", used ? " " : "", word);
}

static struct offer offer_for(const char *usage)
{
    static const struct {
        const char *name;
        enum offer_type type;
    } places[] = {{"FILE", OFFER_FILES},      {"OUT", OFFER_FILES},    {"INPUT", OFFER_FILES},
                  {"PATH", OFFER_FILES},      {"BINARY", OFFER_FILES}, {"PROGRAM", OFFER_FILES},
                  {"COMMAND", OFFER_COMMAND}, {"DIR", OFFER_FOLDERS},  {"PID", OFFER_PIDS}};
    struct offer offer = {.repeats = strstr(usage, "...") != NULL};
    char names[128];
    snprintf(names, sizeof names, "%s", usage);
    for (char *rest = names, *name; (name = strtok_r(rest, "[]|,.", &rest));) {
        for (size_t i = 0; i < ARRAY_COUNT(places); i++)
            if (strcmp(name, places[i].name) == 0 && offer.type == OFFER_NOTHING)
                offer.type = places[i].type;
        if (*name >= 'a' && *name <= 'z')
            add_word(&offer, name);
        for (size_t i = 0; strcmp(name, "KIND") == 0 && kinds[i]; i++)
            add_word(&offer, kinds[i]->name);
        for (size_t i = 0; strcmp(name, "FORMAT") == 0 && wick_profile_writable_format(i); i++)
            add_word(&offer, wick_profile_writable_format(i));
    }
    return offer;
}

struct offer completion_of_value(const struct command_option *option)
{
    return offer_for(option->value ?: "");
}

bool completion_of_operand(const struct command *command, size_t index, struct offer *offer)
{
    char usage[256];
    snprintf(usage, sizeof usage, "%s", command->operands ?: "");
    for (char *bar = usage; (bar = strstr(bar, " | "));)
        memset(bar, '|', strlen(" | "));
    for (char *rest = usage, *word; (word = strtok_r(rest, " ", &rest));) {
        if (*word == '-') { /* A required option, and its value. */
            strtok_r(rest, " ", &rest);
        } else if (strcmp(word, "[--]") != 0) {
            *offer = offer_for(word);
            if (index-- == 0)
                return true;
            if (offer->type == OFFER_COMMAND)
                break;
        }
    }
    return false;
}
