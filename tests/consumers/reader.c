/* Prints the format of the profile on standard input. */
#include <stdio.h>
#include <wick/profile.h>

int main(void)
{
    static char bytes[1 << 16];
    const size_t size = fread(bytes, 1, sizeof bytes, stdin);
    struct wick_profile *profile;
    const char *format;
    if (wick_profile_read(bytes, size, NULL, &profile, &format, NULL) != WICK_OK)
        return 1;
    puts(format);
    wick_profile_free(profile);
    return 0;
}
