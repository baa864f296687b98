//! ompkit's runtime interfaces and its C and Fortran emitters.

pub mod runtime;
