/* file.h: ways to get hold of the ELF file behind a module. Paths come from the profiled
 * process, so a file counts only once its identity has proved to be the module's. */
#ifndef WICK_BINARIES_FILE_H
#define WICK_BINARIES_FILE_H

#include "arena/layout.h"

#include <sys/types.h>

enum { BINARY_MAX_CODE_SEGMENTS = 4 };

struct binary_headers {
    struct image_identity identity;
    Elf64_Phdr code[BINARY_MAX_CODE_SEGMENTS];
    size_t n_code;
};

/* Returns false unless `fd` is a regular ELF file for this machine. */
bool binary_file_inspect(int fd, struct binary_headers *headers);

enum { BINARY_MAX_SEGMENTS = 64 };

/* Gives its program headers, and returns how many; or 0 for any other file. */
size_t binary_file_segments(int fd, Elf64_Phdr segments[BINARY_MAX_SEGMENTS]);

bool binary_file_matches(int fd, const struct image_identity *identity);

/* Whether the process has code mapped from this inode, which was found at `path`. */
bool binary_file_is_mapped(pid_t pid, const char *path, dev_t device, ino_t inode);

/* The N of a path such as /proc/self/fd/N or /dev/fd/N, or -1. */
int binary_path_descriptor(const char *path);

/* Each of these returns a descriptor, or -1. */

/* Refuses anything but a regular file, since merely opening a device can have an effect. */
int binary_file_open_regular(const char *path);

/* The same for a path as the process sees it. */
int binary_file_open(pid_t pid, const char *path);

/* Finds a module's file by its path, or else through the process's mappings and descriptors. */
int binary_file_find(pid_t pid, const struct module_record *module);

/* Rebuilds what was loaded of a module from the process's memory: enough for exported names and
 * function bounds. */
int binary_file_from_memory(pid_t pid, const struct module_record *module);

/* The agent's own vDSO. */
int binary_file_vdso(void);

/* Copies a file to one with no name, out of reach of whoever overwrites the original. */
int binary_file_copy(int fd, off_t size);

#endif
