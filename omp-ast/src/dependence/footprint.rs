//! What an item's code touches: each use of a variable, with its subscripts and the loops and conditions around it.

use std::ops::Range;
use std::sync::Arc;

use la_arena::{Arena, ArenaMap, Idx};
use omp_ir::{Name, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::polynomial::{Atom, Polynomial};
use super::solver::Relation;

use crate::{Access, Attributes, BinaryOp, ConstructId, ExprId, Home, ProcedureId, StmtId, SymbolId, Tree, TypeClass};

/// The longest designator that is followed.
pub(crate) const MAX_PATH: usize = 24;

pub(crate) type LoopId = Idx<Loop>;
pub(crate) type GuardId = Idx<Guard>;
pub(crate) type ValueId = Idx<Value>;
pub(crate) type Path = SmallVec<[Step; 2]>;

/// The memory accesses of one item, in the form that the dependence test reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// In the order of execution, within each procedure.
    pub(crate) uses: Vec<Use>,
    /// The indices of the uses, in order of their tokens.
    pub(crate) by_token: Vec<usize>,
    pub(crate) calls: Vec<Call>,
    pub(crate) loops: Arena<Loop>,
    pub(crate) guards: Arena<Guard>,
    pub(crate) values: Arena<Value>,
    /// The loop that each loop statement is.
    pub(crate) loop_of: FxHashMap<StmtId, LoopId>,
    /// The context of each construct that is walked, and the orders of what lies inside it.
    pub(crate) constructs: ArenaMap<ConstructId, (Context, Range<u32>)>,
    pub(crate) procedures: ArenaMap<ProcedureId, Range<u32>>,
    /// The constructs whose `if` clause is known to be false.
    pub(crate) serialized: FxHashSet<ConstructId>,
    /// Where code synchronises by hand, with a spin loop or by passing a lock on. In order of their tokens.
    pub(crate) handshakes: Vec<u32>,
    /// The tokens at which each variable, or what it points to, may change, in order.
    pub(crate) writes: FxHashMap<SymbolId, Vec<u32>>,
    /// The tokens that may change each variable itself, in order.
    pub(crate) sets: FxHashMap<SymbolId, Vec<u32>>,
    /// The tokens that give a whole variable a new value, and so a pointer a new target.
    pub(crate) repointings: FxHashMap<SymbolId, Vec<u32>>,
    /// The variables that code out of sight may change.
    pub(crate) exposed: FxHashSet<SymbolId>,
}

/// What surrounds a piece of code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Context {
    pub construct: Option<ConstructId>,
    pub within: Option<LoopId>,
    pub guard: Option<GuardId>,
}

/// One access.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub location: Location,
    /// [`Access::Address`] stands for an access that may not happen.
    pub access: Access,
    pub role: Role,
    pub class: TypeClass,
    /// The size of an element, in bytes.
    pub size: Option<u64>,
    /// Whether it surely touches all that its path says, as far as its guards let it run.
    pub is_exact: bool,
    pub locks: Locks,
    pub context: Context,
    pub range: TokenRange,
    pub order: u32,
    /// For an access in a callee: the further calls that lead to it, then the access itself.
    pub trail: Option<Arc<[Site]>>,
}

/// Tokens of some item, named in a way that survives edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The item's unit.
    pub unit: crate::Unit,
    /// The module that holds the item.
    pub module: Option<Name>,
    /// The item's name.
    pub item: Name,
    /// The procedure there that holds the tokens.
    pub procedure: Name,
    /// The tokens.
    pub range: TokenRange,
}

/// A variable, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub storage: Storage,
    /// The item's name for the variable, if it has one.
    pub symbol: Option<SymbolId>,
    pub path: Path,
}

/// Which variable a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Storage {
    /// A local, with the construct that declares or privatises it.
    Automatic(SymbolId, Option<ConstructId>),
    Static(Global),
    Threadprivate(Global),
}

/// A variable that lasts for the whole program, named alike in every item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global {
    /// What holds it.
    pub holder: Holder,
    /// Its name there.
    pub name: Name,
}

/// What holds a [`Global`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    /// C's file scope.
    File,
    /// A module.
    Module(Name),
    /// A common block.
    Common(Name),
    /// The procedure that saves it, and the token there that declares it.
    Procedure(Name, u32),
}

/// One step from a variable to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// To what a pointer points to.
    Through,
    Member(Name),
    /// One subscript.
    Element(Polynomial),
    /// A whole dimension.
    All,
    /// Some part of a dimension.
    Unknown,
}

/// What an access is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// It stores a constant.
    Constant,
    /// It sets the variable of a counted loop.
    Index,
    /// It is part of an update that a reduction could make.
    Accumulates(BinaryOp),
    /// A clause of this construct makes it, on the original.
    Clause(ConstructId),
}

/// What excludes other threads, each with the token at which it is taken.
pub(crate) type Locks = SmallVec<[(Lock, u32); 1]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Lock {
    Atomic,
    Ordered,
    Critical(Name),
    /// A lock variable, if it is plain enough to tell from others.
    Routine(Option<Name>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Call {
    pub expression: ExprId,
    pub callee: Option<SymbolId>,
    pub arguments: Vec<Actual>,
    pub locks: Locks,
    pub context: Context,
    pub order: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Actual {
    /// What the callee can reach: what a C argument points to, or the Fortran argument itself.
    pub location: Option<Location>,
    pub value: Option<Polynomial>,
}

/// A loop, or the range of an array section. Its counter `k` satisfies `0 ≤ stride * k ≤ slack`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loop {
    pub range: TokenRange,
    pub parent: Option<LoopId>,
    pub variable: Option<SymbolId>,
    pub slack: Option<Polynomial>,
    /// `None` if the step is not known. The counter then counts by ones, in either direction.
    pub stride: Option<i64>,
}

/// A condition that holds for some code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Guard {
    pub parent: Option<GuardId>,
    pub range: TokenRange,
    pub conditions: Vec<(Polynomial, Relation)>,
    /// For a case of a selection, whose selector is `range`, the first token of that case.
    pub choice: Option<u32>,
    /// For the code that runs when a condition fails, the guard of the code that runs when it holds.
    pub opposite: Option<GuardId>,
    /// Whether it is of a sort that many values pass: an ordering, a failed equality or a pointer that is set.
    pub is_lenient: bool,
    /// Whether the code ends the program.
    pub is_fatal: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Value {
    pub range: TokenRange,
    pub symbols: SmallVec<[SymbolId; 2]>,
    /// The parameter whose value on entry it is.
    pub parameter: Option<SymbolId>,
    /// Whether it may differ each time that it is evaluated.
    pub is_volatile: bool,
    /// Whether it depends on which thread evaluates it.
    pub is_per_thread: bool,
    /// The innermost `parallel` construct whose threads evaluate it.
    pub team: Option<ConstructId>,
    /// The constant that it is a remainder of.
    pub modulus: Option<i64>,
    /// Whether it is computed directly from the number of the thread.
    pub names_thread: bool,
    /// Whether it is a test for equality, which few iterations may pass.
    pub is_equality: bool,
}

impl Footprint {
    /// `within`, then the loops around it.
    pub(crate) fn loops_around(&self, within: Option<LoopId>) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(within, |&inner| self.loops[inner].parent)
    }

    pub(crate) fn guards_around(&self, guard: Option<GuardId>) -> impl Iterator<Item = &Guard> + '_ {
        std::iter::successors(guard.map(|it| &self.guards[it]), |inner| Some(&self.guards[inner.parent?]))
    }

    pub(crate) fn calls_in(&self, orders: Range<u32>) -> &[Call] {
        let before = |order| self.calls.partition_point(|call| call.order < order);
        &self.calls[before(orders.start)..before(orders.end.max(orders.start))]
    }

    pub(crate) fn is_set_in(&self, symbol: SymbolId, range: TokenRange) -> bool {
        self.sets.get(&symbol).is_some_and(|tokens| any_in(tokens, range))
    }

    /// Whether `symbol` is a pointer that is given a new target in `range`.
    pub(crate) fn is_repointed_in(&self, symbol: SymbolId, range: TokenRange) -> bool {
        self.repointings.get(&symbol).is_some_and(|tokens| any_in(tokens, range))
    }

    pub(crate) fn is_written_in(&self, symbol: SymbolId, range: TokenRange) -> bool {
        self.writes.get(&symbol).is_some_and(|tokens| any_in(tokens, range))
    }
}

/// Whether one of the sorted `tokens` lies in `range`.
pub(crate) fn any_in(tokens: &[u32], range: TokenRange) -> bool {
    tokens.get(tokens.partition_point(|&token| token < range.start)).is_some_and(|&token| token < range.end)
}

impl Location {
    /// Whether a subscript follows the counter of this loop.
    pub fn counts_with(&self, id: LoopId) -> bool {
        let counts = |step: &Step| matches!(step, Step::Element(it) if it.atoms().any(|it| it == Atom::Counter(id)));
        self.path.iter().any(counts)
    }

    pub fn is_indirect(&self) -> bool {
        self.path.contains(&Step::Through)
    }
}

impl Use {
    pub fn writes(&self) -> bool {
        matches!(self.access, Access::Write | Access::Update)
    }
}

impl Storage {
    /// What `symbol` names in the code of `construct`.
    pub fn of(tree: &Tree, analysis: &crate::Analysis, construct: Option<ConstructId>, symbol: SymbolId) -> Self {
        use crate::Owner;
        match (analysis.owner(tree, construct, symbol), Global::of(tree, symbol)) {
            (Owner::Copy(owner, _) | Owner::Local(owner), _) => Self::Automatic(symbol, Some(owner)),
            (Owner::Thread, Some(global)) => Self::Threadprivate(global),
            (_, Some(global)) => Self::Static(global),
            (_, None) => Self::Automatic(symbol, None),
        }
    }
    /// Whether each thread of `team`, or of the caller's team, has its own.
    pub fn is_per_thread(self, tree: &Tree, team: Option<ConstructId>) -> bool {
        match (self, team) {
            (Self::Automatic(_, Some(owner)), _) => team.is_none_or(|team| owner <= team),
            (Self::Automatic(symbol, None), None) => {
                let is_borrowed = tree[symbol].has(Attributes::PARAMETER) || tree.procedures.len() > 1;
                tree.language == omp_ir::Language::C && tree.procedures.len() == 1 || !is_borrowed
            }
            (storage, _) => matches!(storage, Self::Threadprivate(_)),
        }
    }

    pub fn name(self, tree: &Tree) -> Name {
        match self {
            Self::Automatic(symbol, _) => tree[symbol].name,
            Self::Static(global) | Self::Threadprivate(global) => global.name,
        }
    }
}

impl Global {
    /// The identity of `symbol`, if it has static storage.
    pub fn of(tree: &Tree, symbol: SymbolId) -> Option<Self> {
        let symbol = &tree[symbol];
        let (holder, name) = match (symbol.common, symbol.home) {
            (Some(block), Home::Module { name, .. }) => (Holder::Common(tree[block].name), name),
            (Some(block), _) => (Holder::Common(tree[block].name), symbol.name),
            (_, Home::Module { module, name, .. }) => (Holder::Module(module), name),
            (_, Home::Item { scope, token }) if !symbol.has(Attributes::EXTERN) => {
                let procedure = tree[scope].procedure.and_then(|procedure| tree[procedure].symbol);
                let holder = Holder::Procedure(procedure.map(|it| tree[it].name).unwrap_or_default(), token);
                symbol.has(Attributes::STATIC).then_some((holder, symbol.name))?
            }
            _ => (Holder::File, symbol.name),
        };
        Some(Self { holder, name })
    }
}

/// The path to `part` of a pointer that points to `pointee`.
pub(crate) fn join_pointer(pointee: &[Step], part: &[Step]) -> Option<Path> {
    let [Step::Through, first, rest @ ..] = part else { return None };
    let mut path: Path = pointee.iter().cloned().collect();
    match (path.last_mut(), first) {
        (Some(Step::Element(start)), Step::Element(offset)) => *start = start.plus(offset)?,
        (Some(Step::Element(_)), Step::All) => {}
        (_, Step::Element(offset)) if offset.as_constant() == Some(0) => {}
        _ => return None,
    }
    path.extend(rest.iter().cloned());
    Some(path)
}
