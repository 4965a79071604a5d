/* eh_frame_index.h: makes the .eh_frame_hdr that a statically linked program lacks. */
#ifndef WICK_REMOTE_EH_FRAME_INDEX_H
#define WICK_REMOTE_EH_FRAME_INDEX_H

#include <elf.h>

/* Returns a new file that holds the .eh_frame of the ELF file `fd` and then an index to it, or -1.
 * `segment` places the new file among the ELF addresses, and `header_address` is the index's. */
int remote_index_build(int fd, Elf64_Phdr *segment, uint64_t *header_address);

#endif
