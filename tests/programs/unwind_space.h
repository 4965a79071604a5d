/* This process as an address space for the unwinder. */
#ifndef UNWIND_SPACE_H
#define UNWIND_SPACE_H

#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

#include "unwind/unwind.h"

enum { MAX_MODULES = 32, MAX_FRAMES = 128 };

static struct unwind_module modules[MAX_MODULES];
static size_t n_modules;

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    struct unwind_module module = {.start = UINT64_MAX, .bias = info->dlpi_addr};

    (void)size, (void)unused;
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
            module.eh_frame_hdr = module.bias + info->dlpi_phdr[i].p_vaddr;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uint64_t start = module.bias + segment->p_vaddr;

        if (segment->p_type != PT_LOAD)
            continue;
        module.start = start < module.start ? start : module.start;
        module.end = start + segment->p_memsz;
        if (module.eh_frame_hdr - start < segment->p_memsz) {
            module.tables = (const uint8_t *)start;
            module.tables_address = start;
            module.tables_size = segment->p_memsz;
        }
    }
    module.id = (uint16_t)(n_modules + 1);
    modules[n_modules++] = module;
    return n_modules == MAX_MODULES;
}

static const struct unwind_module *find_module(void *context, uint64_t pc, bool guessed)
{
    (void)context, (void)guessed;
    for (size_t i = 0; i < n_modules; i++)
        if (pc >= modules[i].start && pc < modules[i].end)
            return &modules[i];
    return NULL;
}

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    struct iovec to = {out, size}, from = {(void *)address, size};

    (void)context;
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

/* Call it first from one thread, outside any handler. */
static struct unwind_space own_space(struct unwind_cache *cache)
{
    if (n_modules == 0)
        dl_iterate_phdr(add_module, NULL);
    return (struct unwind_space){.find_module = find_module, .read = read_memory, .cache = cache};
}

#endif
