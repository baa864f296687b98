//! OpenMP constructs, as the bridge leaves them.

use omp_ir::{Clause, ClauseKind, DirectiveKind, DirectiveName, Form, MemoryOrder, Name, TokenRange};

use super::{BinaryOp, ExprId, ExprKind, ProcedureId, StmtId, StmtKind, SymbolId, Tree};
use crate::{Place, Type};

/// Identifies a [`Construct`].
pub type ConstructId = la_arena::Idx<Construct>;

/// One leaf directive with what it is associated with. A compound directive is a chain of these.
///
/// Inner constructs are allocated before outer ones. Declarative and stand-alone directives are constructs too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Construct {
    /// Its leaf. A `metadirective` that is resolved statically has given way to its choice.
    pub kind: DirectiveKind,
    /// The clauses that apply to this leaf, those of its `end` directive included, and then those that a compound
    /// directive implies for it. A flag whose condition is constantly false is left out.
    pub clauses: Vec<Clause<ExprId>>,
    /// How many of its clauses are written. An implied one has the range and operands of the clause that implies it.
    pub written: usize,
    /// The name of the directive that it is a leaf of.
    pub name: DirectiveName,
    /// Whether it opens or closes a delimited run of declarations, whose two directives are constructs of their own.
    pub form: Form,
    /// Whether its directive has a fault, so that a clause may be missing.
    pub faulty: bool,
    /// The operands in parentheses after the name: the name of a `critical`, the list of a `flush`.
    pub arguments: Vec<ExprId>,
    /// The list items of its reduction clauses, resolved.
    pub reductions: Vec<Reduction>,
    /// The list items of its `induction` clauses, resolved.
    pub inductions: Vec<Induction>,
    /// The structured block or loop nest; for an outer leaf, the statement that holds the next leaf.
    ///
    /// The body of `sections` is a block of `section` constructs, the first included. A `nothing` that a
    /// `metadirective` chose has the statement that the other choices apply to.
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

    /// Whether the threads of the team that meets it wait for each other at its end.
    pub fn ends_with_barrier(&self) -> bool {
        match self.kind {
            DirectiveKind::Barrier => true,
            DirectiveKind::Loop => self.clause(ClauseKind::Bind).is_none_or(|bind| bind.has(omp_ir::Binding::Parallel)),
            kind => kind.is_worksharing() && !self.has(ClauseKind::Nowait),
        }
    }

    /// Its first clause of `kind`.
    pub fn clause(&self, kind: ClauseKind) -> Option<&Clause<ExprId>> {
        self.clauses_of(kind).next()
    }

    /// Its clauses of `kind`.
    pub fn clauses_of(&self, kind: ClauseKind) -> impl Iterator<Item = &Clause<ExprId>> {
        self.clauses.iter().filter(move |clause| clause.kind == kind)
    }

    /// Whether it has a clause of `kind`.
    pub fn has(&self, kind: ClauseKind) -> bool {
        self.clause(kind).is_some()
    }

    /// The expression of its first clause of `kind`.
    pub fn expression(&self, kind: ClauseKind) -> Option<ExprId> {
        self.clause(kind)?.expression().copied()
    }

    /// The list items of all its clauses of `kind`.
    pub fn items(&self, kind: ClauseKind) -> impl Iterator<Item = ExprId> {
        self.clauses_of(kind).flat_map(Clause::list).copied()
    }

    /// The construct that `cancel` or `cancellation point` names.
    pub fn cancelled(&self) -> Option<DirectiveKind> {
        Some(self.clause(ClauseKind::CancelConstruct)?.constructs().next()?.outermost())
    }

    /// The memory order that a clause of `atomic` or `flush` gives. See also [`Tree::requirement`].
    pub fn memory_order(&self) -> Option<MemoryOrder> {
        self.clauses.iter().find_map(|clause| clause.kind.memory_order())
    }
}

impl Tree {
    /// `construct`, then the constructs around it, innermost first.
    pub fn ancestors(&self, construct: ConstructId) -> impl Iterator<Item = ConstructId> + '_ {
        std::iter::successors(Some(construct), |&inner| self[inner].parent)
    }

    /// The next leaf of the compound directive that `construct` is a leaf of.
    pub fn inner_leaf(&self, construct: ConstructId) -> Option<ConstructId> {
        match self[self[construct].body?].kind {
            StmtKind::Construct(inner) if self[inner].joined => Some(inner),
            _ => None,
        }
    }

    /// `construct`, then the leaves of its compound directive that lie inside it.
    pub fn leaves(&self, construct: ConstructId) -> impl Iterator<Item = ConstructId> + '_ {
        std::iter::successors(Some(construct), |&outer| self.inner_leaf(outer))
    }

    /// The call that `construct` is about, if it is a `dispatch` whose statement is a call or assigns one's result.
    pub fn dispatched_call(&self, construct: ConstructId) -> Option<ExprId> {
        let body = self[construct].body.filter(|_| self[construct].kind == DirectiveKind::Dispatch)?;
        let [statement] = self.flatten(body)[..] else { return None };
        let StmtKind::Expression(mut expression) = self[statement].kind else { return None };
        loop {
            expression = match self[expression].kind {
                ExprKind::Call { .. } => return Some(expression),
                ExprKind::Assign { operator: None, value: inner, .. } | ExprKind::Associate { target: inner, .. } => {
                    inner
                }
                ExprKind::Cast(inner, _) | ExprKind::Paren(inner) => inner,
                _ => return None,
            };
        }
    }

    /// The clause of `kind` that a `requires` directive in effect has.
    pub fn requirement(&self, kind: ClauseKind) -> Option<&Clause<ExprId>> {
        self.requirements.iter().find(|clause| clause.kind == kind)
    }

    /// The mapper `name`, or the default one, that is visible at `place` for the elements of `ty`.
    pub fn mapper(&self, name: Option<Name>, ty: &Type, place: Place) -> Option<&Mapper> {
        let name = name.filter(|name| *name != "default");
        self.mappers.iter().rev().find(|mapper| {
            mapper.name == name
                && mapper.place.is_none_or(|declared| self.sees(place, declared))
                && self[mapper.variable].ty.has_same_elements(ty)
        })
    }

    /// Whether a directive at `declared` is in effect at `place`.
    pub(crate) fn sees(&self, place: Place, declared: Place) -> bool {
        let mut scopes = std::iter::successors(Some(place.scope), |&scope| self[scope].parent);
        declared.token <= place.token && scopes.any(|scope| scope == declared.scope)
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

/// One list item of an `induction` clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Induction {
    /// The index of its clause among the construct's.
    pub clause: usize,
    /// The variable, element or section.
    pub item: ExprId,
    /// The variable at its base.
    pub symbol: SymbolId,
    /// The step.
    pub step: ExprId,
    /// How to advance it.
    pub operation: InductionOperation,
}

/// What an induction identifier means for one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InductionOperation {
    /// `+` or `*`.
    Builtin(BinaryOp),
    /// A `declare induction`.
    Declared(DeclaredInduction),
}

/// The expressions of a `declare induction`, bound for one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeclaredInduction {
    /// Advances `omp_var` by `omp_step`.
    pub inductor: ExprId,
    /// The value of `omp_idx` steps together.
    pub collector: ExprId,
    /// `omp_var`.
    pub omp_var: SymbolId,
    /// `omp_step`.
    pub omp_step: SymbolId,
    /// `omp_idx`.
    pub omp_idx: SymbolId,
}

/// A `declare mapper`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapper {
    /// Its name; the default mapper has none.
    pub name: Option<Name>,
    /// The variable that stands for what is mapped, with the mapper's type.
    pub variable: SymbolId,
    /// Its `map` clauses.
    pub clauses: Vec<Clause<ExprId>>,
    /// Where it is declared, if in this item.
    pub place: Option<Place>,
}

/// A call that `declare variant` redirects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariantCall {
    /// The call.
    pub call: ExprId,
    /// The innermost construct around it. The alternatives of a `metadirective` share their expressions, so one call
    /// may be listed once for each.
    pub construct: Option<ConstructId>,
    /// In order of preference. The first whose conditions all hold is called; the last has none.
    pub choices: Vec<Variant>,
}

/// One function that a [`VariantCall`] may reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The conditions, which may lie in the tokens of an outer directive.
    pub conditions: Vec<ExprId>,
    /// The function: a variant, or the base function itself.
    pub function: SymbolId,
    /// The `adjust_args` and `append_args` clauses of its `declare variant`. A parameter is an [`ExprKind::Word`].
    pub clauses: Vec<Clause<ExprId>>,
}
