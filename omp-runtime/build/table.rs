//! The types, constants and routines of the OpenMP API. Every header and Fortran entry point comes from here.
//!
//! The values of constants are those that libgomp and libomp share.

use crate::model::Provider::{Device, DeviceQuery, KmpOnly, Portable};
use crate::model::Type::*;
use crate::model::{Binding, Layout, NamedType, Provider, Routine, Type};

/// Constants of type `int`.
pub const DEVICE_NUMBERS: &[(&str, i64)] =
    &[("omp_initial_device", -1), ("omp_invalid_device", -4), ("omp_default_device", -5)];

pub const TYPES: &[&NamedType] = &[
    &SCHED,
    &PROC_BIND,
    &SYNC_HINT,
    &PAUSE,
    &LOCK,
    &NEST_LOCK,
    &DEPEND,
    &EVENT,
    &IMPEX,
    &MEMSPACE,
    &ALLOCATOR,
    &TRAIT_KEY,
    &TRAIT_VALUE,
    &INTEROP,
    &FOREIGN_RUNTIME,
    &PROPERTY,
    &RETURN_CODE,
    &TOOL_COMMAND,
    &TOOL_RESULT,
];

const fn named(name: &'static str, layout: Layout, constants: &'static [(&'static str, i64)]) -> NamedType {
    NamedType { name, layout, constants }
}

#[rustfmt::skip]
const SCHED: NamedType = named("sched", Layout::Enumeration, &[
    ("omp_sched_static", 1), ("omp_sched_dynamic", 2), ("omp_sched_guided", 3), ("omp_sched_auto", 4),
    ("omp_sched_monotonic", 0x8000_0000),
]);
#[rustfmt::skip]
const PROC_BIND: NamedType = named("proc_bind", Layout::Enumeration, &[
    ("omp_proc_bind_false", 0), ("omp_proc_bind_true", 1), ("omp_proc_bind_primary", 2), ("omp_proc_bind_master", 2),
    ("omp_proc_bind_close", 3), ("omp_proc_bind_spread", 4),
]);
#[rustfmt::skip]
const SYNC_HINT: NamedType = named("sync_hint", Layout::Enumeration, &[
    ("omp_sync_hint_none", 0), ("omp_sync_hint_uncontended", 1), ("omp_sync_hint_contended", 2),
    ("omp_sync_hint_nonspeculative", 4), ("omp_sync_hint_speculative", 8), ("omp_lock_hint_none", 0),
    ("omp_lock_hint_uncontended", 1), ("omp_lock_hint_contended", 2), ("omp_lock_hint_nonspeculative", 4),
    ("omp_lock_hint_speculative", 8),
]);
#[rustfmt::skip]
const PAUSE: NamedType = named("pause_resource", Layout::Enumeration, &[
    ("omp_pause_soft", 1), ("omp_pause_hard", 2), ("omp_pause_stop_tool", 3),
]);
const LOCK: NamedType = named("lock", Layout::Lock, &[]);
const NEST_LOCK: NamedType = named("nest_lock", Layout::NestLock, &[]);
const DEPEND: NamedType = named("depend", Layout::Depend, &[]);
const EVENT: NamedType = named("event_handle", Layout::Handle, &[]);
#[rustfmt::skip]
const IMPEX: NamedType = named("impex", Layout::Enumeration, &[
    ("omp_not_impex", 0), ("omp_import", 1), ("omp_export", 2), ("omp_impex", 3),
]);
#[rustfmt::skip]
const MEMSPACE: NamedType = named("memspace_handle", Layout::Handle, &[
    ("omp_default_mem_space", 0), ("omp_large_cap_mem_space", 1), ("omp_const_mem_space", 2),
    ("omp_high_bw_mem_space", 3), ("omp_low_lat_mem_space", 4), ("omp_null_mem_space", 99),
]);
#[rustfmt::skip]
const ALLOCATOR: NamedType = named("allocator_handle", Layout::Handle, &[
    ("omp_null_allocator", 0), ("omp_default_mem_alloc", 1), ("omp_large_cap_mem_alloc", 2),
    ("omp_const_mem_alloc", 3), ("omp_high_bw_mem_alloc", 4), ("omp_low_lat_mem_alloc", 5),
    ("omp_cgroup_mem_alloc", 6), ("omp_pteam_mem_alloc", 7), ("omp_thread_mem_alloc", 8),
]);
#[rustfmt::skip]
const TRAIT_KEY: NamedType = named("alloctrait_key", Layout::Enumeration, &[
    ("omp_atk_sync_hint", 1), ("omp_atk_alignment", 2), ("omp_atk_access", 3), ("omp_atk_pool_size", 4),
    ("omp_atk_fallback", 5), ("omp_atk_fb_data", 6), ("omp_atk_pinned", 7), ("omp_atk_partition", 8),
    ("omp_atk_pin_device", 9), ("omp_atk_preferred_device", 10), ("omp_atk_device_access", 11),
    ("omp_atk_target_access", 12), ("omp_atk_atomic_scope", 13), ("omp_atk_part_size", 14),
]);
#[rustfmt::skip]
const TRAIT_VALUE: NamedType = named("alloctrait_val", Layout::Handle, &[
    ("omp_atv_default", -1), ("omp_atv_false", 0), ("omp_atv_true", 1), ("omp_atv_contended", 3),
    ("omp_atv_uncontended", 4), ("omp_atv_serialized", 5), ("omp_atv_sequential", 5), ("omp_atv_private", 6),
    ("omp_atv_all", 7), ("omp_atv_thread", 8), ("omp_atv_pteam", 9), ("omp_atv_cgroup", 10),
    ("omp_atv_default_mem_fb", 11), ("omp_atv_null_fb", 12), ("omp_atv_abort_fb", 13), ("omp_atv_allocator_fb", 14),
    ("omp_atv_environment", 15), ("omp_atv_nearest", 16), ("omp_atv_blocked", 17), ("omp_atv_interleaved", 18),
    ("omp_atv_device", 7), ("omp_atv_single", 20), ("omp_atv_multiple", 21), ("omp_atv_memspace", 22),
]);
const INTEROP: NamedType = named("interop", Layout::Handle, &[("omp_interop_none", 0)]);
#[rustfmt::skip]
const FOREIGN_RUNTIME: NamedType = named("interop_fr", Layout::Enumeration, &[
    ("omp_ifr_cuda", 1), ("omp_ifr_cuda_driver", 2), ("omp_ifr_opencl", 3), ("omp_ifr_sycl", 4), ("omp_ifr_hip", 5),
    ("omp_ifr_level_zero", 6), ("omp_ifr_hsa", 7), ("omp_ifr_last", 7),
]);
#[rustfmt::skip]
const PROPERTY: NamedType = named("interop_property", Layout::Enumeration, &[
    ("omp_ipr_fr_id", -1), ("omp_ipr_fr_name", -2), ("omp_ipr_vendor", -3), ("omp_ipr_vendor_name", -4),
    ("omp_ipr_device_num", -5), ("omp_ipr_platform", -6), ("omp_ipr_device", -7), ("omp_ipr_device_context", -8),
    ("omp_ipr_targetsync", -9), ("omp_ipr_first", -9),
]);
#[rustfmt::skip]
const RETURN_CODE: NamedType = named("interop_rc", Layout::Enumeration, &[
    ("omp_irc_no_value", 1), ("omp_irc_success", 0), ("omp_irc_empty", -1), ("omp_irc_out_of_range", -2),
    ("omp_irc_type_int", -3), ("omp_irc_type_ptr", -4), ("omp_irc_type_str", -5), ("omp_irc_other", -6),
]);
#[rustfmt::skip]
const TOOL_COMMAND: NamedType = named("control_tool", Layout::Enumeration, &[
    ("omp_control_tool_start", 1), ("omp_control_tool_pause", 2), ("omp_control_tool_flush", 3),
    ("omp_control_tool_end", 4),
]);
#[rustfmt::skip]
const TOOL_RESULT: NamedType = named("control_tool_result", Layout::Enumeration, &[
    ("omp_control_tool_notool", -2), ("omp_control_tool_nocallback", -1), ("omp_control_tool_success", 0),
    ("omp_control_tool_ignored", 1),
]);

const fn routine(name: &'static str, result: Type, parameters: &'static [(&'static str, Type)]) -> Routine {
    Routine { name, result, parameters, provider: Provider::Stock, binding: Binding::External }
}

#[rustfmt::skip]
pub const ROUTINES: &[Routine] = &[
    // Teams of threads
    routine("omp_set_num_threads", Void, &[("num_threads", Int)]),
    routine("omp_get_num_threads", Int, &[]),
    routine("omp_get_max_threads", Int, &[]),
    routine("omp_get_thread_num", Int, &[]),
    routine("omp_in_parallel", Logical, &[]),
    routine("omp_set_dynamic", Void, &[("dynamic_threads", Logical)]),
    routine("omp_get_dynamic", Logical, &[]),
    routine("omp_get_cancellation", Logical, &[]),
    routine("omp_set_nested", Void, &[("nested", Logical)]),
    routine("omp_get_nested", Logical, &[]),
    routine("omp_set_schedule", Void, &[("kind", Named(&SCHED)), ("chunk_size", Int)]),
    routine("omp_get_schedule", Void, &[("kind", Reference(&Named(&SCHED))), ("chunk_size", Reference(&Int))]),
    routine("omp_get_thread_limit", Int, &[]),
    routine("omp_get_supported_active_levels", Int, &[]),
    routine("omp_set_max_active_levels", Void, &[("max_levels", Int)]),
    routine("omp_get_max_active_levels", Int, &[]),
    routine("omp_get_level", Int, &[]),
    routine("omp_get_ancestor_thread_num", Int, &[("level", Int)]),
    routine("omp_get_team_size", Int, &[("level", Int)]),
    routine("omp_get_active_level", Int, &[]),
    // Affinity
    routine("omp_get_proc_bind", Named(&PROC_BIND), &[]),
    routine("omp_get_num_places", Int, &[]),
    routine("omp_get_place_num_procs", Int, &[("place_num", Int)]).bound(Binding::C),
    routine("omp_get_place_proc_ids", Void, &[("place_num", Int), ("ids", Results(&Int))]).bound(Binding::C),
    routine("omp_get_place_num", Int, &[]),
    routine("omp_get_partition_num_places", Int, &[]),
    routine("omp_get_partition_place_nums", Void, &[("place_nums", Results(&Int))]),
    routine("omp_set_affinity_format", Void, &[("format", Text)]),
    routine("omp_get_affinity_format", Size, &[("buffer", Buffer), ("size", BufferLength)]),
    routine("omp_display_affinity", Void, &[("format", Text)]),
    routine("omp_capture_affinity", Size, &[("buffer", Buffer), ("size", BufferLength), ("format", Text)]),
    // Leagues of teams
    routine("omp_get_num_teams", Int, &[]),
    routine("omp_get_team_num", Int, &[]),
    routine("omp_set_num_teams", Void, &[("num_teams", Int)]),
    routine("omp_get_max_teams", Int, &[]),
    routine("omp_set_teams_thread_limit", Void, &[("thread_limit", Int)]),
    routine("omp_get_teams_thread_limit", Int, &[]),
    // Tasks
    routine("omp_get_max_task_priority", Int, &[]),
    routine("omp_in_final", Logical, &[]),
    routine("omp_in_explicit_task", Logical, &[]).from(KmpOnly),
    routine("omp_is_free_agent", Logical, &[]).from(Portable),
    routine("omp_ancestor_is_free_agent", Logical, &[("level", Int)]).from(Portable),
    routine("omp_fulfill_event", Void, &[("event", Named(&EVENT))]).bound(Binding::C),
    // Locks
    routine("omp_init_lock", Void, &[("svar", Reference(&Named(&LOCK)))]),
    routine("omp_init_lock_with_hint", Void, &[
        ("svar", Reference(&Named(&LOCK))), ("hint", Named(&SYNC_HINT)),
    ]).from(KmpOnly),
    routine("omp_destroy_lock", Void, &[("svar", Reference(&Named(&LOCK)))]),
    routine("omp_set_lock", Void, &[("svar", Reference(&Named(&LOCK)))]),
    routine("omp_unset_lock", Void, &[("svar", Reference(&Named(&LOCK)))]),
    routine("omp_test_lock", Logical, &[("svar", Reference(&Named(&LOCK)))]),
    routine("omp_init_nest_lock", Void, &[("nvar", Reference(&Named(&NEST_LOCK)))]),
    routine("omp_init_nest_lock_with_hint", Void, &[
        ("nvar", Reference(&Named(&NEST_LOCK))), ("hint", Named(&SYNC_HINT)),
    ]).from(KmpOnly),
    routine("omp_destroy_nest_lock", Void, &[("nvar", Reference(&Named(&NEST_LOCK)))]),
    routine("omp_set_nest_lock", Void, &[("nvar", Reference(&Named(&NEST_LOCK)))]),
    routine("omp_unset_nest_lock", Void, &[("nvar", Reference(&Named(&NEST_LOCK)))]),
    routine("omp_test_nest_lock", Int, &[("nvar", Reference(&Named(&NEST_LOCK)))]),
    // Timing, resources and tools
    routine("omp_get_wtime", Double, &[]),
    routine("omp_get_wtick", Double, &[]),
    routine("omp_get_num_procs", Int, &[]),
    routine("omp_pause_resource", Int, &[
        ("kind", Named(&PAUSE)), ("device_num", Int),
    ]).from(DeviceQuery).bound(Binding::C),
    routine("omp_pause_resource_all", Int, &[("kind", Named(&PAUSE))]).bound(Binding::C),
    routine("omp_control_tool", Int, &[
        ("command", Named(&TOOL_COMMAND)), ("modifier", Int), ("arg", Optional(&Pointer)),
    ]).from(KmpOnly).bound(Binding::C),
    routine("omp_display_env", Void, &[("verbose", Logical)]),
    // Memory management
    routine("omp_init_allocator", Named(&ALLOCATOR), &[
        ("memspace", Named(&MEMSPACE)), ("ntraits", Int), ("traits", Array(&Trait)),
    ]),
    routine("omp_destroy_allocator", Void, &[("allocator", Named(&ALLOCATOR))]).bound(Binding::C),
    routine("omp_set_default_allocator", Void, &[("allocator", Named(&ALLOCATOR))]).bound(Binding::C),
    routine("omp_get_default_allocator", Named(&ALLOCATOR), &[]).bound(Binding::C),
    routine("omp_alloc", Pointer, &[("size", Size), ("allocator", Named(&ALLOCATOR))]).bound(Binding::C),
    routine("omp_aligned_alloc", Pointer, &[
        ("alignment", Size), ("size", Size), ("allocator", Named(&ALLOCATOR)),
    ]).bound(Binding::C),
    routine("omp_calloc", Pointer, &[
        ("nmemb", Size), ("size", Size), ("allocator", Named(&ALLOCATOR)),
    ]).bound(Binding::C),
    routine("omp_aligned_calloc", Pointer, &[
        ("alignment", Size), ("nmemb", Size), ("size", Size), ("allocator", Named(&ALLOCATOR)),
    ]).bound(Binding::C),
    routine("omp_realloc", Pointer, &[
        ("ptr", Pointer), ("size", Size), ("allocator", Named(&ALLOCATOR)), ("free_allocator", Named(&ALLOCATOR)),
    ]).bound(Binding::C),
    routine("omp_free", Void, &[("ptr", Pointer), ("allocator", Named(&ALLOCATOR))]).bound(Binding::C),
    routine("omp_get_devices_memspace", Named(&MEMSPACE), &[
        ("ndevs", CInt), ("devs", Array(&CInt)), ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_device_memspace", Named(&MEMSPACE), &[
        ("dev", CInt), ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_devices_and_host_memspace", Named(&MEMSPACE), &[
        ("ndevs", CInt), ("devs", Array(&CInt)), ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_device_and_host_memspace", Named(&MEMSPACE), &[
        ("dev", CInt), ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_devices_all_memspace", Named(&MEMSPACE), &[
        ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_devices_allocator", Named(&ALLOCATOR), &[
        ("ndevs", CInt), ("devs", Array(&CInt)), ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_device_allocator", Named(&ALLOCATOR), &[
        ("dev", CInt), ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_devices_and_host_allocator", Named(&ALLOCATOR), &[
        ("ndevs", CInt), ("devs", Array(&CInt)), ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_device_and_host_allocator", Named(&ALLOCATOR), &[
        ("dev", CInt), ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_devices_all_allocator", Named(&ALLOCATOR), &[
        ("memspace", Named(&MEMSPACE)),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_memspace_num_resources", Int, &[("memspace", Named(&MEMSPACE))]).from(Portable).bound(Binding::C),
    routine("omp_get_memspace_pagesize", Size, &[("memspace", Named(&MEMSPACE))]).from(Portable).bound(Binding::C),
    routine("omp_get_submemspace", Named(&MEMSPACE), &[
        ("memspace", Named(&MEMSPACE)), ("num_resources", CInt), ("resources", Array(&CInt)),
    ]).from(Portable).bound(Binding::C),
    // Devices
    routine("omp_set_default_device", Void, &[("device_num", Int)]).from(DeviceQuery),
    routine("omp_get_default_device", Int, &[]).from(DeviceQuery),
    routine("omp_get_num_devices", Int, &[]).from(DeviceQuery),
    routine("omp_get_device_num", Int, &[]).from(DeviceQuery),
    routine("omp_is_initial_device", Logical, &[]).from(DeviceQuery),
    routine("omp_get_initial_device", Int, &[]).from(DeviceQuery),
    routine("omp_get_max_progress_width", Int, &[("device_num", Int)]).from(Portable),
    routine("omp_get_device_from_uid", Int, &[("uid", Text)]).from(Device).bound(Binding::None),
    routine("omp_get_uid_from_device", Text, &[("device_num", Int)]).from(Device).bound(Binding::None),
    routine("omp_get_device_num_teams", Int, &[("device_num", Int)]).from(Device),
    routine("omp_set_device_num_teams", Void, &[("num_teams", Int), ("device_num", Int)]).from(Device),
    routine("omp_get_device_teams_thread_limit", Int, &[("device_num", Int)]).from(Device),
    routine("omp_set_device_teams_thread_limit", Void, &[("thread_limit", Int), ("device_num", Int)]).from(Device),
    // Device memory
    routine("omp_target_alloc", Pointer, &[("size", Size), ("device_num", CInt)]).from(Device).bound(Binding::C),
    routine("omp_target_free", Void, &[("device_ptr", Pointer), ("device_num", CInt)]).from(Device).bound(Binding::C),
    routine("omp_target_is_present", CInt, &[
        ("ptr", ConstPointer), ("device_num", CInt),
    ]).from(Device).bound(Binding::C),
    routine("omp_target_is_accessible", CInt, &[
        ("ptr", ConstPointer), ("size", Size), ("device_num", CInt),
    ]).from(Device).bound(Binding::C),
    routine("omp_target_memcpy", CInt, &[
        ("dst", Pointer), ("src", ConstPointer), ("length", Size), ("dst_offset", Size), ("src_offset", Size),
        ("dst_device_num", CInt), ("src_device_num", CInt),
    ]).from(Device).bound(Binding::C),
    routine("omp_target_memcpy_async", CInt, &[
        ("dst", Pointer), ("src", ConstPointer), ("length", Size), ("dst_offset", Size), ("src_offset", Size),
        ("dst_device_num", CInt), ("src_device_num", CInt), ("depobj_count", CInt),
        ("depobj_list", Optional(&Results(&Named(&DEPEND)))),
    ]).from(Device).bound(Binding::C),
    routine("omp_target_memcpy_rect", CInt, &[
        ("dst", Pointer), ("src", ConstPointer), ("element_size", Size), ("num_dims", CInt), ("volume", Array(&Size)),
        ("dst_offsets", Array(&Size)), ("src_offsets", Array(&Size)), ("dst_dimensions", Array(&Size)),
        ("src_dimensions", Array(&Size)), ("dst_device_num", CInt), ("src_device_num", CInt),
    ]).from(Device).bound(Binding::C),
    routine("omp_target_memcpy_rect_async", CInt, &[
        ("dst", Pointer), ("src", ConstPointer), ("element_size", Size), ("num_dims", CInt), ("volume", Array(&Size)),
        ("dst_offsets", Array(&Size)), ("src_offsets", Array(&Size)), ("dst_dimensions", Array(&Size)),
        ("src_dimensions", Array(&Size)), ("dst_device_num", CInt), ("src_device_num", CInt), ("depobj_count", CInt),
        ("depobj_list", Optional(&Results(&Named(&DEPEND)))),
    ]).from(Device).bound(Binding::C),
    routine("omp_target_memset", Pointer, &[
        ("ptr", Pointer), ("val", CInt), ("count", Size), ("device_num", CInt),
    ]).from(Device).bound(Binding::C),
    routine("omp_target_memset_async", Pointer, &[
        ("ptr", Pointer), ("val", CInt), ("count", Size), ("device_num", CInt), ("depobj_count", CInt),
        ("depobj_list", Optional(&Results(&Named(&DEPEND)))),
    ]).from(Device).bound(Binding::C),
    routine("omp_target_associate_ptr", CInt, &[
        ("host_ptr", ConstPointer), ("device_ptr", ConstPointer), ("size", Size), ("device_offset", Size),
        ("device_num", CInt),
    ]).from(Device).bound(Binding::C),
    routine("omp_target_disassociate_ptr", CInt, &[
        ("ptr", ConstPointer), ("device_num", CInt),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_mapped_ptr", Pointer, &[
        ("ptr", ConstPointer), ("device_num", CInt),
    ]).from(Device).bound(Binding::C),
    // Interoperability
    routine("omp_get_num_interop_properties", Int, &[("interop", Named(&INTEROP))]).from(Device).bound(Binding::C),
    routine("omp_get_interop_int", IntPtr, &[
        ("interop", Named(&INTEROP)), ("property_id", Named(&PROPERTY)), ("ret_code", Optional(&Reference(&CInt))),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_interop_ptr", Pointer, &[
        ("interop", Named(&INTEROP)), ("property_id", Named(&PROPERTY)), ("ret_code", Optional(&Reference(&CInt))),
    ]).from(Device).bound(Binding::C),
    routine("omp_get_interop_str", Text, &[
        ("interop", Named(&INTEROP)), ("property_id", Named(&PROPERTY)), ("ret_code", Optional(&Reference(&CInt))),
    ]).from(Device).bound(Binding::None),
    routine("omp_get_interop_name", Text, &[
        ("interop", Named(&INTEROP)), ("property_id", Named(&PROPERTY)),
    ]).from(Device).bound(Binding::None),
    routine("omp_get_interop_type_desc", Text, &[
        ("interop", Named(&INTEROP)), ("property_id", Named(&PROPERTY)),
    ]).from(Device).bound(Binding::None),
    routine("omp_get_interop_rc_desc", Text, &[
        ("interop", Named(&INTEROP)), ("ret_code", Named(&RETURN_CODE)),
    ]).from(Device).bound(Binding::None),
];
