/* arguments.h: remembers the words that the program started with, as hashes, so that the agent can
 * keep them out of a title (collect/title.h). A fork inherits them. */
#ifndef WICK_PROBE_PROCESS_ARGUMENTS_H
#define WICK_PROBE_PROCESS_ARGUMENTS_H

/* For the constructor, before the program can write over them. */
void arguments_remember(int argc, char *const *argv);

#endif
