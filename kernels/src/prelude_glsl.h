// The vocabulary in GLSL for Vulkan. The generator drops the views and capabilities that a program does not use.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_memory_scope_semantics : require

#define u8 uint8_t
#define u16 uint16_t
#define u32 uint
#define u64 uint64_t
#define f32 float
#define f64 double
#define U8(x) u8(x)
#define U16(x) u16(x)
#define U32(x) u32(x)
#define U64(x) u64(x)
#define F32(x) f32(x)
#define F64(x) f64(x)

// Release and acquire order only coherent accesses. Those bypass a GPU's nearest
// cache, so the generator asks for them only in programs with atomics.
#ifndef AB_COHERENT
#define AB_COHERENT
#endif

// Every view is the same buffer, and SPIR-V's decoration 20, Aliased, tells the compiler so.
#define AB_VIEW layout(std430, binding = 0) spirv_decorate(20) AB_COHERENT buffer
AB_VIEW ab_W8 { u8 at[]; } ab_w8;
AB_VIEW ab_W32 { u32 at[]; } ab_w32;
AB_VIEW ab_W64 { u64 at[]; } ab_w64;
AB_VIEW ab_R32 { f32 at[]; } ab_r32;
AB_VIEW ab_R64 { f64 at[]; } ab_r64;
#define W8(i) ab_w8.at[u32(i)]
#define W32(i) ab_w32.at[u32(i)]
#define W64(i) ab_w64.at[u32(i)]
#define R32(i) ab_r32.at[u32(i)]
#define R64(i) ab_r64.at[u32(i)]

layout(local_size_x = AB_GROUP_SIZE) in;
layout(push_constant) uniform ab_Arguments { u32 a0, a1, a2, a3; } ab_arguments;

#define AB_FN
#define AB_MEM int ab_mem
#define AB_ID gl_GlobalInvocationID.x
#define AB_COUNT (gl_NumWorkGroups.x * u32(AB_GROUP_SIZE))
#define AB_SIGNATURE void AB_ENTRY(AB_MEM, u32 a0, u32 a1, u32 a2, u32 a3)
#define AB_KERNEL \
	AB_SIGNATURE; \
	void main() { AB_ENTRY(0, ab_arguments.a0, ab_arguments.a1, ab_arguments.a2, ab_arguments.a3); } \
	AB_SIGNATURE

// The device is the widest scope that Vulkan has.
#define AB_RELAXED gl_StorageSemanticsNone, gl_SemanticsRelaxed
#define AB_ACQUIRE gl_StorageSemanticsBuffer, gl_SemanticsAcquire
#define AB_RELEASE gl_StorageSemanticsBuffer, gl_SemanticsRelease
#define AB_ACQUIRE_RELEASE gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease

#define AB_LOAD(n, i) atomicLoad(W##n(i), gl_ScopeDevice, AB_ACQUIRE)
#define AB_PEEK(n, i) atomicLoad(W##n(i), gl_ScopeDevice, AB_RELAXED)
#define AB_STORE(n, i, v) atomicStore(W##n(i), U##n(v), gl_ScopeDevice, AB_RELEASE)
#define AB_POKE(n, i, v) atomicStore(W##n(i), U##n(v), gl_ScopeDevice, AB_RELAXED)
#define AB_UPDATE(function, n, i, v) function(W##n(i), U##n(v), gl_ScopeDevice, AB_ACQUIRE_RELEASE)
#define AB_ATOMIC_add atomicAdd
#define AB_ATOMIC_and atomicAnd
#define AB_ATOMIC_or atomicOr
#define AB_ATOMIC_xor atomicXor
#define AB_FETCH(op, n, i, v) AB_UPDATE(AB_ATOMIC_##op, n, i, v)
#define AB_EXCHANGE(n, i, v) AB_UPDATE(atomicExchange, n, i, v)
#define AB_MIN(n, i, v) AB_UPDATE(atomicMin, n, i, v)
#define AB_MAX(n, i, v) AB_UPDATE(atomicMax, n, i, v)
#ifdef AB_RELAXED_CAS
#define AB_CAS_ORDER AB_RELAXED, AB_RELAXED
#else
#define AB_CAS_ORDER AB_ACQUIRE_RELEASE, AB_ACQUIRE
#endif
#define AB_CAS(n, i, expected, desired) \
	atomicCompSwap(W##n(i), U##n(expected), U##n(desired), gl_ScopeDevice, AB_CAS_ORDER)
#include "atomic_names.h"

#define ab_bits32(f) floatBitsToUint(f)
#define ab_bits64(f) doubleBitsToUint64(f)
#define ab_float32(u) uintBitsToFloat(u)
#define ab_float64(u) uint64BitsToDouble(u)

#ifdef AB_NO_CONTRACTION
#define AB_PRECISE precise
#else
#define AB_PRECISE
#endif

#define AB_CONSTANT(type, name, id, fallback) layout(constant_id = id) const type name = type(fallback);
#define AB_READ(name) name
