// The calls that the study "harness" compares, as Google Benchmark times them. Each has the name of its accelbench row.
#include <benchmark/benchmark.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <thread>

extern "C" {
#include "ops.h"
}

// What posix_memalign costs depends on the holes in the heap. A worker's own objects
// are on Go's heap and leave none, so this program's stay off malloc's too.
void *operator new(size_t size) {
	alignas(16) static char arena[64 << 20];
	static std::atomic<size_t> used;
	size = (size + 16) & ~size_t{15};
	size_t start = used.fetch_add(size);
	if (start + size > sizeof arena)
		abort();
	return arena + start;
}
void operator delete(void *) noexcept {}
void operator delete(void *, size_t) noexcept {}

// changed is the one byte in which the handles differ, or -1.
static void compare(benchmark::State &state, ab_compare rule, int changed) {
	alignas(64) ab_handle a = {};
	for (int i = 0; i < AB_HANDLE_BYTES; i++)
		a.bytes[i] = i + 1;
	alignas(64) ab_handle b = a;
	if (changed >= 0)
		b.bytes[changed]++;
	benchmark::DoNotOptimize(rule);
	for (auto _ : state)
		benchmark::DoNotOptimize(rule(&a, &b));
}

// What an aligned allocation costs depends on the offset at which the heap ends. accelbench runs a
// quarter of each batch at each offset, by taking 1,040 bytes of the heap in between, and so does this.
static void allocate(benchmark::State &state, size_t align, size_t size) {
	const benchmark::IterationCount quarter = (state.max_iterations + 3) / 4;
	while (state.KeepRunningBatch(quarter)) {
		benchmark::DoNotOptimize(malloc(1040 - sizeof(size_t)));
		for (auto left = quarter; left > 0; left--) {
			void *pointer;
			if (posix_memalign(&pointer, align, size) != 0)
				abort();
			benchmark::DoNotOptimize(pointer);
			free(pointer);
		}
	}
}

template <typename Word> static void fetch_add(benchmark::State &state) {
	void *page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		abort();
	auto *word = new (page) std::atomic<Word>(1);
	for (auto _ : state)
		benchmark::DoNotOptimize(word->fetch_add(1));
	munmap(page, 4096);
}

int main(int argc, char **argv) {
	using benchmark::RegisterBenchmark;
	RegisterBenchmark("IPC/compare/backend=host/rule=whole/handles=equal", compare, ab_compare_whole, -1);
	RegisterBenchmark("IPC/compare/backend=host/rule=whole/handles=early", compare, ab_compare_whole, 0);
	RegisterBenchmark("IPC/compare/backend=host/rule=rocm/handles=equal", compare, ab_compare_rocm, -1);
	RegisterBenchmark("IPC/compare/backend=host/rule=rocm/handles=early", compare, ab_compare_rocm, 0);
	RegisterBenchmark("Alloc/aligned/backend=host/memory=posix_memalign/touch=no/align=8B/size=4KiB", allocate, 8, 4096);
	RegisterBenchmark("Alloc/aligned/backend=host/memory=posix_memalign/touch=no/align=64B/size=64B", allocate, 64, 64);
	RegisterBenchmark("Alloc/aligned/backend=host/memory=posix_memalign/touch=no/align=64B/size=4KiB", allocate, 64, 4096);
	RegisterBenchmark("Atomic/op/backend=host/memory=shm/op=add32", fetch_add<uint32_t>);
	RegisterBenchmark("Atomic/op/backend=host/memory=shm/op=add64", fetch_add<uint64_t>);
	benchmark::Initialize(&argc, argv);
	// glibc's allocator takes no lock until a process has had a second thread, as every worker and MPI rank has.
	std::thread([] {}).join();
	benchmark::RunSpecifiedBenchmarks();
}
