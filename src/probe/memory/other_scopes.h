/* other_scopes.h: hooks the allocator for libraries whose symbols are not looked up in libwick.so.
 *
 * One opened with RTLD_DEEPBIND goes straight to libc, and a namespace of dlmopen has a libc of its
 * own. Either must keep the allocator that it would have had. So each libc gets a set of hooks, and
 * its symbols are changed to lead to those. */
#ifndef WICK_PROBE_MEMORY_OTHER_SCOPES_H
#define WICK_PROBE_MEMORY_OTHER_SCOPES_H

/* Call from the constructor, if the heap may be recorded. */
void other_scopes_expect(void);

#endif
