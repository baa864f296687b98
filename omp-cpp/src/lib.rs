//! The preprocessor of ompkit's C and Fortran front ends.
