//go:build linux && cgo

// The supervisor starts the user's program, times it, and ends all its descendants. It is this binary
// started again, and runs before Go's runtime does: the kernel counts the memory of the process that
// starts a program towards that program's peak, and a Go process would add some 10 MiB.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "supervisor.h"

static int64_t now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

static pid_t parent_of(const char *pid) {
	char text[512];
	snprintf(text, sizeof text, "/proc/%.20s/stat", pid);
	int fd = open(text, O_RDONLY);
	if (fd < 0)
		return 0;
	ssize_t length = read(fd, text, sizeof text - 1);
	close(fd);
	text[length > 0 ? length : 0] = 0;
	// The program's name comes first and may hold anything. It is followed by ") S PARENT".
	const char *end = strrchr(text, ')');
	return end && strlen(end) > 4 ? atoi(end + 4) : 0;
}

// The supervisor adopts every orphan among its descendants, so killing its
// children until none is left also ends those that left the process group.
static void end_descendants(void) {
	for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
		if (ended > 0)
			continue;
		DIR *processes = opendir("/proc");
		int killed = 0;
		for (struct dirent *p; processes && (p = readdir(processes));)
			if (atoi(p->d_name) > 0 && parent_of(p->d_name) == getpid())
				killed += kill(atoi(p->d_name), SIGKILL) == 0;
		if (processes)
			closedir(processes);
		if (killed == 0)
			return; // What remains belongs to another user, as after sudo.
		wait(NULL);
	}
}

static void become_program(char **argv, char **env, const sigset_t *mask, int errors) {
	// The program's variables came with a prefix, so that none of them could act on the supervisor.
	for (char **entry = env; *entry; entry++)
		*entry += **entry == AB_ENV_PREFIX;
	environ = env;
	// A program that signals its own group must not hit the supervisor.
	setpgid(0, 0);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(argv[0], argv);
	int error = errno;
	_exit(write(errors, &error, sizeof error) < 0 ? 126 : 127);
}

// Returns when the program has ended. It kills the program once accelbench has closed the socket, or has died.
static int await_program(pid_t program, int child_events) {
	struct pollfd watched[] = {{.fd = AB_SUPERVISOR_SOCKET, .events = POLLIN}, {.fd = child_events, .events = POLLIN}};
	int status = 0;
	for (;;) {
		for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
			if (ended == program)
				return status;
		poll(watched, 2, -1);
		struct signalfd_siginfo event;
		if (watched[1].revents && read(child_events, &event, sizeof event) < 0)
			continue;
		if (watched[0].revents) {
			kill(program, SIGKILL);
			watched[0].fd = -1;
		}
	}
}

static ab_program_report supervise(char **argv, char **env) {
	ab_program_report report = {0};
	// With every signal blocked, a scheduler that signals the whole job cannot end the supervisor before its work is done.
	sigset_t all, children, before;
	sigfillset(&all);
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &all, &before);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	fcntl(AB_SUPERVISOR_SOCKET, F_SETFD, FD_CLOEXEC);

	int errors[2], child_events = signalfd(-1, &children, SFD_CLOEXEC);
	int64_t start = now();
	pid_t program = child_events < 0 || pipe2(errors, O_CLOEXEC) != 0 ? -1 : fork();
	if (program < 0)
		return (ab_program_report){.start_error = errno};
	if (program == 0)
		become_program(argv, env, &before, errors[1]);
	close(errors[1]);
	report.status = await_program(program, child_events);
	report.wall_ns = now() - start;
	if (read(errors[0], &report.start_error, sizeof report.start_error) <= 0)
		report.start_error = 0;

	end_descendants();
	struct rusage used;
	getrusage(RUSAGE_CHILDREN, &used);
	report.cpu_ns = ((int64_t)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000;
	report.peak_bytes = (int64_t)used.ru_maxrss * 1024;
	return report;
}

// The priority puts this before the constructors of other packages.
__attribute__((constructor(101))) static void supervise_if_asked(int argc, char **argv, char **env) {
	if (argc < 2 || strcmp(argv[0], AB_SUPERVISOR_NAME) != 0)
		return;
	ab_program_report report = supervise(argv + 1, env);
	_exit(write(AB_SUPERVISOR_SOCKET, &report, sizeof report) != sizeof report);
}
