//! Directives and their names.

use std::fmt;
use std::ops::Deref;

use crate::{
    Association, Clause, ClauseKind, ClauseSet, DirectiveKind, EndRule, Keyword, Language, MemoryOrder, Name,
    TokenRange,
};

/// One directive.
///
/// | Written | Read with |
/// |---|---|
/// | `critical(name)` | [`identifier`](Self::identifier) |
/// | `flush(a, b)`, `threadprivate(a)`, `depobj(o)`, `declare simd(procedure)` | [`list`](Self::list) |
/// | `declare variant(base: variant)` | `list` for the variant, [`base_function`](Self::base_function) |
/// | `declare reduction(id: types: combiner)` | the argument's `reduction_identifier`, `list`, [`combiner`](Self::combiner) |
/// | `declare mapper(id: type v)` | `identifier`, the argument's `declaration` |
/// | `cancel for` | [`cancelled`](Self::cancelled) |
///
/// ```
/// use omp_ir::{Clause, ClauseKind, Directive, DirectiveKind};
/// let directive = Directive::new([DirectiveKind::Parallel, DirectiveKind::For])
///     .with_clause(Clause::new(ClauseKind::Private).with_list(["a", "b"]));
/// assert_eq!(directive.items(ClauseKind::Private).count(), 2);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Directive<E = TokenRange> {
    /// Its leaves.
    pub name: DirectiveName,
    /// Whether `begin` or `end` comes before the name.
    pub form: Form,
    /// What stands in parentheses after the name, as a clause of kind [`ClauseKind::Argument`].
    pub argument: Option<Box<Clause<E>>>,
    /// Its clauses, in the order written.
    pub clauses: Vec<Clause<E>>,
    /// The tokens of its name, with any `begin` or `end`.
    pub name_range: TokenRange,
    /// All its tokens, without the sentinel.
    pub range: TokenRange,
}

/// The word before a directive's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Form {
    /// None.
    #[default]
    Plain,
    /// `begin`.
    Begin,
    /// `end`.
    End,
}

/// The leaves of a directive's name, outermost first. It dereferences to a slice that is never empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DirectiveName {
    leaves: [DirectiveKind; Self::MAX_LEAVES],
    length: u8,
}

impl DirectiveName {
    /// No legal name has more leaves.
    pub const MAX_LEAVES: usize = 11;

    /// The name with these leaves, legal or not, if there are between one and [`Self::MAX_LEAVES`].
    pub fn from_leaves(leaves: &[DirectiveKind]) -> Option<Self> {
        let (first, rest) = leaves.split_first()?;
        rest.iter().try_fold(Self::from(*first), |name, leaf| name.followed_by(*leaf))
    }

    #[inline]
    pub(crate) fn followed_by(mut self, leaf: DirectiveKind) -> Option<Self> {
        *self.leaves.get_mut(usize::from(self.length))? = leaf;
        self.length += 1;
        Some(self)
    }

    /// The first leaf.
    #[inline]
    pub fn outermost(self) -> DirectiveKind {
        self.leaves[0]
    }

    /// The last leaf.
    #[inline]
    pub fn innermost(self) -> DirectiveKind {
        self.leaves[usize::from(self.length) - 1]
    }

    /// Whether it has several leaves.
    pub fn is_compound(self) -> bool {
        self.length > 1
    }

    /// The name with `leaf` added at the end, if that is legal.
    #[inline]
    pub fn extended(mut self, leaf: DirectiveKind) -> Option<Self> {
        self.push(leaf).then_some(self)
    }

    /// Adds `leaf` if that is legal, and tells whether it was.
    #[inline]
    pub(crate) fn push(&mut self, leaf: DirectiveKind) -> bool {
        let is_legal = crate::table::can_extend(self, leaf) && self.len() < Self::MAX_LEAVES;
        if is_legal {
            self.leaves[usize::from(self.length)] = leaf;
            self.length += 1;
        }
        is_legal
    }

    /// Whether `language` has it in `form`.
    pub fn has_form(self, form: Form, language: Language) -> bool {
        crate::table::has_form(self, form, language)
    }

    /// The clauses that it takes in `form`.
    pub fn clauses_in_form(self, form: Form) -> ClauseSet {
        crate::table::clauses_in_form(self, form)
    }

    /// What it applies to. See [`Directive::association`], which also knows what clauses change.
    pub fn association(self) -> Association {
        self.innermost().spec().association
    }

    /// The clauses that one of its leaves accepts, less those that the combination forbids.
    pub fn allowed_clauses(self) -> ClauseSet {
        crate::table::allowed_clauses(self)
    }

    /// The leaves that accept a clause of `kind`.
    pub fn leaves_accepting(&self, kind: ClauseKind) -> impl DoubleEndedIterator<Item = DirectiveKind> {
        self.iter().copied().filter(move |leaf| leaf.accepts(kind))
    }

    /// How `language` writes it.
    pub fn spelling(self, language: Language) -> String {
        let words = self.iter().map(|leaf| leaf.spelling(language));
        let joined = |word: &str| if self.is_compound() { word.replace(' ', "_") } else { word.to_owned() };
        words.map(joined).collect::<Vec<_>>().join(" ")
    }
}

impl Deref for DirectiveName {
    type Target = [DirectiveKind];

    #[inline]
    fn deref(&self) -> &[DirectiveKind] {
        &self.leaves[..usize::from(self.length)]
    }
}

impl From<DirectiveKind> for DirectiveName {
    #[inline]
    fn from(leaf: DirectiveKind) -> Self {
        Self { leaves: [leaf; Self::MAX_LEAVES], length: 1 }
    }
}

impl<const N: usize> From<[DirectiveKind; N]> for DirectiveName {
    fn from(leaves: [DirectiveKind; N]) -> Self {
        const { assert!(N >= 1 && N <= Self::MAX_LEAVES) };
        let mut name = Self { length: N as u8, ..Self::from(leaves[0]) };
        name.leaves[..N].copy_from_slice(&leaves);
        name
    }
}

impl PartialEq<DirectiveKind> for DirectiveName {
    fn eq(&self, leaf: &DirectiveKind) -> bool {
        **self == [*leaf]
    }
}

impl fmt::Debug for DirectiveName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<E> Directive<E> {
    /// A directive with no clause and no place in the source.
    #[inline]
    pub fn new(name: impl Into<DirectiveName>) -> Self {
        let range = TokenRange::default();
        Self { name: name.into(), form: Form::Plain, argument: None, clauses: Vec::new(), name_range: range, range }
    }

    /// Makes it a `begin` or `end` directive.
    pub fn with_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    /// Adds a clause, or sets the argument if that is its kind.
    pub fn with_clause(mut self, clause: Clause<E>) -> Self {
        match clause.kind {
            ClauseKind::Argument => self.argument = Some(Box::new(clause)),
            _ => self.clauses.push(clause),
        }
        self
    }

    /// Empties the ranges of its name, clauses and identifiers, so that directives compare by meaning and spelling.
    pub fn without_ranges(mut self) -> Self {
        self.clear_ranges();
        self
    }

    pub(crate) fn clear_ranges(&mut self) {
        (self.name_range, self.range) = Default::default();
        self.argument.as_deref_mut().into_iter().chain(&mut self.clauses).for_each(Clause::clear_ranges);
    }

    /// Its only leaf, or the outermost of a compound directive.
    pub fn kind(&self) -> DirectiveKind {
        self.name.outermost()
    }

    /// Its first clause of `kind`.
    pub fn clause(&self, kind: ClauseKind) -> Option<&Clause<E>> {
        self.clauses_of(kind).next()
    }

    /// Its clauses of `kind`.
    pub fn clauses_of(&self, kind: ClauseKind) -> impl Iterator<Item = &Clause<E>> {
        self.clauses.iter().filter(move |clause| clause.kind == kind)
    }

    /// Whether it has a clause of `kind`. Since 6.0 a flag such as `nowait` may have a condition as its expression.
    pub fn has(&self, kind: ClauseKind) -> bool {
        self.clause(kind).is_some()
    }

    /// The expression of its first clause of `kind`.
    pub fn expression(&self, kind: ClauseKind) -> Option<&E> {
        self.clause(kind)?.expression()
    }

    /// The list items of all its clauses of `kind`.
    pub fn items(&self, kind: ClauseKind) -> impl Iterator<Item = &E> {
        self.clauses_of(kind).flat_map(Clause::list)
    }

    /// The operands of its argument.
    pub fn list(&self) -> &[E] {
        self.argument.as_ref().map_or(&[], |argument| argument.list())
    }

    /// The name of its critical section, mapper or reduction.
    pub fn identifier(&self) -> Option<Name> {
        Some(self.argument.as_ref()?.identifier()?.name)
    }

    /// The name of an implementation's own directive.
    pub fn extension(&self) -> Option<Name> {
        self.argument.as_ref()?.extension()
    }

    /// The base function that `declare variant` names before its variant.
    pub fn base_function(&self) -> Option<&E> {
        self.argument.as_ref()?.value(Keyword::Base)
    }

    /// The combiner of `declare reduction`, from its argument or its clause.
    pub fn combiner(&self) -> Option<&E> {
        self.argument.as_ref()?.value(Keyword::Combiner).or_else(|| self.expression(ClauseKind::Combiner))
    }

    /// The construct that `cancel` or `cancellation point` names.
    pub fn cancelled(&self) -> Option<DirectiveKind> {
        Some(self.clause(ClauseKind::CancelConstruct)?.constructs().next()?.outermost())
    }

    /// The memory order that a clause of `atomic` or `flush` gives.
    pub fn memory_order(&self) -> Option<MemoryOrder> {
        self.clauses.iter().find_map(|clause| clause.kind.memory_order())
    }

    /// What it applies to when written in `language`. An `end` directive answers for its name alone.
    pub fn association(&self, language: Language) -> Association {
        let is_bare = self.argument.is_none() && self.clauses.is_empty();
        match self.kind() {
            _ if self.form == Form::Begin => Association::Delimited,
            DirectiveKind::Ordered if self.has(ClauseKind::Doacross) => Association::None,
            DirectiveKind::DeclareTarget if is_bare && language == Language::C => Association::Delimited,
            DirectiveKind::DeclareSimd | DirectiveKind::DeclareVariant if language == Language::Fortran => {
                Association::None
            }
            DirectiveKind::Nothing if self.has(ClauseKind::Apply) => Association::LoopNest,
            _ => self.name.association(),
        }
    }

    /// Whether an `end` directive closes it in `language`. A required one may still be left out after a Fortran
    /// `block` construct, and `atomic` needs one only around two statements.
    pub fn end_rule(&self, language: Language) -> EndRule {
        match (self.association(language), language) {
            (Association::Delimited, _) => EndRule::Required,
            (Association::Block, Language::Fortran) => EndRule::Required,
            (Association::Statement | Association::LoopNest | Association::LoopSequence, Language::Fortran) => {
                EndRule::Optional
            }
            _ => EndRule::Never,
        }
    }
}

impl ClauseKind {
    /// The memory order that it stands for, if it is such a clause.
    pub fn memory_order(self) -> Option<MemoryOrder> {
        match self {
            Self::SeqCst => Some(MemoryOrder::SeqCst),
            Self::AcqRel => Some(MemoryOrder::AcqRel),
            Self::Release => Some(MemoryOrder::Release),
            Self::Acquire => Some(MemoryOrder::Acquire),
            Self::Relaxed => Some(MemoryOrder::Relaxed),
            _ => None,
        }
    }
}
