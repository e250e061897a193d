#include "steps.h"

int main(void)
{
    return run_steps();
}
