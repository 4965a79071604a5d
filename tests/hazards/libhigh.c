/* The library that linked_high links. */
// Link with: -Wl,-Ttext-segment=0xffffffffff700000

int high_answer(void)
{
    return 42;
}
