// Stores the bits of each specialization constant in the 64-bit word that its ID numbers.
// Types that a device may lack have programs of their own.

#if defined(READBACK_SMALL)

AB_CONSTANT(u8, value_u8, 0, 7u)
AB_CONSTANT(u16, value_u16, 1, 7u)

AB_KERNEL {
	W64(0u) = U64(AB_READ(value_u8));
	W64(1u) = U64(AB_READ(value_u16));
}

#elif defined(READBACK_FLOAT64)

AB_CONSTANT(f64, value_f64, 0, 7.0)

AB_KERNEL {
	W64(0u) = ab_bits64(AB_READ(value_f64));
}

#else

AB_CONSTANT(u64, value_u64, 0, 7u)
AB_CONSTANT(f32, value_f32, 1, 7.0)
AB_CONSTANT(u32, value_first, 2, 12u)
AB_CONSTANT(u32, value_second, 3, 13u)
AB_CONSTANT(u32, value_third, 4, 14u)
AB_CONSTANT(u32, value_fourth, 5, 15u)
AB_CONSTANT(bool, value_bool, 6, false)

AB_KERNEL {
	W64(0u) = AB_READ(value_u64);
	W64(1u) = U64(ab_bits32(AB_READ(value_f32)));
	W64(2u) = U64(AB_READ(value_first));
	W64(3u) = U64(AB_READ(value_second));
	W64(4u) = U64(AB_READ(value_third));
	W64(5u) = U64(AB_READ(value_fourth));
	W64(6u) = U64(AB_READ(value_bool));
}

#endif
