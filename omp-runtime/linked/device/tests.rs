//! The emulated device, driven as lowered code drives it.

use super::api::*;
use super::kernel::ompk_translate;
use super::list::*;
use super::mapping::*;
use super::variables::ompk_declared;
use crate::abi::map::*;
use crate::abi::mode::OFFLOAD;

/// Each item is an address, a size, a kind and a base.
fn list(items: &[(usize, usize, i32, usize)]) -> Box<List> {
    let mut list = ompk_open(0, OFFLOAD, c"test:1".into());
    items.iter().for_each(|&(at, bytes, kind, base)| ompk_map(&mut list, at, bytes as i64, kind, c"x".into(), base));
    list
}

fn on_device<T: Copy>(host: usize) -> Option<T> {
    unsafe { (ompk_omp_get_mapped_ptr(host, 0) as *const T).as_ref().copied() }
}

#[test]
fn fresh_memory_is_not_a_number() {
    let address = ompk_omp_target_alloc(16, 0);
    unsafe {
        assert!((*(address as *const f64)).is_nan() && (*(address as *const f32)).is_nan());
        ompk_omp_target_free(address, 0);
    }
}

#[test]
fn siblings_keep_their_distance_and_are_counted_once() {
    let mut record = [1_u64, 2, 3, 4];
    let at = record.as_mut_ptr() as usize;
    let mut members = list(&[(at + 24, 8, TO | FROM | SIBLING, at), (at + 8, 8, TO | SIBLING, at)]);
    ompk_argument(&mut members, at, 0, c"record".into(), c"test:2".into());
    unsafe {
        ompk_enter(&mut members);
        let copy = &mut *(ompk_translate(&members, 0) as *mut [u64; 4]);
        (copy[3], copy[1]) = (copy[1] + copy[3], 0);
        ompk_exit(&mut members);
    }
    assert_eq!((record, on_device::<u64>(at + 8)), ([1, 2, 3, 6], None));
}

#[test]
fn transfers_go_around_an_attached_pointer() {
    let data = [7_u32; 4];
    let mut holder = [1, data.as_ptr() as usize, 3];
    let (at, value) = (holder.as_mut_ptr() as usize, holder[1]);
    let mut both = list(&[(at, size_of_val(&holder), TO | FROM, at)]);
    ompk_attach(&mut both, at + 8, 8, value, 0);
    ompk_map(&mut both, value + 4, 8, TO, c"data".into(), value);
    unsafe {
        ompk_enter(&mut both);
        ompk_update(&mut list(&[(at, 24, TO, at)]));
        assert_eq!(on_device(at + 8), Some(ompk_omp_get_mapped_ptr(value + 4, 0) - 4));
        ompk_exit(&mut both);
    }
    assert_eq!(holder, [1, value, 3]);
}

#[test]
fn threads_share_one_count() {
    let mut value = 5_u64;
    let at = &raw mut value as usize;
    let mut outer = list(&[(at, 8, TO, at)]);
    unsafe { ompk_enter(&mut outer) };
    let churn = || {
        for _ in 0..500 {
            let mut inner = list(&[(at, 8, TO | FROM, at)]);
            unsafe { (ompk_enter(&mut inner), ompk_exit(&mut inner)) };
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(churn))));
    assert_eq!(on_device(at), Some(5_u64));
    unsafe { ompk_exit(&mut outer) };
    assert_eq!(on_device::<u64>(at), None);
}

#[test]
fn a_declared_variable_starts_from_its_initial_value() {
    static mut COUNTER: u32 = 5;
    let at = &raw mut COUNTER as usize;
    unsafe { COUNTER = 100 };
    assert_eq!(ompk_declared(at, 4, 0, c"counter".into(), c"test:1".into()), at);
    assert_eq!(on_device(at), Some(5_u32));
}

#[test]
fn a_rectangle_is_copied_row_by_row() {
    let (from, mut to): ([u8; 12], _) = (core::array::from_fn(|index| index as u8), [0_u8; 6]);
    let [volume, to_at, from_at, to_shape, from_shape] = [[2, 2], [0, 1], [1, 2], [2, 3], [3_usize, 4]];
    let [a, b, c, d, e] = [&volume, &to_at, &from_at, &to_shape, &from_shape].map(|it| it.as_ptr());
    unsafe { ompk_omp_target_memcpy_rect(to.as_mut_ptr() as _, from.as_ptr() as _, 1, 2, a, b, c, d, e, -1, -1) };
    assert_eq!(to, [0, 6, 7, 0, 10, 11]);
}
