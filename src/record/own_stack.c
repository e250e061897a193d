#include "record/own_stack.h"

#include "record/recorder.h"
#include "record/thread.h"

THREAD_LOCAL struct span own_stack_found;

void own_stack_find(void)
{
    if (here.busy)
        return;
    struct guard guard = guard_begin();
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 1; /* so that a failure is not tried again */
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    own_stack_found = (struct span){(uintptr_t)start, (uintptr_t)start + size};
    guard_end(guard);
}
