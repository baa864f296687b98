//! Dynamic schedules from per-thread ranges.
//!
//! Legal where the schedule is nonmonotonic: chunks may then go to threads in any order (OpenMP 5.2, section 11.5.3).

use omp_ir::ScheduleKind;

use super::{Context, Pass};
use crate::canonical::{Leaf, Role};

pub(super) fn run(context: &mut Context<'_>, leaf: &mut Leaf) {
    let Role::Worksharing(schedule) = &mut leaf.role else { return };
    if schedule.kind != ScheduleKind::Dynamic {
        return;
    }
    schedule.stealing = !schedule.monotonic;
    let outcome = match schedule.stealing {
        true => "each thread claims chunks from a range of its own, and steals when that is empty",
        false => "not applied, since each thread must get its chunks in order",
    };
    context.remark(Pass::StealChunks, leaf.construct, outcome);
}
