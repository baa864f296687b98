//! OpenMP constructs, as the bridge leaves them.

use omp_ir::TokenRange;

use super::{BinaryOp, ExprId, ProcedureId, StmtId, SymbolId};
use crate::Place;

/// Identifies a [`Construct`].
pub type ConstructId = la_arena::Idx<Construct>;

/// One leaf directive with what it is associated with. A compound directive is a chain of these.
///
/// Inner constructs are allocated before outer ones. Declarative and stand-alone directives are constructs too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Construct {
    /// The operands in parentheses after the name: the name of a `critical`, the list of a `flush`.
    pub arguments: Vec<ExprId>,
    /// The list items of its reduction clauses, resolved.
    pub reductions: Vec<Reduction>,
    /// The structured block or loop nest; for an outer leaf, the statement that holds the next leaf.
    ///
    /// The body of `sections` is a block of `section` constructs, the first included.
    pub body: Option<StmtId>,
    /// The choices of a `metadirective` that is resolved at run time, in order of preference. The first whose
    /// condition holds runs; the last has none. Each has its own copy of the statements, over the same tokens.
    pub alternatives: Vec<(Option<ExprId>, StmtId)>,
    /// The construct around it in the same procedure.
    pub parent: Option<ConstructId>,
    /// Whether it and its parent are leaves of one compound directive.
    pub joined: bool,
    /// The procedure that holds it.
    pub procedure: ProcedureId,
    /// Where its operands were resolved.
    pub place: Place,
    /// The tokens of its directive.
    pub directive: TokenRange,
    /// The tokens of its `end` directive.
    pub end: Option<TokenRange>,
    /// All its tokens.
    pub range: TokenRange,
}

impl Construct {
    /// Its body, or its alternatives.
    pub fn statements(&self) -> impl Iterator<Item = StmtId> + '_ {
        self.body.into_iter().chain(self.alternatives.iter().map(|alternative| alternative.1))
    }
}

/// One list item of a `reduction`, `in_reduction` or `task_reduction` clause. A common block gives one a member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// The index of its clause among the construct's.
    pub clause: usize,
    /// The variable, element or section.
    pub item: ExprId,
    /// The variable at its base.
    pub symbol: SymbolId,
    /// How to start and combine values.
    pub operation: ReductionOperation,
}

/// What a reduction identifier means for one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReductionOperation {
    /// A predefined identifier. `-` combines by adding.
    Builtin(BinaryOp),
    /// A `declare reduction`.
    Declared(DeclaredReduction),
}

/// The expressions of a `declare reduction`, bound for one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeclaredReduction {
    /// The combiner.
    pub combiner: ExprId,
    /// The initializer, an assignment to `omp_priv` or a call.
    pub initializer: Option<ExprId>,
    /// `omp_in`.
    pub omp_in: SymbolId,
    /// `omp_out`.
    pub omp_out: SymbolId,
    /// `omp_priv`.
    pub omp_priv: SymbolId,
    /// `omp_orig`.
    pub omp_orig: SymbolId,
}
