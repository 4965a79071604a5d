/* words.c: counts the different words in a text. It is slow, and docs/tutorial.md finds out why.
 * With -DFIXED it is not. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef FIXED
enum { BUCKETS = 65521 };
#else
enum { BUCKETS = 4 };
#endif
enum { WORDS = 1000000, DIFFERENT_WORDS = 20000 };

struct word {
    struct word *next;
    char text[16];
};

static struct word *buckets[BUCKETS];

static struct word **bucket_of(const char *text)
{
    size_t hash = 0;
    while (*text)
        hash = hash * 31 + (unsigned char)*text++;
    return &buckets[hash % BUCKETS];
}

__attribute__((noinline)) static int is_new(const char *text)
{
    struct word **const bucket = bucket_of(text);
    for (const struct word *word = *bucket; word; word = word->next)
        if (strcmp(word->text, text) == 0)
            return 0;
    struct word *const word = malloc(sizeof *word);
    if (!word)
        exit(EXIT_FAILURE);
    snprintf(word->text, sizeof word->text, "%s", text);
    word->next = *bucket;
    *bucket = word;
    return 1;
}

int main(void)
{
    int count = 0;
    for (long i = 0; i < WORDS; i++) {
        char text[16];
        snprintf(text, sizeof text, "w%ld", i * 7919 % DIFFERENT_WORDS);
        count += is_new(text);
    }
    printf("%d different words\n", count);
    return 0;
}
