#include "agent/requests.h"
#include <unistd.h>
void requests_answer(int connection, const struct wick_error *failure)
{
    (void)failure;
    close(connection);
}
