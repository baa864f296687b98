//! The vocabulary of the table of types and routines.

use crate::choice::{Device, Runtime};

/// What a set of generated files is for.
#[derive(Clone, Copy)]
pub struct Variant {
    pub runtime: Runtime,
    pub device: Device,
    /// The bytes of a pointer.
    pub word: u32,
}

/// A type `omp_NAME_t`, whose Fortran kind is `omp_NAME_kind`.
pub struct NamedType {
    pub name: &'static str,
    pub layout: Layout,
    pub constants: &'static [(&'static str, i64)],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// An enumeration as wide as `int`.
    Enumeration,
    /// An enumeration as wide as a pointer.
    Handle,
    Lock,
    NestLock,
    Depend,
}

impl Layout {
    /// The bytes of the C type. The serial runtime uses libgomp's sizes.
    pub fn c_bytes(self, variant: Variant) -> u32 {
        match (self, variant.runtime) {
            (Self::Enumeration, _) => 4,
            (Self::Handle, _) | (_, Runtime::Kmp) => variant.word,
            (Self::Lock, _) => 4,
            (Self::NestLock, _) => 8 + variant.word,
            (Self::Depend, _) => 2 * variant.word,
        }
    }

    /// The bytes of the Fortran integer. A nestable lock that does not fit in one is kept on the heap.
    pub fn fortran_bytes(self, variant: Variant) -> u32 {
        if self == Self::NestLock { self.c_bytes(variant).min(8) } else { self.c_bytes(variant) }
    }
}

#[derive(Clone, Copy)]
pub enum Type {
    Void,
    /// A default integer in Fortran, which also accepts `integer(8)`.
    Int,
    /// `integer(c_int)` in Fortran.
    CInt,
    Logical,
    Double,
    Size,
    IntPtr,
    Named(&'static NamedType),
    Pointer,
    ConstPointer,
    Text,
    /// Text that the routine writes. C passes its length next.
    Buffer,
    /// An argument that only C has.
    BufferLength,
    Trait,
    /// A scalar that the routine may write.
    Reference(&'static Type),
    /// An array that the routine reads.
    Array(&'static Type),
    /// An array that the routine fills.
    Results(&'static Type),
    /// A reference or an array that may be left out in Fortran.
    Optional(&'static Type),
}

impl Type {
    /// Whether `-fdefault-integer-8` changes what a Fortran caller passes.
    pub fn widens(self) -> bool {
        match self {
            Self::Int | Self::Logical => true,
            Self::Reference(inner) | Self::Array(inner) | Self::Results(inner) => inner.widens(),
            _ => false,
        }
    }
}

/// Who implements a routine. The serial runtime stands in for libgomp and libomp.
#[derive(Clone, Copy, PartialEq)]
pub enum Provider {
    /// libgomp and libomp.
    Stock,
    /// libomp, and `linked` in place of libgomp.
    KmpOnly,
    /// `linked`, on every runtime.
    Portable,
    /// The runtime for the host device, and `linked/device` for the emulated one.
    DeviceQuery,
    /// `linked/device`.
    Device,
}

/// How Fortran calls a routine.
#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    /// As an external procedure, through the entry point with a trailing underscore.
    External,
    /// Through `bind(c)`: where the specification says so, or where libgomp and libomp disagree on the entry point.
    C,
    /// Not at all: the result would be a pointer to a string.
    None,
}

pub struct Routine {
    pub name: &'static str,
    pub result: Type,
    pub parameters: &'static [(&'static str, Type)],
    pub provider: Provider,
    pub binding: Binding,
}

impl Routine {
    pub const fn from(self, provider: Provider) -> Self {
        Self { provider, ..self }
    }

    pub const fn bound(self, binding: Binding) -> Self {
        Self { binding, ..self }
    }

    pub fn is_in_device_part(&self, device: Device) -> bool {
        self.provider == Provider::Device || (self.provider == Provider::DeviceQuery && device == Device::Emulated)
    }

    /// The linker's name. A routine that replaces a stock one has its own, so that library order never matters.
    pub fn symbol(&self, device: Device) -> String {
        if self.is_in_device_part(device) { format!("ompk_{}", self.name) } else { self.name.to_owned() }
    }

    pub fn takes_text(&self) -> bool {
        self.parameters.iter().any(|(_, ty)| matches!(ty, Type::Text | Type::Buffer))
    }

    /// Whether Fortran needs a second entry point, `SYMBOL_i8`, for 8-byte default integers and logicals.
    pub fn widens(&self) -> bool {
        self.binding != Binding::None && self.parameters.iter().any(|(_, ty)| ty.widens())
    }
}
