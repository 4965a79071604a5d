/* scribble_secret.c: a library with one name to keep. */
int secret_function(int value);

int secret_function(int value)
{
    return value + 1;
}
