//! Loop interchange.

use super::Assumptions;
use super::legality::{check_reordering, is_forward, steady_nest};
use super::nest::{body, nest};
use crate::Refusal;
use crate::edit::{Header, Substitution, Transaction};
use crate::syntax::Loop;

/// Reorders the nest at `outer`. `order` lists the present depths, from zero, as they are to be: `[1, 0]` swaps the
/// two outermost loops. It is refused if a dependence would run backwards.
pub fn interchange<'p>(
    edit: &mut Transaction<'p>,
    outer: Loop<'p>,
    order: &[usize],
    assume: Assumptions,
) -> Result<(), Refusal> {
    let loops = steady_nest(outer, order.len())?;
    if !(0..order.len()).all(|depth| order.contains(&depth)) {
        return Err(outer.refusal("the order must name each loop once"));
    }
    let moved = |directions: &[_]| order.iter().map(|&depth| directions[depth]).collect::<Vec<_>>();
    check_reordering(outer, order.len(), assume, |directions| is_forward(&moved(directions)))?;
    let core = body(edit, loops[loops.len() - 1], Substitution::default(), false);
    edit.replace(outer, nest(order.iter().map(|&depth| Header::from(loops[depth])), core))
}
