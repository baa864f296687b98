//! Parse, check, transform and lower OpenMP in C and Fortran.
