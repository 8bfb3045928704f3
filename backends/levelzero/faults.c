//go:build linux && cgo

// Intel's driver brings shared memory back to the host from a SIGSEGV handler, which it installs
// without SA_ONSTACK. A fault in Go code would run it, and a whole copy from the GPU, on a
// goroutine's few kilobytes. So the handler is moved to the signal stack, and that is made large.
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "state.h"

enum { SIGNAL_STACK_BYTES = 8 << 20 };

static bool enlarge_signal_stack(void) {
	stack_t stack;
	if (sigaltstack(NULL, &stack) != 0)
		return false;
	if (stack.ss_size >= SIGNAL_STACK_BYTES)
		return true;
	// It stays for the thread's life, and costs only the pages that are used.
	stack = (stack_t){.ss_size = SIGNAL_STACK_BYTES};
	stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	return stack.ss_sp != MAP_FAILED && sigaltstack(&stack, NULL) == 0;
}

ab_status abze_prepare_for_faults(void) {
	struct sigaction action;
	if (!enlarge_signal_stack() || sigaction(SIGSEGV, NULL, &action) != 0)
		return ABZE_ERRNO + errno;
	action.sa_flags |= SA_ONSTACK;
	return sigaction(SIGSEGV, &action, NULL) == 0 ? 0 : ABZE_ERRNO + errno;
}
