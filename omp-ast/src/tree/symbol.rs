//! Symbols and scopes.

use omp_ir::{Name, TokenRange};

use super::{ExprId, ProcedureId};
use crate::Type;

/// Identifies a [`Symbol`] within one tree.
pub type SymbolId = la_arena::Idx<Symbol>;
/// Identifies a [`Scope`].
pub type ScopeId = la_arena::Idx<Scope>;

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The name by which the item knows it.
    pub name: Name,
    /// What sort of entity it is.
    pub kind: SymbolKind,
    /// Its type. A C parameter has its adjusted type; a Fortran function has that of its result.
    pub ty: Type,
    /// Its attributes.
    pub attributes: Attributes,
    /// Where it is declared.
    pub home: Home,
    /// Its value, if it is an integer or logical constant whose value is known.
    pub value: Option<i64>,
    /// The common block that holds it.
    pub common: Option<SymbolId>,
    /// The selector of an associate name, or the pointer of a Cray pointee.
    pub selector: Option<ExprId>,
    /// The variables of a common block or namelist group, in order.
    pub members: Vec<SymbolId>,
}

impl Symbol {
    /// A symbol with no attributes.
    pub fn new(name: Name, kind: SymbolKind, ty: Type, home: Home) -> Self {
        let attributes = Attributes::empty();
        Self { name, kind, ty, attributes, home, value: None, common: None, selector: None, members: Vec::new() }
    }

    /// Whether it has any of `attributes`.
    pub fn has(&self, attributes: Attributes) -> bool {
        self.attributes.intersects(attributes)
    }

    /// Whether it is a variable.
    pub fn is_variable(&self) -> bool {
        self.kind == SymbolKind::Variable
    }

    /// Whether its declaration lies in `range`.
    pub fn is_declared_in(&self, range: TokenRange) -> bool {
        matches!(self.home, Home::Item { token, .. } if range.contains(token))
    }
}

/// The sorts of entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    /// A variable, a procedure pointer or an associate name.
    Variable,
    /// An enumerator or named constant.
    Constant,
    /// A function, subroutine, generic name or dummy procedure.
    Function,
    /// A Fortran statement function.
    StatementFunction,
    /// A typedef name or derived type.
    Type,
    /// The tag of a C structure, union or enumeration.
    Tag,
    /// A common block.
    CommonBlock,
    /// A namelist group.
    Namelist,
    /// A name that a header or module which could not be read may declare.
    Unknown,
}

/// Where a symbol is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// In this item.
    Item {
        /// Its scope.
        scope: ScopeId,
        /// The token that declares it. An implicitly typed name has the first token of its procedure.
        token: u32,
    },
    /// At C's file scope; in Fortran, an external or intrinsic procedure that the item does not declare.
    File,
    /// In a Fortran module, and reached by use or host association.
    Module {
        /// The module that declares it.
        module: Name,
        /// Its name there.
        name: Name,
        /// The scope whose `use` statement brings it in; `None` when it comes from the enclosing module.
        scope: Option<ScopeId>,
    },
}

bitflags::bitflags! {
    /// Attributes of a symbol that are no part of its type.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Attributes: u64 {
        /// It lasts for the whole program: file scope, `static`, `extern`, saved (implicitly too), module or common.
        const STATIC = 1;
        /// It is declared `extern` or `external`.
        const EXTERN = 1 << 1;
        /// Other files cannot name it: C's internal linkage, or a module's `private`.
        const INTERNAL = 1 << 2;
        /// It is a parameter or dummy argument.
        const PARAMETER = 1 << 3;
        /// It has an initializer, or appears in `data`.
        const INITIALIZED = 1 << 4;
        /// `register`.
        const REGISTER = 1 << 5;
        /// `_Thread_local` or `__thread`.
        const THREAD_LOCAL = 1 << 6;
        /// It is named in a `threadprivate` directive, or its common block is.
        const THREADPRIVATE = 1 << 7;
        /// It is named in a `groupprivate` directive.
        const GROUPPRIVATE = 1 << 8;
        /// It is declared for devices, by `enter`, `to` or a delimited `declare target`.
        const DECLARE_TARGET = 1 << 9;
        /// It is named in a `link` clause.
        const TARGET_LINK = 1 << 10;
        /// `intent(in)`, or with the next, `intent(inout)`.
        const INTENT_IN = 1 << 11;
        /// `intent(out)`.
        const INTENT_OUT = 1 << 12;
        /// `value`.
        const VALUE = 1 << 13;
        /// `optional`.
        const OPTIONAL = 1 << 14;
        /// `target`.
        const TARGET = 1 << 15;
        /// It shares storage through `equivalence`.
        const EQUIVALENCED = 1 << 16;
        /// It is a function's result variable.
        const RESULT = 1 << 17;
        /// Its type comes from Fortran's implicit rules.
        const IMPLICIT = 1 << 18;
        /// It is an intrinsic procedure or a compiler built-in.
        const INTRINSIC = 1 << 19;
        /// It is a `pure` procedure, or has GNU's `pure` or `const` attribute.
        const PURE = 1 << 20;
        /// It is an `elemental` procedure.
        const ELEMENTAL = 1 << 21;
        /// It is a `recursive` procedure.
        const RECURSIVE = 1 << 22;
        /// It is an `inline` function.
        const INLINE = 1 << 23;
        /// It never returns.
        const NO_RETURN = 1 << 24;
        /// A system header or intrinsic module declares it.
        const SYSTEM = 1 << 25;
        /// It is a Cray pointee.
        const CRAY_POINTEE = 1 << 26;
        /// `bind(c)`.
        const BIND_C = 1 << 27;
        /// `protected`.
        const PROTECTED = 1 << 28;
        /// A directive brings it in: an iterator, `omp_in` and the like.
        const DIRECTIVE_LOCAL = 1 << 29;
        /// A `declare variant` or `declare simd` directive applies to it.
        const HAS_VARIANTS = 1 << 30;
    }
}

/// A region of the item in which names are declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The scope around it. The outermost stands for the file or the enclosing module.
    pub parent: Option<ScopeId>,
    /// The procedure that it belongs to.
    pub procedure: Option<ProcedureId>,
    /// Its tokens.
    pub range: TokenRange,
    /// What it declares, in order.
    pub symbols: Vec<SymbolId>,
}
