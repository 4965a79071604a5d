wick_module(arena SOURCES executable.c image.c message_receive.c message_send.c ring_read.c
                          ring_write.c settings.c)
