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

struct child {
	pid_t pid, session;
	char name[16];
};

// Finds the next child in /proc. The supervisor adopts every orphan among its descendants, so those are children too.
static int next_child(DIR *processes, struct child *child) {
	for (struct dirent *p; processes && (p = readdir(processes));) {
		char text[512];
		snprintf(text, sizeof text, "/proc/%.20s/stat", p->d_name);
		int fd = (child->pid = atoi(p->d_name)) > 0 ? open(text, O_RDONLY) : -1;
		if (fd < 0)
			continue;
		ssize_t length = read(fd, text, sizeof text - 1);
		close(fd);
		text[length > 0 ? length : 0] = 0;
		// The name is in parentheses, and may hold anything.
		const char *start = strchr(text, '('), *end = strrchr(text, ')');
		pid_t parent;
		if (start && end && sscanf(end, ") %*c %d %*d %d", &parent, &child->session) == 2 && parent == getpid()) {
			snprintf(child->name, sizeof child->name, "%.*s", (int)(end - start - 1), start + 1);
			return 1;
		}
	}
	if (processes)
		closedir(processes);
	return 0;
}

// Waits for the work that the program left in the background, and moves end to when the last of it finished.
// A process that leaves the session has declared itself a daemon, and is not waited for.
static void await_background(int child_events, int64_t *end, ab_program_report *report) {
	struct pollfd watched[] = {{.fd = AB_SUPERVISOR_SOCKET, .events = POLLIN}, {.fd = child_events, .events = POLLIN}};
	for (int64_t limit = *end + AB_LINGER_SECONDS * INT64_C(1000000000);;) {
		pid_t ended;
		while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
			*end = now();
		report->unfinished[0] = report->daemon[0] = 0;
		struct child child;
		for (DIR *processes = ended == 0 ? opendir("/proc") : NULL; next_child(processes, &child);)
			memcpy(child.session == getpid() ? report->unfinished : report->daemon, child.name, sizeof child.name);
		if (!report->unfinished[0] || now() > limit || watched[0].revents)
			return;
		// No signal tells of a process that leaves the session.
		poll(watched, 2, 50);
		struct signalfd_siginfo event;
		if (watched[1].revents && read(child_events, &event, sizeof event) < 0)
			continue;
	}
}

// Killing the children until none is left also ends the descendants that left the process group.
static void end_descendants(void) {
	for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
		if (ended > 0)
			continue;
		int killed = 0;
		struct child child;
		for (DIR *processes = opendir("/proc"); next_child(processes, &child);)
			killed += kill(child.pid, SIGKILL) == 0;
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
	int64_t end = now();
	if (report.status == 0)
		await_background(child_events, &end, &report);
	report.wall_ns = end - start;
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
