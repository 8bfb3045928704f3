#ifndef AB_MEMLIMIT_H
#define AB_MEMLIMIT_H

// Under a limit, Go runs this many goroutines at once, on at most this many threads.
#define AB_LIMITED_PROCS 2
#define AB_LIMITED_THREADS 16

int ab_memory_is_limited(void);

#endif
