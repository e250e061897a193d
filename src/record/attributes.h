/* What the preloaded library asks of the compiler, beyond base/compiler.h. */
#pragma once

#define EXPORTED __attribute__((visibility("default")))
#define NOT_INLINE __attribute__((noinline))

/* Reached without a call into the loader, which is slow and may allocate. */
#define THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/* For a word that threads share with no lock, and that tells them nothing of other memory. */
#define SHARED_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define SHARED_STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)
