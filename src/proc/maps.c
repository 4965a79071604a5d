#include "proc/maps.h"

#include "proc/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static bool parse(char *line, struct mapping *mapping)
{
    static const char deleted[] = " (deleted)";
    char *rest;
    mapping->start = strtoull(line, &rest, 16);
    if (*rest != '-')
        return false;
    mapping->end = strtoull(rest + 1, &rest, 16);
    if (strlen(rest) < sizeof " rwxp 0 0:0 0")
        return false;
    mapping->is_code = rest[3] == 'x';
    mapping->offset = strtoull(rest + 5, &rest, 16);
    const unsigned major_number = (unsigned)strtoul(rest, &rest, 16);
    if (*rest != ':')
        return false;
    mapping->device = makedev(major_number, (unsigned)strtoul(rest + 1, &rest, 16));
    mapping->inode = strtoull(rest, &rest, 10);

    rest += strspn(rest, " ");
    size_t length = strcspn(rest, "\n");
    if (length > strlen(deleted) &&
        strncmp(rest + length - strlen(deleted), deleted, strlen(deleted)) == 0)
        length -= strlen(deleted);
    rest[length] = '\0';
    mapping->path = rest;
    return true;
}

bool maps_visit(pid_t pid, mapping_visitor *visit, void *context)
{
    const int fd = procfs_open(pid, "maps");
    FILE *const maps = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (!maps) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    char *line = NULL;
    size_t room = 0;
    struct mapping mapping;
    while (getline(&line, &room, maps) > 0 && (!parse(line, &mapping) || visit(&mapping, context)))
        continue;
    free(line);
    fclose(maps);
    return true;
}
