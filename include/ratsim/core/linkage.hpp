#pragma once

// A function that is slow to compile is declared in `name.hpp` and defined in `name-inl.hpp`. Header-only use
// includes that file too, and ratsim::compiled, which defines RATSIM_COMPILED, builds it once.
#ifdef RATSIM_COMPILED
#define RATSIM_INLINE
#else
#define RATSIM_INLINE inline
#endif
