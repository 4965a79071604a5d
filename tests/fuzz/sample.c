/* sample.c: a small library whose tables are the seeds for the unwinder and the ELF reader. */
int sample_outside(char *bytes);
int sample_leaf(int number);
int sample_caller(int number);
int sample_variable_frame(int size);
extern int sample_alias(int number) __attribute__((weak, alias("sample_leaf")));

int sample_total;

static inline int inlined(int number)
{
    return number * sample_total;
}

int sample_leaf(int number)
{
    return inlined(number) + 1;
}

int sample_caller(int number)
{
    char bytes[200];
    for (int i = 0; i < number; i++)
        sample_total += sample_outside(bytes) + sample_leaf(i);
    return sample_total;
}

int sample_variable_frame(int size)
{
    char bytes[size];
    return sample_outside(bytes) + sample_caller(size);
}

int mangled(int number) __asm__("_ZN6sample3BoxIiE4openERKSt6vectorIiSaIiEE.cold");
int mangled(int number)
{
    return sample_caller(number);
}

static __attribute__((used)) int (*resolve(void))(int)
{
    return sample_leaf;
}

int sample_chosen(int number) __attribute__((ifunc("resolve"), visibility("hidden")));
int sample_chooser(void);

int sample_chooser(void)
{
    /* Its frame is given by an expression: breg7 16, pick 0, deref, drop. */
    __asm__ volatile(".cfi_escape 0x0f, 6, 0x77, 16, 0x15, 0, 0x06, 0x13");
    return sample_chosen(1) + 1;
}
