/* A library whose static function is called NAME. */
static int NAME(int x)
{
    return x + 1;
}

int ENTRY(int x)
{
    return NAME(x);
}
