// With LIBRARY, a library that sleeps, that works by way of the C library, and that has idle threads.
// Without, a program whose child calls that from a second thread, while the rest only wait for it.
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef LIBRARY
static void *idle(void *unused) { return pause(), unused; }

void start_pool(void) {
	pthread_t thread;
	for (int i = 0; i < 8; i++)
		pthread_create(&thread, NULL, idle, NULL);
}

int doze(void) { return usleep(300000) != 0; }

static __attribute__((noinline)) int hidden(void) {
	struct timespec start, now;
	clock_gettime(CLOCK_MONOTONIC, &start);
	do
		clock_gettime(CLOCK_MONOTONIC, &now);
	while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < 300);
	return now.tv_sec < 0;
}

int spin(void) { return hidden() + 1; }

// Stopping a thread would make this fail.
int await_nothing(void) { return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 50) != 0; }
#else
void start_pool(void);
int doze(void), spin(void), await_nothing(void);

static int failed;
static void *work(void *unused) { return failed = doze() || spin() != 1 || await_nothing(), unused; }

int main(void) {
	int status;
	pthread_t thread;
	if (fork() != 0)
		return wait(&status), status != 0;
	start_pool();
	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
	return failed;
}
#endif
