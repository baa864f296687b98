//! Counted loops and their dependences.

use std::fmt;

use omp_ast::dependence::{Certainty, Direction, Remedy, footprint};
use omp_ast::{ExprId, LoopTest, StmtId, StmtKind, SymbolId, canonical_loop};

use super::node::handle;
use super::{Construct, Expression, Node, Statement, Symbol};
use crate::{Cause, Refusal, Span};

handle! {
    /// A loop in OpenMP's canonical form: a counted `do`, or a `for` that steps one variable towards a bound.
    Loop(Header) = |node| Header::of(node.cast()?).ok()?
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Header {
    statement: StmtId,
    variable: SymbolId,
    first: ExprId,
    bound: ExprId,
    test: LoopTest,
    step: Option<ExprId>,
    subtracts: bool,
    constant_step: Option<i64>,
    body: StmtId,
}

impl Header {
    fn of(statement: Statement<'_>) -> Result<Self, omp_ast::Refusal> {
        let tree = statement.tree;
        if !matches!(tree[statement.1].kind, StmtKind::For { .. } | StmtKind::Do { .. }) {
            return Err(None);
        }
        let it = canonical_loop(tree, statement.1)?;
        let constant_step = it.constant_step(tree);
        let omp_ast::CanonicalLoop { statement, variable, first, bound, test, step, subtracts, body, .. } = it;
        Ok(Self { statement, variable, first, bound, test, step, subtracts, constant_step, body })
    }
}

/// Two accesses, at least one of them a write, that may touch the same storage. The first runs first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependence<'p> {
    /// Where each access is.
    pub accesses: [Span; 2],
    /// The variable at the base of each.
    pub variables: [Symbol<'p>; 2],
    /// Whether each writes.
    pub writes: [bool; 2],
    /// For each loop, outermost first, how the iteration of the first access compares with that of the second.
    pub directions: Vec<Direction>,
    /// How sure it is.
    pub certainty: Certainty,
    /// The clause that would remove it.
    pub remedy: Option<Remedy>,
    texts: [String; 2],
}

impl<'p> Loop<'p> {
    /// `statement` as a loop, or why it is not in canonical form.
    pub fn of(statement: Statement<'p>) -> Result<Self, Refusal> {
        Header::of(statement).map(|header| Self(statement.0, header)).map_err(|fault| match fault {
            Some(fault) => Refusal::new(Cause::Unsuitable, statement.span_of(fault.location), fault.message),
            None => statement.refusal("this is not a counted loop"),
        })
    }

    /// The iteration variable.
    pub fn variable(self) -> Symbol<'p> {
        self.symbol_for(self.1.variable)
    }

    /// Its first value.
    pub fn first(self) -> Expression<'p> {
        self.expression(self.1.first)
    }

    /// The bound that it is tested against.
    pub fn bound(self) -> Expression<'p> {
        self.expression(self.1.bound)
    }

    /// The test, with the variable on the left.
    pub fn test(self) -> LoopTest {
        self.1.test
    }

    /// The step as it is written; `None` stands for one.
    pub fn step(self) -> Option<Expression<'p>> {
        Some(self.expression(self.1.step?))
    }

    /// Whether the step is subtracted.
    pub fn subtracts(self) -> bool {
        self.1.subtracts
    }

    /// What each iteration adds to the variable, if that is a constant.
    pub fn constant_step(self) -> Option<i64> {
        self.1.constant_step
    }

    /// Its body.
    pub fn body(self) -> Statement<'p> {
        self.statement(self.1.body)
    }

    /// The loop that is all of its body.
    pub fn inner(self) -> Option<Self> {
        match self.body().flatten()[..] {
            [only] => only.cast(),
            _ => None,
        }
    }

    /// Itself and the loops that are perfectly nested in it, outermost first.
    pub fn nest(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |outer| outer.inner())
    }

    /// The innermost construct that affects it.
    pub fn construct(self) -> Option<Construct<'p>> {
        self.ancestors().filter_map(Node::cast::<Construct>).find(|it| it.loops().contains(&self))
    }

    /// The dependences among the iterations of the first `depth` loops of its [`nest`](Self::nest), or the code, such
    /// as a call, whose accesses are not known.
    ///
    /// ```
    /// use ompkit::syntax::{Direction, Loop};
    ///
    /// let mut project = ompkit::Project::in_memory();
    /// let unit = project.add_text("a.c", "int a[9];\nvoid f(void) { for (int i = 1; i < 9; i++) a[i] = a[i - 1]; }")?;
    /// let dependences = project.find::<Loop>(unit).next().unwrap().dependences(1)?;
    /// assert_eq!(dependences[0].directions, [Direction::Less]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn dependences(self, depth: usize) -> Result<Vec<Dependence<'p>>, Refusal> {
        let loops: Vec<_> = self.nest().take(depth).map(|it| it.1.statement).collect();
        let found = footprint(self.db, self.item).in_nest(self.tree, &loops).map_err(|obstacle| Refusal {
            cause: Cause::Unsuitable,
            span: self.span_of(obstacle.range),
            reason: format!("the loop has {}, whose effects are not known", obstacle.reason),
        })?;
        let found = found.into_iter().map(|it| Dependence {
            accesses: it.accesses.map(|range| self.span_of(range)),
            variables: it.variables.map(|symbol| self.symbol_for(symbol)),
            writes: it.writes,
            directions: it.directions,
            certainty: it.certainty,
            remedy: it.remedy,
            texts: it.accesses.map(|range| self.tree.text(range)),
        });
        Ok(found.collect())
    }
}

impl<'p> From<Loop<'p>> for Statement<'p> {
    fn from(counted: Loop<'p>) -> Self {
        Self(counted.0, counted.1.statement)
    }
}

impl Dependence<'_> {
    /// Whether it may join two different iterations.
    pub fn is_carried(&self) -> bool {
        self.directions.iter().any(|&it| it != Direction::Equal)
    }
}

impl fmt::Display for Dependence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([first, second], [earlier, later]) = (&self.texts, self.writes);
        let verb = match (later, self.certainty) {
            (true, Certainty::Certain) => "overwrites",
            (true, _) => "may overwrite",
            (false, Certainty::Certain) => "reads",
            (false, _) => "may read",
        };
        let when = if self.is_carried() { " in an earlier iteration" } else { "" };
        write!(f, "`{second}` {verb} what `{first}` {}{when}", if earlier { "wrote" } else { "read" })?;
        if self.certainty == Certainty::IfAliased { f.write_str(", if they overlap") } else { Ok(()) }
    }
}
