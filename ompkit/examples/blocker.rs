//! A loop blocker for C and Fortran: `cargo run --example blocker -- FILE SIZE`.
//!
//! Each innermost loop that counts up by one becomes a loop over blocks and a loop within one, and its body gets the
//! sum of the two indices in the place of the old one. `ompkit::transform::block` also checks that this is legal.

use std::io::Write;

use ompkit::edit::{Expr, Header, Stmt, Substitution, Transaction};
use ompkit::syntax::{Loop, LoopTest};
use ompkit::{Refusal, Workspace};

/// Blocks one loop.
pub fn block<'p>(edit: &mut Transaction<'p>, old: Loop<'p>, size: i64) -> Result<(), Refusal> {
    let (i, header) = (old.variable(), Header::from(old));
    let end = &header.bound + i64::from(header.test != LoopTest::Less);
    let offset = edit.fresh(old, "offset", i.ty());
    let count = edit.fresh(old, "count", i.ty());
    let body = Stmt::copy(old.body(), &Substitution::default().symbol(i, Expr::from(i) + &offset));
    let inside = [Stmt::assign(&count, (end - i).min(size)), Stmt::counted(Header::upto(&offset, 0, &count), body)];
    edit.replace(old, Stmt::counted(Header { step: size.into(), ..header }, Stmt::block([count], inside)))
}

/// Whether [`block`] takes the loop.
pub fn is_blocked(it: &Loop<'_>) -> bool {
    it.constant_step() == Some(1) && it.body().find::<Loop>().next().is_none() && it.construct().is_none()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, size] = <[String; 3]>::try_from(Vec::from_iter(std::env::args())).map_err(|_| "usage: FILE SIZE")?;
    let (project, workspace) = Workspace::open(&path)?;
    let mut edit = project.edit();
    for &unit in workspace.units() {
        for old in project.find::<Loop>(unit).filter(is_blocked) {
            block(&mut edit, old, size.parse()?)?;
        }
    }
    for file in edit.finish()?.files() {
        std::io::stdout().write_all(&file.text)?;
    }
    Ok(())
}
