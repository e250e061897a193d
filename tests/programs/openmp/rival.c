/* Another OMPT tool, which says that it has been started. */
#include <stdio.h>

static int initialize(void)
{
    puts("rival started");
    return 1;
}

static void finalize(void)
{
}

void *ompt_start_tool(void);

void *ompt_start_tool(void)
{
    static struct {
        int (*initialize)(void);
        void (*finalize)(void);
        void *data;
    } tool = {initialize, finalize, NULL};
    return &tool;
}
