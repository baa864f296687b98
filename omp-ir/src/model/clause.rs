//! Clauses. All have one representation, so that a new clause of a known shape needs only a row in the table.

use smallvec::SmallVec;

use crate::{
    ClauseKind, Directive, DirectiveKind, DirectiveName, Keyword, KeywordSet, Name, ReductionOperator, Role, Syntax,
    TokenRange, TraitProperty, TraitSelector,
};

/// A clause, or the argument of a directive.
///
/// | Written | Read with |
/// |---|---|
/// | `num_threads(n)`, `nowait(c)` | [`expression`](Self::expression) |
/// | `private(a, b)`, `sizes(4, 4)` | [`list`](Self::list) |
/// | `if(parallel: c)` | [`directive_name`](Self::directive_name), `expression` |
/// | `schedule(monotonic: dynamic, n)` | `keyword::<ScheduleKind>()`, `has(Keyword::Monotonic)`, `expression` |
/// | `reduction(task, +: s)` | [`reduction_identifier`](Self::reduction_identifier), `has(Keyword::Task)`, `list` |
/// | `linear(i: 2)`, `linear(i: step(2))` | `list`, `value(Keyword::Step)` |
/// | `aligned(p: 64)` | `list`, `value(Keyword::Alignment)` |
/// | `allocate(h: x)`, `allocate(allocator(h), align(8): x)` | `value(Keyword::Allocator)`, `value(Keyword::Align)` |
/// | `num_teams(lo: hi)` | `value(Keyword::LowerBound)`, `expression` |
/// | `map(mapper(m), iterator(i=0:n), to: p[i])` | [`mapper`](Self::mapper), [`iterators`](Self::iterators), `keyword::<MapType>()` |
/// | `depend(out: omp_all_memory)` | `has(Keyword::OmpAllMemory)`; it is not in the list |
/// | `doacross(sink: i - 1)`, `depend(sink: i - 1)` | `keyword::<DoacrossType>()`, `list` |
/// | `doacross(sink: omp_cur_iteration - 1)` | `has(Keyword::OmpCurIteration)`; the list is empty |
/// | `when(user={…}: parallel)` | [`selectors`](Self::selectors), [`directives`](Self::directives) |
/// | `apply(grid(1): reverse)` | `keyword::<LoopModifier>()`, `values(Keyword::Grid)`, `directives` |
///
/// ```
/// use omp_ir::{Clause, ClauseKind, ScheduleKind};
/// let clause = Clause::new(ClauseKind::Schedule).with_keyword(ScheduleKind::Dynamic).with_operand("n / 4");
/// assert_eq!(clause.keyword(), Some(ScheduleKind::Dynamic));
/// assert_eq!(clause.expression(), Some(&"n / 4"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Clause<E = TokenRange> {
    /// Which clause it is.
    pub kind: ClauseKind,
    /// Whether it has the older of two spellings with one meaning: `default` for `otherwise`, `to` for `enter`,
    /// `depend` for `doacross`, `linear(val(x): 2)`, `allocate(handle: x)` or `uses_allocators(a(traits))`.
    pub old_spelling: bool,
    /// Its modifiers and whatever else is OpenMP's own syntax, in the order written.
    pub parts: SmallVec<[Part<E>; 1]>,
    /// Its expression or list items.
    pub operands: SmallVec<[E; 2]>,
    /// Its tokens, from its name to its closing parenthesis.
    pub range: TokenRange,
}

/// A modifier of a clause, or an argument that is not in the base language.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Part<E = TokenRange> {
    /// A keyword or a predefined reduction identifier.
    Keyword(Keyword),
    /// An operand with a purpose, such as `step(2)`.
    Value(Keyword, E),
    /// A name that is no variable: of a critical section, a declared reduction or induction, or a mapper.
    Identifier(Identifier),
    /// The name of an implementation's own clause or directive, and the role of its operands.
    Extension(Name, Role),
    /// A directive-name modifier.
    DirectiveName(DirectiveName),
    /// A directive that `absent`, `contains` or `cancel` names.
    Construct(DirectiveName),
    /// A modifier with parts of its own: `interop(…)`, `prefer_type(…)`, a `{…}` preference or `original(…)`.
    Group(Keyword, Box<[Part<E>]>),
    /// One iterator of an `iterator` modifier.
    Iterator(Box<IteratorSpecifier<E>>),
    /// The variable of `declare mapper`.
    Declaration(Box<Declaration<E>>),
    /// One allocator of `uses_allocators`.
    Allocator(Box<AllocatorSpecification<E>>),
    /// One trait of a context selector.
    Selector(Box<TraitSelector<E>>),
    /// A directive inside `when`, `otherwise` or `apply`.
    Directive(Box<Directive<E>>),
}

/// A name that the base language does not look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Identifier {
    /// The name.
    pub name: Name,
    /// Its tokens.
    pub range: TokenRange,
}

/// A variable that a directive declares.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Declaration<E = TokenRange> {
    /// Its type, without Fortran's `::`. An iterator without one is an `int` or a default `integer`.
    pub ty: Option<E>,
    /// Its name.
    pub variable: E,
}

/// `[type] name = begin : end [: step]`. C leaves `end` out of the range; Fortran includes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct IteratorSpecifier<E = TokenRange> {
    /// The iterator.
    pub declaration: Declaration<E>,
    /// Its first value.
    pub begin: E,
    /// Its bound.
    pub end: E,
    /// Its step, if not 1.
    pub step: Option<E>,
}

/// An allocator that a `target` region uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct AllocatorSpecification<E = TokenRange> {
    /// A predefined allocator, or the variable that receives the new one.
    pub allocator: E,
    /// Its memory space.
    pub memspace: Option<E>,
    /// Its array of traits.
    pub traits: Option<E>,
}

/// What a reduction or induction is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReductionIdentifier {
    /// A predefined one, which a program may also declare for its own types.
    Operator(ReductionOperator),
    /// Any other name, or a Fortran operator such as `.add.`.
    Name(Name),
}

/// Filters a clause's parts by a pattern.
macro_rules! parts {
    ($clause:expr, $pattern:pat $(if $guard:expr)? => $result:expr) => {
        $clause.parts.iter().filter_map(move |part| match part {
            $pattern $(if $guard)? => Some($result),
            _ => None,
        })
    };
}

impl<E> Clause<E> {
    /// A clause with no argument and no place in the source.
    #[inline]
    pub fn new(kind: ClauseKind) -> Self {
        let range = TokenRange::default();
        Self { kind, old_spelling: false, parts: SmallVec::new(), operands: SmallVec::new(), range }
    }

    /// Adds a part.
    pub fn with_part(mut self, part: Part<E>) -> Self {
        self.parts.push(part);
        self
    }

    /// Adds a keyword argument, a modifier or a reduction operator.
    pub fn with_keyword(self, keyword: impl Into<Keyword>) -> Self {
        self.with_part(Part::Keyword(keyword.into()))
    }

    /// Adds a modifier with an operand, such as a step.
    pub fn with_value(self, keyword: Keyword, value: E) -> Self {
        self.with_part(Part::Value(keyword, value))
    }

    /// Adds an expression or a list item.
    pub fn with_operand(self, operand: E) -> Self {
        self.with_list([operand])
    }

    /// Adds list items.
    pub fn with_list(mut self, items: impl IntoIterator<Item = E>) -> Self {
        self.operands.extend(items);
        self
    }

    /// Places it in the source.
    pub fn at(self, range: TokenRange) -> Self {
        Self { range, ..self }
    }

    pub(crate) fn clear_ranges(&mut self) {
        self.range = TokenRange::default();
        for part in &mut self.parts {
            match part {
                Part::Identifier(identifier) => identifier.range = TokenRange::default(),
                Part::Directive(directive) => directive.clear_ranges(),
                Part::Selector(selector) => selector.properties.iter_mut().for_each(|property| {
                    if let TraitProperty::Clause(clause) = property {
                        clause.clear_ranges();
                    }
                }),
                _ => {}
            }
        }
    }

    /// Its shape, which for an argument depends on the directive that has it.
    pub(crate) fn syntax(&self, directive: DirectiveKind) -> &'static Syntax {
        if self.kind == ClauseKind::Argument { &directive.spec().argument } else { &self.kind.spec().syntax }
    }

    /// Its expression, or the first of several.
    pub fn expression(&self) -> Option<&E> {
        self.operands.first()
    }

    /// Its list items or expressions.
    pub fn list(&self) -> &[E] {
        &self.operands
    }

    /// Its keywords, arguments and modifiers alike.
    pub fn keywords(&self) -> impl Iterator<Item = Keyword> {
        parts!(self, Part::Keyword(keyword) => *keyword)
    }

    /// Its keyword from the set `K`.
    pub fn keyword<K: KeywordSet>(&self) -> Option<K> {
        self.keywords().filter_map(K::from_keyword).min()
    }

    /// Whether it has `keyword` as an argument or modifier.
    pub fn has(&self, keyword: impl Into<Keyword>) -> bool {
        let keyword = keyword.into();
        self.keywords().any(|it| it == keyword)
    }

    /// The operand of the modifier `keyword`.
    pub fn value(&self, keyword: Keyword) -> Option<&E> {
        self.values(keyword).next()
    }

    /// Every operand of the modifier `keyword`.
    pub fn values(&self, keyword: Keyword) -> impl Iterator<Item = &E> {
        parts!(self, Part::Value(it, value) if *it == keyword => value)
    }

    /// The contents of each modifier `keyword(…)` that has parts of its own.
    pub fn groups(&self, keyword: Keyword) -> impl Iterator<Item = &[Part<E>]> {
        parts!(self, Part::Group(it, parts) if *it == keyword => &**parts)
    }

    /// The name of its critical section, declared reduction or mapper.
    pub fn identifier(&self) -> Option<Identifier> {
        parts!(self, Part::Identifier(identifier) => *identifier).next()
    }

    /// The name in its `mapper` modifier, which may be `default`.
    pub fn mapper(&self) -> Option<Name> {
        self.identifier().map(|it| it.name)
    }

    /// The identifier of a reduction or induction.
    pub fn reduction_identifier(&self) -> Option<ReductionIdentifier> {
        let name = || self.identifier().map(|it| ReductionIdentifier::Name(it.name));
        self.keyword().map(ReductionIdentifier::Operator).or_else(name)
    }

    /// The name of an implementation's own clause.
    pub fn extension(&self) -> Option<Name> {
        parts!(self, Part::Extension(name, _) => *name).next()
    }

    /// Its directive-name modifier, which limits it to some leaves of a compound directive.
    pub fn directive_name(&self) -> Option<DirectiveName> {
        parts!(self, Part::DirectiveName(name) => *name).next()
    }

    /// The directives that `absent` or `contains` lists.
    pub fn constructs(&self) -> impl Iterator<Item = DirectiveName> {
        parts!(self, Part::Construct(name) => *name)
    }

    /// Its iterators, outermost first.
    pub fn iterators(&self) -> impl Iterator<Item = &IteratorSpecifier<E>> {
        parts!(self, Part::Iterator(iterator) => &**iterator)
    }

    /// The variable of `declare mapper`.
    pub fn declaration(&self) -> Option<&Declaration<E>> {
        parts!(self, Part::Declaration(declaration) => &**declaration).next()
    }

    /// The allocators of `uses_allocators`.
    pub fn allocators(&self) -> impl Iterator<Item = &AllocatorSpecification<E>> {
        parts!(self, Part::Allocator(allocator) => &**allocator)
    }

    /// The traits of its context selector.
    pub fn selectors(&self) -> impl Iterator<Item = &TraitSelector<E>> {
        parts!(self, Part::Selector(selector) => &**selector)
    }

    /// The directives it holds. A `when` or `otherwise` with none stands for `nothing`.
    pub fn directives(&self) -> impl Iterator<Item = &Directive<E>> {
        parts!(self, Part::Directive(directive) => &**directive)
    }
}
