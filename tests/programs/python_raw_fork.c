/* python_raw_fork.c: allocates all the time, while children that ran no fork handlers are the first
 * to call into Python. */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void *Py_DecodeLocale(const char *text, size_t *size);

int main(void)
{
    int status = 0;
    for (int i = 0; i < 200 && status == 0; i++) {
        const pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0)
            _exit(!Py_DecodeLocale("text", NULL));
        while (waitpid(child, &status, WNOHANG) == 0) {
            for (int j = 0; j < 20; j++) {
                void *volatile block = malloc(10);
                free(block);
            }
        }
    }
    return status != 0;
}
