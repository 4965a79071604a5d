/* scribble_mistaken.c: adds one key twice, and then keeps its custom profile changing and a CPU
 * busy until its input ends. */
#include <poll.h>
#include <wick/custom.h>

int main(void)
{
    struct wick_custom *const pool = wick_custom_get("pool", NULL);
    wick_custom_add(pool, 1, 1);
    wick_custom_add(pool, 1, 1);
    for (int64_t amount = 1; poll(&(struct pollfd){.events = POLLIN}, 1, 0) != 1; amount++) {
        wick_custom_add(pool, 2, amount);
        for (volatile int i = 0; i < 100000; i++)
            continue;
        wick_custom_remove(pool, 2);
    }
    return 0;
}
