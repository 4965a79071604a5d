/* modules.h: numbers the loaded ELF objects, and tells the agent what each number means.
 *
 * An id stands for a file's contents and path, wherever and however often it is loaded. So frames
 * and cached unwind rules stay right when a library is unloaded and another takes its address. */
#ifndef WICK_PROBE_STACK_MODULES_H
#define WICK_PROBE_STACK_MODULES_H

#include "unwind/unwind.h"

#include <link.h>

/* Takes stock of the objects that the program started with, which are never unloaded. */
void modules_start(void);

/* Describes those to a new arena. */
void modules_publish(void);

void modules_after_fork(void);

/* An agent that is root opens no private file on the word of a process that has ended. So this
 * hands it the opened libraries that it has yet to read about. Not async-signal-safe. */
void modules_before_exit(void);

/* The path that the loader has for libwick.so, made absolute. */
const char *modules_probe_path(void);

/* The object that holds the address, or NULL, if the program started with it. The others give
 * its id or its bounds instead. */
const struct link_map *modules_object_at(const void *address);
uint16_t modules_id_at(const void *address);
bool modules_bounds(const void *address, uintptr_t *start, uintptr_t *end);

/* Whether bytes of such an object are as safe to read as its unwind tables. On aarch64 that covers
 * the code that has none in every program: the vDSO and the PLT. Async-signal-safe. */
bool modules_can_read(uint64_t address, size_t size);

/* The look-ups of one stack walk. All three functions are async-signal-safe. */
struct module_search {
    struct unwind_module found;
    bool holds_off_unloading;
    bool unpublished;
};

static inline void modules_begin_search(struct module_search *search)
{
    search->holds_off_unloading = search->unpublished = false;
}

/* As `find_module` in unwind.h. */
const struct unwind_module *modules_find(struct module_search *search, uint64_t pc, bool guessed);

/* Returns false if the agent could not be told of some module, because the ring was full. */
bool modules_end_search(const struct module_search *search);

#endif
