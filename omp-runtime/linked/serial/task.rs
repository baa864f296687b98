//! The control variables of each task. Lowered code brackets a region with `ompk_serial_begin` and `ompk_serial_end`.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::ffi::{c_int, c_void};
use core::sync::atomic::Ordering;

use super::{Serial, number};
use crate::state::Global;
use crate::sys;

#[derive(Clone, Copy, Default)]
pub struct Task {
    /// Not zero. Nestable locks are owned by it.
    pub id: usize,
    pub level: c_int,
    pub team: c_int,
    pub teams: c_int,
    pub allocator: usize,
    explicit: bool,
    is_final: bool,
    device: c_int,
    schedule: (c_int, c_int),
}

const PARALLEL: c_int = 0;
const TASK: c_int = 1;
const FINAL_TASK: c_int = 2;

fn stack<R>(action: impl FnOnce(&mut Vec<Task>) -> R) -> R {
    let key = Serial::get().tasks;
    let mut stack = sys::pthread_getspecific(key).cast::<Vec<Task>>();
    if stack.is_null() {
        let (schedule, device) = (initial_schedule().unwrap_or((1, 0)), number(c"OMP_DEFAULT_DEVICE"));
        let initial = Task { id: next_id(), teams: 1, allocator: 1, device, schedule, ..Task::default() };
        stack = Box::into_raw(Box::new(vec![initial]));
        sys::pthread_setspecific(key, stack.cast());
    }
    action(unsafe { &mut *stack })
}

pub unsafe extern "C" fn free_stack(stack: *mut c_void) {
    drop(unsafe { Box::from_raw(stack.cast::<Vec<Task>>()) });
}

pub fn current<R>(action: impl FnOnce(&mut Task) -> R) -> R {
    stack(|tasks| {
        let innermost = tasks.len() - 1;
        action(&mut tasks[innermost])
    })
}

fn next_id() -> usize {
    Serial::get().last_task.fetch_add(1, Ordering::Relaxed) + 1
}

/// `OMP_SCHEDULE`, which is `[modifier:]kind[,chunk]`.
fn initial_schedule() -> Option<(c_int, c_int)> {
    let setting = sys::setting(c"OMP_SCHEDULE")?;
    let (modifier, rest) = setting.split_once(':').unwrap_or(("", &setting));
    let (kind, chunk) = rest.split_once(',').unwrap_or((rest, "0"));
    let kind = ["static", "dynamic", "guided", "auto"].iter().position(|name| *name == kind.trim())? as c_int + 1;
    let monotonic = if modifier.trim() == "monotonic" { c_int::MIN } else { 0 };
    Some((kind | monotonic, chunk.trim().parse().ok()?))
}

/// Starts an implicit task of `parallel` (0), an explicit task (1), a final one (2) or a team's initial task (3).
#[unsafe(no_mangle)]
extern "C" fn ompk_serial_begin(kind: c_int) {
    let mut task = current(|task| *task);
    task.id = next_id();
    task.level += c_int::from(kind == PARALLEL);
    task.explicit = kind == TASK || kind == FINAL_TASK;
    task.is_final = kind == FINAL_TASK || (kind == TASK && task.is_final);
    stack(|tasks| tasks.push(task));
}

#[unsafe(no_mangle)]
extern "C" fn ompk_serial_end() {
    stack(|tasks| tasks.truncate((tasks.len() - 1).max(1)));
}

/// Makes the current task the initial task of team `team` of `teams`.
#[unsafe(no_mangle)]
extern "C" fn ompk_serial_team(team: c_int, teams: c_int) {
    current(|task| (task.team, task.teams) = (team, teams));
}

/// Defines routines that read the current task.
macro_rules! getters {
    ($($name:ident = $field:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> c_int {
            current(|task| task.$field.into())
        }
    )*};
}

getters! {
    omp_get_level = level;
    omp_get_team_num = team;
    omp_get_num_teams = teams;
    omp_in_explicit_task = explicit;
    omp_in_final = is_final;
    omp_get_default_device = device;
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_ancestor_thread_num(level: c_int) -> c_int {
    if (0..=omp_get_level()).contains(&level) { 0 } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_team_size(level: c_int) -> c_int {
    if (0..=omp_get_level()).contains(&level) { 1 } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_default_device(device: c_int) {
    current(|task| task.device = device);
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_schedule(kind: c_int, chunk: c_int) {
    current(|task| task.schedule = (kind, chunk.max(0)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_get_schedule(kind: *mut c_int, chunk: *mut c_int) {
    unsafe { (*kind, *chunk) = current(|task| task.schedule) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_variables_are_inherited_and_restored() {
        omp_set_default_device(3);
        ompk_serial_begin(PARALLEL);
        ompk_serial_begin(FINAL_TASK);
        ompk_serial_begin(TASK);
        assert_eq!((omp_get_level(), omp_in_final(), omp_in_explicit_task(), omp_get_default_device()), (1, 1, 1, 3));
        omp_set_default_device(4);
        (0..3).for_each(|_| ompk_serial_end());
        assert_eq!((omp_get_level(), omp_in_final(), omp_in_explicit_task(), omp_get_default_device()), (0, 0, 0, 3));
    }
}
