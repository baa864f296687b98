//! The numbers that lowered code and the devices agree on. The linked code shares this file.

/// The bits of a list item's kind, in `ompk_map`.
pub mod map {
    /// Copied to the device.
    pub const TO: i32 = 1;
    /// Copied from the device.
    pub const FROM: i32 = 1 << 1;
    /// Copied whatever the reference count is.
    pub const ALWAYS: i32 = 1 << 2;
    /// It must be present already.
    pub const PRESENT: i32 = 1 << 3;
    /// Its reference count drops to zero.
    pub const DELETE: i32 = 1 << 4;
    /// No clause lists it, so a part of it that is present stands for the whole.
    pub const IMPLICIT: i32 = 1 << 5;
    /// It keeps its distance from the other items that have this bit and the same base.
    pub const SIBLING: i32 = 1 << 6;
    /// The device uses the host's storage.
    pub const SELF: i32 = 1 << 7;
    /// Its base is the value of a pointer.
    pub const POINTEE: i32 = 1 << 8;
}

/// The bits of a directive's mode, in `ompk_open`.
pub mod mode {
    /// Its `if` clause is absent or holds.
    pub const OFFLOAD: i32 = 1;
    /// It has `device(ancestor: 1)`.
    pub const ANCESTOR: i32 = 1 << 1;
    /// Its file requires `unified_shared_memory` or `self_maps`.
    pub const SHARED_MEMORY: i32 = 1 << 2;
}

/// `omp_default_device`, which a directive without a `device` clause passes.
pub const DEFAULT_DEVICE: i32 = -5;
