//! The results of analysing an item, which checks, tools and the lowering all read.

use la_arena::ArenaMap;
use omp_ir::TokenRange;
use rustc_hash::FxHashMap;

use crate::{Access, BinaryOp, ConstructId, ExprId, ItemDiagnostic, StmtId, SymbolId};

/// The analysis of one item.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Analysis {
    /// Every use of a name, those in clauses included, in token order.
    pub references: Vec<Reference>,
    /// The facts of every construct.
    pub facts: ArenaMap<ConstructId, Facts>,
    /// Violations of the specification's restrictions.
    pub diagnostics: Vec<ItemDiagnostic>,
}

impl Analysis {
    /// The uses of names within `range`.
    pub fn references_in(&self, range: TokenRange) -> &[Reference] {
        let before = |token| self.references.partition_point(|reference| reference.token < token);
        &self.references[before(range.start)..before(range.end.max(range.start))]
    }
}

/// One use of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    /// Its token.
    pub token: u32,
    /// Its node.
    pub expression: ExprId,
    /// What it names.
    pub symbol: SymbolId,
    /// What happens to the variable's own storage: `a[i] = 0` writes an array `a`, but only reads a C pointer `a`.
    pub access: Access,
}

/// What is known of one leaf construct.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// The variables from outside that the construct names, in order of first mention. One that is both
    /// `firstprivate` and `lastprivate` has two entries. One that a nested construct only privatises is left out,
    /// unless its copies take their shape or state from the original.
    pub variables: Vec<Variable>,
    /// Its loop nest, if it is associated with one. Every leaf of a composite construct has it.
    pub nest: Option<LoopNest>,
    /// The outermost loop of each nest in its loop sequence, if it is a `fuse`.
    pub sequence: Vec<LoopNest>,
    /// Its statement, if it is an `atomic`.
    pub atomic: Option<Atomic>,
    /// Each variable's first entry, and its first use.
    pub(super) index: FxHashMap<SymbolId, (usize, Option<u32>)>,
}

impl Facts {
    /// The first attribute of `symbol`, if the construct names it.
    pub fn variable(&self, symbol: SymbolId) -> Option<Variable> {
        self.attributes(symbol).next()
    }

    /// The attributes of `symbol`.
    pub fn attributes(&self, symbol: SymbolId) -> impl Iterator<Item = Variable> {
        let entries = self.index.get(&symbol).and_then(|entry| self.variables.get(entry.0..)).unwrap_or_default();
        entries.iter().copied().take_while(move |variable| variable.symbol == symbol)
    }

    /// The token of the first use of `symbol` that needs a clause under `default(none)`.
    pub fn first_use(&self, symbol: SymbolId) -> Option<u32> {
        self.index.get(&symbol)?.1
    }
}

/// The data-sharing or data-mapping attribute of a variable in a construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    /// The variable. A common block in a clause stands for its members.
    pub symbol: SymbolId,
    /// Its attribute.
    pub sharing: Sharing,
    /// Why it has that attribute.
    pub rule: Rule,
}

/// A data-sharing or data-mapping attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sharing {
    /// Shared.
    Shared,
    /// The construct makes no data environment for it: it is whatever it is in the enclosing context.
    Inherited,
    /// Private.
    Private,
    /// Firstprivate.
    Firstprivate,
    /// Lastprivate.
    Lastprivate,
    /// Linear.
    Linear,
    /// An induction variable.
    Induction,
    /// Privatised by `reduction` or `in_reduction`.
    Reduction,
    /// Threadprivate.
    Threadprivate,
    /// Mapped to a device, or already there. So is a C pointer whose pointee is, and which is translated itself.
    Mapped,
}

/// The rule that determined an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// It is listed in the construct's clause of this index.
    Clause(usize),
    /// It is the iteration variable of an affected loop.
    IterationVariable,
    /// It is the index of a sequential Fortran loop in the construct.
    SequentialIndex,
    /// It is named in a `threadprivate` directive.
    Threadprivate,
    /// It is named in a `declare target` or `groupprivate` directive.
    DeclareTarget,
    /// It is an assumed-size array, an associate name or a Cray pointee.
    Predetermined,
    /// A `default` or `defaultmap` clause, of this index, gave it.
    Default(usize),
    /// The construct's own default gave it.
    Implicit,
}

/// The loops that a directive affects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoopNest {
    /// The loops written in the source, outermost first: as many as `collapse`, `ordered` or `sizes` ask for.
    pub loops: Vec<CanonicalLoop>,
    /// The loop-transforming construct that generates the remaining loops, if the source runs into one.
    pub generator: Option<ConstructId>,
}

/// A loop in canonical loop nest form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CanonicalLoop {
    /// The loop statement.
    pub statement: StmtId,
    /// The iteration variable.
    pub variable: SymbolId,
    /// Its first value.
    pub first: ExprId,
    /// The bound that it is tested against.
    pub bound: ExprId,
    /// The test, with the variable on the left.
    pub test: LoopTest,
    /// The step as written; `None` stands for one.
    pub step: Option<ExprId>,
    /// Whether the step is subtracted.
    pub subtracts: bool,
    /// The loop's body.
    pub body: StmtId,
    /// In a nest, the intervening code of the body that comes before the next affected loop.
    pub before: Vec<StmtId>,
    /// In a nest, the intervening code that comes after it.
    pub after: Vec<StmtId>,
}

/// How a canonical loop ends. C's `!=` becomes the strict test that its unit step implies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoopTest {
    /// `<`
    Less,
    /// `<=`
    LessEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterEqual,
    /// Fortran's inclusive limit, whose direction is the sign of the step.
    Through,
}

/// The statement of an `atomic` construct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Atomic {
    /// The storage location, `x`.
    pub location: ExprId,
    /// What happens to it.
    pub operation: AtomicOperation,
    /// `v`, and which value of `x` it receives.
    pub capture: Option<(ExprId, Captured)>,
}

/// What an `atomic` construct does to its location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AtomicOperation {
    /// Nothing; the capture reads it.
    Read,
    /// Stores this value.
    Write(ExprId),
    /// Applies these steps to its value, in order. `x = x + a - b` has two.
    Update(Vec<AtomicStep>),
    /// Stores `desired` if `x test operand` holds.
    Compare {
        /// `==`, `<`, `>` or the like, with `x` on the left.
        test: BinaryOp,
        /// What `x` is compared with.
        operand: ExprId,
        /// The new value; the same node as `operand` in the minimum and maximum forms.
        desired: ExprId,
        /// `r`, which receives the result of the test.
        result: Option<ExprId>,
    },
}

/// `x = x operator operand`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtomicStep {
    /// The operator or intrinsic procedure.
    pub operator: BinaryOp,
    /// The other operand; `None` stands for one.
    pub operand: Option<ExprId>,
    /// Whether `x` is on the right.
    pub reversed: bool,
}

/// Which value an `atomic` construct captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Captured {
    /// The value before the operation.
    Before,
    /// The value after it.
    After,
    /// The value that made a comparison fail; nothing when it succeeds.
    OnFailure,
}

impl std::fmt::Display for Sharing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl std::fmt::Display for LoopTest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Less => "while <",
            Self::LessEqual => "while <=",
            Self::Greater => "while >",
            Self::GreaterEqual => "while >=",
            Self::Through => "through",
        })
    }
}
