//! The call graph, and what procedures read and write.

use omp_ast::effects::{self, Definition, Target};
use omp_ir::Name;

use super::index::Id;
use super::{Access, Call, Node, Procedure, Symbol};
use crate::{Project, Span, Unit};

/// What a call to a procedure does that its caller can see, through the calls that it makes too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effects {
    /// Its accesses.
    pub accesses: Vec<Effect>,
    /// Whether there may be more, since it reaches a procedure whose source is not in the project.
    pub is_partial: bool,
    /// Whether it may wait at a barrier of its caller's team.
    pub may_synchronize: bool,
}

/// One access of a procedure to a variable that outlives the call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    /// The variable.
    pub name: Name,
    /// Its position, if it is a parameter. In C the access is to what that points to.
    pub parameter: Option<usize>,
    /// What happens to it, or to a part of it.
    pub access: Access,
    /// The calls that lead to the access, then the access itself.
    pub trail: Vec<Span>,
}

impl<'p> Symbol<'p> {
    /// The procedure that it names, in whichever unit defines it.
    pub fn definition(self) -> Option<Procedure<'p>> {
        let Definition { item, procedure } = effects::definition(self.root.db, self.root.item, self.id)?;
        Node::root(self.root.db, item)?.of(Id::Procedure(procedure))?.cast()
    }
}

impl<'p> Call<'p> {
    /// The procedure that it reaches, if it names one whose source is in the project.
    pub fn target(self) -> Option<Procedure<'p>> {
        self.callee().symbol()?.definition()
    }
}

impl<'p> Procedure<'p> {
    /// The calls that it makes itself, in order. With [`Call::target`] they are its edges in the call graph.
    pub fn calls(self) -> impl Iterator<Item = Call<'p>> {
        self.body().find()
    }

    /// What a call to it reads and writes.
    pub fn effects(self) -> Effects {
        let summary = effects::effects(self.db, Definition { item: self.item, procedure: self.1 });
        let accesses = summary.accesses.iter().filter_map(|it| {
            let (name, parameter) = match it.target {
                Target::Global(global) => (global.name, None),
                Target::Argument(position) => (self.parameters().get(position)?.name(), Some(position)),
                Target::Host(symbol) => (self.tree[symbol].name, None),
            };
            let trail = it.trail.iter().filter_map(|site| site.span(self.db)).collect();
            Some(Effect { name, parameter, access: it.access, trail })
        });
        Effects {
            accesses: accesses.collect(),
            is_partial: summary.is_partial,
            may_synchronize: summary.may_synchronize,
        }
    }
}

impl Project {
    /// The calls in the project that reach `procedure`.
    pub fn callers<'p>(&'p self, procedure: Procedure<'p>) -> Vec<Call<'p>> {
        let calls = |&unit: &Unit| self.find::<Call>(unit).filter(move |call| call.target() == Some(procedure));
        self.units().iter().flat_map(calls).collect()
    }
}
