// Vendors' functions and constants are declared in lists, which these macros expand into tables
// of function pointers and wrappers that Go can call. Tests expand the same lists into
// assertions against the vendors' headers.
#ifndef AB_DECLARE_H
#define AB_DECLARE_H

#include <stddef.h>
#include <stdint.h>

// A type of ours that stands for one of the vendor's. A header check defines this first.
#ifndef AB_TYPE
#define AB_TYPE(name, ours, cuda, hip) typedef ours name;
#endif

// Every vendor's result is an enumeration without negative values.
typedef unsigned ab_result;

#define AB_UNPACK(...) __VA_ARGS__

// For a list of X(symbol, parameters, arguments), which belongs to one vendor.
#define AB_OWN_FIELD(symbol, parameters, arguments) ab_result(*symbol) parameters;
#define AB_OWN_SYMBOL(symbol, parameters, arguments) #symbol " "
#define AB_OWN_WRAPPER(symbol, parameters, arguments) \
	static inline ab_result ab_##symbol(const AB_OWN_TABLE *table, AB_UNPACK parameters) { return table->symbol arguments; }
#define AB_OWN_CONSTANT(name, value) ab_##name = value,
#define AB_OWN_NAME_AND_VALUE(name, value) #name " " #value " "

// For a list of X(name, CUDA's symbol, HIP's symbol, parameters, arguments).
#define AB_FIELD(name, cuda, hip, parameters, arguments) ab_result(*name) parameters;
#define AB_CUDA_SYMBOL(name, cuda, hip, parameters, arguments) #cuda " "
#define AB_HIP_SYMBOL(name, cuda, hip, parameters, arguments) #hip " "
#define AB_CONSTANT(name, value, cuda, hip) name = value,

#endif
