//! Arithmetic on loops, and their bodies in new loops.

use crate::Refusal;
use crate::edit::{Expr, Header, Stmt, Substitution, Transaction};
use crate::syntax::{Loop, LoopTest, Node, Statement, StatementKind, Type};

/// A loop's control, with a test that tells its direction.
pub(super) struct Level<'p> {
    pub header: Header<'p>,
    /// The type of its variable.
    pub ty: Type,
    /// The type in which arithmetic on its values cannot overflow.
    pub wide: Type,
}

impl<'p> Level<'p> {
    pub fn of(counted: Loop<'p>) -> Result<Self, Refusal> {
        let mut header = Header::from(counted);
        header.test = match (header.test, counted.constant_step()) {
            (LoopTest::Through, Some(1..)) => LoopTest::LessEqual,
            (LoopTest::Through, Some(_)) => LoopTest::GreaterEqual,
            (LoopTest::Through, None) => return Err(counted.refusal("the sign of the step is not known")),
            (test, _) => test,
        };
        let wide = counted.wide_integer();
        if let Some(step) = counted.step().filter(|it| it.ty().is_unsigned()) {
            let amount = Expr::from(step).to(&wide);
            header.step = if counted.subtracts() { -amount } else { amount };
        }
        Ok(Self { header, ty: counted.variable().ty().element(), wide })
    }

    /// 1 if it counts up, and -1 if down.
    pub fn sign(&self) -> i64 {
        if matches!(self.header.test, LoopTest::Less | LoopTest::LessEqual) { 1 } else { -1 }
    }

    /// Whether the variable never takes the value of the bound.
    pub fn is_strict(&self) -> bool {
        matches!(self.header.test, LoopTest::Less | LoopTest::Greater)
    }

    /// `value` in the wide type. A plain integer needs no conversion.
    pub fn widen(&self, value: &Expr<'p>) -> Expr<'p> {
        if value.value().is_some() { value.clone() } else { value.clone().to(&self.wide) }
    }

    /// Its first value, as the variable holds it.
    pub fn first(&self) -> Expr<'p> {
        let first = &self.header.first;
        self.widen(&if first.value().is_some() { first.clone() } else { first.clone().to(&self.ty) })
    }

    /// The number of its iterations.
    pub fn count(&self) -> Expr<'p> {
        let Header { bound, step, .. } = &self.header;
        let extra = step - if self.is_strict() { self.sign() } else { 0 };
        let distance = match self.first().value() {
            Some(first) => self.widen(bound) + (extra - first),
            None => self.widen(bound) - self.first() + extra,
        };
        (distance / step).max(0)
    }
}

/// The body of `counted` for a new loop, or as one of several copies if `is_repeated`.
pub(super) fn body<'p>(
    edit: &mut Transaction<'p>,
    counted: Loop<'p>,
    mut substitution: Substitution<'p>,
    is_repeated: bool,
) -> Stmt<'p> {
    let (own, mut exit) = (Statement::from(counted), None);
    for jump in counted.body().find::<Statement>().filter(|it| it.kind() == StatementKind::Continue(own)) {
        let mut around = jump.ancestors().filter_map(Node::cast::<Statement>);
        let is_direct =
            around.find(|it| matches!(it.kind(), StatementKind::Loop | StatementKind::Concurrent)) == Some(own);
        let new = match is_direct && !is_repeated {
            true => Stmt::next_iteration(),
            false => Stmt::escape(*exit.get_or_insert_with(|| edit.exit(counted, "next"))),
        };
        substitution = substitution.statement(jump, new);
    }
    let copy = if is_repeated {
        Stmt::copy(counted.body(), &substitution)
    } else {
        Stmt::moved(counted.body(), &substitution)
    };
    exit.map_or(copy.clone(), |exit| Stmt::escapable(exit, copy))
}

/// Loops around `core`, outermost first.
pub(super) fn nest<'p>(headers: impl DoubleEndedIterator<Item = Header<'p>>, core: Stmt<'p>) -> Stmt<'p> {
    headers.rfold(core, |body, header| Stmt::counted(header, body))
}
