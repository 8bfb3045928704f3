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

#define ab_load32(i) atomicLoad(W32(i), gl_ScopeDevice, AB_ACQUIRE)
#define ab_peek32(i) atomicLoad(W32(i), gl_ScopeDevice, AB_RELAXED)
#define ab_store32(i, v) atomicStore(W32(i), u32(v), gl_ScopeDevice, AB_RELEASE)
#define ab_poke32(i, v) atomicStore(W32(i), u32(v), gl_ScopeDevice, AB_RELAXED)
#define AB_UPDATE32(operation, i, v) operation(W32(i), u32(v), gl_ScopeDevice, AB_ACQUIRE_RELEASE)
#define ab_add32(i, v) AB_UPDATE32(atomicAdd, i, v)
#define ab_exchange32(i, v) AB_UPDATE32(atomicExchange, i, v)
#define ab_min32(i, v) AB_UPDATE32(atomicMin, i, v)
#define ab_max32(i, v) AB_UPDATE32(atomicMax, i, v)
#define ab_and32(i, v) AB_UPDATE32(atomicAnd, i, v)
#define ab_or32(i, v) AB_UPDATE32(atomicOr, i, v)
#define ab_xor32(i, v) AB_UPDATE32(atomicXor, i, v)
#define ab_cas32(i, expected, desired) \
	atomicCompSwap(W32(i), u32(expected), u32(desired), gl_ScopeDevice, AB_ACQUIRE_RELEASE, AB_ACQUIRE)

#define ab_load64(i) atomicLoad(W64(i), gl_ScopeDevice, AB_ACQUIRE)
#define ab_peek64(i) atomicLoad(W64(i), gl_ScopeDevice, AB_RELAXED)
#define ab_store64(i, v) atomicStore(W64(i), u64(v), gl_ScopeDevice, AB_RELEASE)
#define ab_poke64(i, v) atomicStore(W64(i), u64(v), gl_ScopeDevice, AB_RELAXED)
#define AB_UPDATE64(operation, i, v) operation(W64(i), u64(v), gl_ScopeDevice, AB_ACQUIRE_RELEASE)
#define ab_add64(i, v) AB_UPDATE64(atomicAdd, i, v)
#define ab_exchange64(i, v) AB_UPDATE64(atomicExchange, i, v)
#define ab_min64(i, v) AB_UPDATE64(atomicMin, i, v)
#define ab_max64(i, v) AB_UPDATE64(atomicMax, i, v)
#define ab_and64(i, v) AB_UPDATE64(atomicAnd, i, v)
#define ab_or64(i, v) AB_UPDATE64(atomicOr, i, v)
#define ab_xor64(i, v) AB_UPDATE64(atomicXor, i, v)
#define ab_cas64(i, expected, desired) \
	atomicCompSwap(W64(i), u64(expected), u64(desired), gl_ScopeDevice, AB_ACQUIRE_RELEASE, AB_ACQUIRE)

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
