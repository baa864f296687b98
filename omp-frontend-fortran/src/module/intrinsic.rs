//! The intrinsic modules, with the kinds that gfortran and flang share on 64-bit Linux.
//!
//! A constant whose value differs between them is declared without one.

use omp_ir::Name;

pub(super) fn source(name: Name) -> Option<&'static str> {
    match name.as_bytes() {
        b"iso_c_binding" => Some(include_str!("intrinsic/iso_c_binding.f90")),
        b"iso_fortran_env" => Some(include_str!("intrinsic/iso_fortran_env.f90")),
        b"ieee_exceptions" | b"ieee_arithmetic" | b"ieee_features" => Some(include_str!("intrinsic/ieee.f90")),
        _ => None,
    }
}
