//! Statements.

use omp_ir::{Name, TokenRange};

use super::{Access, ConstructId, ExprId, ScopeId, SymbolId};
use crate::Pragma;

/// Identifies a [`Stmt`].
pub type StmtId = la_arena::Idx<Stmt>;

/// A statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stmt {
    /// What it is.
    pub kind: StmtKind,
    /// Its tokens, with the closing `;` or end of statement, and without any label, which is a statement of its own.
    pub range: TokenRange,
}

/// The kinds of statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StmtKind {
    /// Statements in sequence.
    Block {
        /// The statements. Labels and pragma markers are flat entries among them.
        statements: Vec<StmtId>,
        /// The scope of a compound statement or `block` construct. It is `None` where the source has no delimiters:
        /// the body of a Fortran construct, or a C substatement with labels or directives before it.
        scope: Option<ScopeId>,
    },
    /// A declaration, or a Fortran statement that is not executed.
    Declaration(Box<Declaration>),
    /// An expression statement, assignment or subroutine call.
    Expression(ExprId),
    /// `if`. A chain of `else if` is one node.
    If(Branches),
    /// A `where` statement or construct; its conditions are masks.
    Where(Branches),
    /// C's `switch`, whose body holds [`StmtKind::Case`] labels.
    Switch {
        /// The controlling expression.
        selector: ExprId,
        /// The body.
        body: StmtId,
    },
    /// `select case`, `select type` or `select rank`.
    Select {
        /// The selector.
        selector: ExprId,
        /// The blocks, of which at most one runs.
        arms: Vec<Arm>,
    },
    /// C's `for`.
    For {
        /// A declaration or expression statement.
        init: Option<StmtId>,
        /// The controlling expression.
        test: Option<ExprId>,
        /// The expression evaluated after each iteration.
        increment: Option<ExprId>,
        /// The body.
        body: StmtId,
    },
    /// Fortran's counted `do`. Loops that share a terminal statement all end with it, and the innermost holds it.
    Do {
        /// The variable and its range.
        control: LoopControl,
        /// A block. It holds the label of the closing statement, and that statement too unless it is `end do`.
        body: StmtId,
        /// The construct's name.
        name: Option<Name>,
    },
    /// `while`, C's `do`, `do while`, or a `do` with no control.
    While {
        /// The condition.
        test: Option<ExprId>,
        /// Whether the condition comes before the first iteration.
        tests_first: bool,
        /// The body.
        body: StmtId,
    },
    /// `do concurrent` or `forall`.
    Concurrent {
        /// Whether it is `forall`, where each assignment finishes for all indices before the next starts.
        forall: bool,
        /// The indices, which are symbols of the construct's own.
        controls: Vec<LoopControl>,
        /// The mask.
        mask: Option<ExprId>,
        /// The body.
        body: StmtId,
    },
    /// An `associate` construct.
    Associate {
        /// The associate names; each symbol has its selector.
        names: Vec<SymbolId>,
        /// The body.
        body: StmtId,
    },
    /// A label. A Fortran label has no leading zeros.
    Label(Name),
    /// A `case` or `default` label in C, with its constants.
    Case(Vec<ExprId>),
    /// A transfer of control.
    Jump(Jump),
    /// A statement that matters only for the names it uses.
    Opaque(Box<Opaque>),
    /// A directive as the front end leaves it. The bridge replaces each one.
    Pragma(Pragma),
    /// A directive with whatever it is associated with.
    Construct(ConstructId),
    /// A null statement or `continue`.
    Empty,
    /// Tokens that could not be parsed.
    Error,
}

/// Conditions, each with the statement that it guards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branches {
    /// In order.
    pub arms: Vec<(ExprId, StmtId)>,
    /// The final `else`.
    pub otherwise: Option<StmtId>,
}

/// One block of a `select` construct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arm {
    /// The expressions of its `case` or `rank` statement.
    pub values: Vec<ExprId>,
    /// The associate name, with the type or rank that it has in this block.
    pub name: Option<SymbolId>,
    /// The block.
    pub body: StmtId,
}

/// `variable = first, last, step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopControl {
    /// The name of the variable.
    pub variable: ExprId,
    /// The first value.
    pub first: ExprId,
    /// The inclusive limit.
    pub last: ExprId,
    /// The step.
    pub step: Option<ExprId>,
}

/// A transfer of control.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Jump {
    /// `break` or `exit`, with the first token of the statement that it leaves.
    Break(u32),
    /// `continue` or `cycle`, with the first token of its loop.
    Continue(u32),
    /// `return`.
    Return(Option<ExprId>),
    /// Any `goto`, or an arithmetic `if`.
    Goto {
        /// The labels that it may reach; empty when they are not known.
        labels: Vec<Name>,
        /// The expression that chooses among them.
        selector: Option<ExprId>,
    },
    /// `stop` or `error stop`.
    Stop(Option<ExprId>),
}

/// A statement that the tree does not model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opaque {
    /// What sort it is.
    pub kind: OpaqueKind,
    /// Its expressions, each with what the statement does to it.
    pub operands: Vec<(ExprId, Access)>,
    /// The labels that it may branch to: `err=`, `end=`, alternate returns, `asm goto`.
    pub branches: Vec<Name>,
}

/// The sorts of [`Opaque`] statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OpaqueKind {
    /// Input or output.
    Io,
    /// `allocate`.
    Allocate,
    /// `deallocate`.
    Deallocate,
    /// `nullify`.
    Nullify,
    /// Inline assembly.
    Asm,
    /// Anything else.
    Other,
}

/// A declaration or specification statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// What sort it is.
    pub kind: DeclarationKind,
    /// What it declares or gives an attribute, with any tags and enumerators that it defines on the way.
    pub entities: Vec<Entity>,
    /// Its expressions other than initializers: array bounds, kinds, lengths, the operand of `typeof`.
    pub operands: Vec<(ExprId, Access)>,
}

/// One name in a [`Declaration`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entity {
    /// The symbol.
    pub symbol: SymbolId,
    /// Its declarator, without the initializer.
    pub range: TokenRange,
    /// Its initializer, or the body of a statement function.
    pub initializer: Option<ExprId>,
}

/// The sorts of [`Declaration`]. C has only the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeclarationKind {
    /// Objects or functions with their type.
    Entities,
    /// A typedef, tag, enumeration or derived type, with no object.
    Type,
    /// `use`.
    Use,
    /// `import`.
    Import,
    /// `implicit`.
    Implicit,
    /// `parameter`.
    Parameter,
    /// An attribute statement, such as `dimension`, `save`, `external` or `public`, or a Cray `pointer` statement.
    Attribute,
    /// An interface block or a `procedure` statement.
    Interface,
    /// `common`.
    Common,
    /// `equivalence`.
    Equivalence,
    /// `data`.
    Data,
    /// `namelist`.
    Namelist,
    /// `format`; its label is the statement before it.
    Format,
    /// A statement function.
    StatementFunction,
    /// `entry`.
    Entry,
}
