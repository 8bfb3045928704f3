// Transforms a1 signals of 512 complex points a2 times, in three radix-8 stages of Stockham's algorithm. The tile starts
// with the 512 roots of unity. Each of 64 work-items keeps 8 points and 16 roots in registers throughout.
#include "real.h"
#include "tile.h"

#define BUTTERFLY(i, j)                        \
	{                                          \
		REAL r = re[i] - re[j], m = im[i] - im[j]; \
		re[i] += re[j];                        \
		im[i] += im[j];                        \
		re[j] = r;                             \
		im[j] = m;                             \
	}
#define TURN(i, c, s)                          \
	{                                          \
		REAL r = fma(-s, im[i], c * re[i]);    \
		im[i] = fma(s, re[i], c * im[i]);      \
		re[i] = r;                             \
	}
#define QUARTER_TURN(i)                        \
	{                                          \
		REAL r = im[i];                        \
		im[i] = -re[i];                        \
		re[i] = r;                             \
	}
#define SWAP(i, j)                             \
	{                                          \
		REAL r = re[i], m = im[i];             \
		re[i] = re[j];                         \
		im[i] = im[j];                         \
		re[j] = r;                             \
		im[j] = m;                             \
	}
// Leaves result k at REVERSED(k).
#define TRANSFORM8                             \
	FOR(k, 4u) BUTTERFLY(k, k + 4u)            \
	TURN(5, eighth_re, eighth_im)              \
	TURN(7, eighth_re, eighth_im)              \
	QUARTER_TURN(6) QUARTER_TURN(7)            \
	FOR(k, 4u) BUTTERFLY(k + (k & 2u), k + (k & 2u) + 2u) \
	QUARTER_TURN(3) QUARTER_TURN(7)            \
	FOR(k, 4u) BUTTERFLY(2u * k, 2u * k + 1u)
#define REVERSED(k) ((k & 1u) << 2u | (k & 2u) | k >> 2u)

// Hands on the results of a stage whose transforms had the given length before it, and turns them for the next.
#define EXCHANGE(length, roots)                \
	FOR(k, 8u) {                               \
		u32 to = LID / length * length * 8u + LID % length + k * length; \
		shared_re[to] = re[REVERSED(k)];       \
		shared_im[to] = im[REVERSED(k)];       \
	}                                          \
	ab_barrier();                              \
	FOR(k, 8u) {                               \
		re[k] = shared_re[LID + 64u * k];      \
		im[k] = shared_im[LID + 64u * k];      \
		TURN(k, root_re[roots + k], root_im[roots + k]) \
	}                                          \
	ab_barrier();

AB_BEGIN(AB_LOCAL(REAL, shared_re, 512) AB_LOCAL(REAL, shared_im, 512))
	u32 table = INPUT(1024u * (a1 + 1u));
	REAL re[8], im[8], root_re[16], root_im[16];
	REAL eighth_re = REAL_AT(table + 128u), eighth_im = REAL_AT(table + 129u);
	FOR(k, 8u) {
		root_re[k] = REAL_AT(table + 16u * (LID % 8u) * k);
		root_im[k] = REAL_AT(table + 16u * (LID % 8u) * k + 1u);
		root_re[8u + k] = REAL_AT(table + 2u * LID * k);
		root_im[8u + k] = REAL_AT(table + 2u * LID * k + 1u);
	}
	FOR(n, a1) {
		u32 from = table + 1024u * (n + 1u) + 2u * LID, result = OUTPUT(1024u * a1, U32(REAL_BITS / 8)) + 1024u * n + 2u * LID;
		FOR(k, 8u) {
			re[k] = REAL_AT(from + 128u * k);
			im[k] = REAL_AT(from + 128u * k + 1u);
		}
		FOR(pass, a2) {
			TRANSFORM8
			EXCHANGE(1u, 0u)
			TRANSFORM8
			EXCHANGE(8u, 8u)
			TRANSFORM8
			SWAP(1, 4) SWAP(3, 6)
			// Two transforms multiply a signal by 512, which this undoes without rounding.
			REAL scale = pass % 2u == 0u ? REAL_OF(0.0625) : REAL_OF(0.03125);
			FOR(k, 8u) {
				re[k] *= scale;
				im[k] *= scale;
			}
		}
		FOR(k, 8u) {
			REAL_AT(result + 128u * k) = re[k];
			REAL_AT(result + 128u * k + 1u) = im[k];
		}
	}
AB_END
