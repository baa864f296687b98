//! The one traversal of a directive's operands.

use crate::{
    AllocatorSpecification, Clause, Declaration, Directive, IteratorSpecifier, Keyword, Name, Part, Token, TokenKind,
    TokenRange, TraitProperty, TraitSelector,
};

/// What an operand is, which tells a host how to parse it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Role {
    /// An expression.
    Expression,
    /// A variable, an array element or section, a member, or a Fortran `/common/` name (see [`common_block`]).
    Variable,
    /// Any lvalue or array section, perhaps with array shaping, or a `/common/` name.
    Locator,
    /// A variable, a procedure or a `/common/` name, as `declare target` lists them.
    Extended,
    /// The name of a procedure.
    Procedure,
    /// A parameter of the function that the directive is about. In `adjust_args` also a position or a range of them.
    Parameter,
    /// One element of a `sink` vector: an iteration variable, perhaps plus or minus an offset.
    SinkElement,
    /// An expression or the word `omp_fill`, in `counts`.
    Count,
    /// A type name.
    Type,
    /// The name of a new iterator, which is in scope for the rest of the clause. See [`Site::declared_type`].
    IteratorVariable,
    /// The name of a mapper's variable, which is in scope for the rest of the directive.
    MapperVariable,
    /// An expression, assignment or call over `omp_in` and `omp_out`.
    Combiner,
    /// `omp_priv = …` or a call, over `omp_priv` and `omp_orig`.
    Initializer,
    /// An expression, assignment or call over `omp_var` and `omp_step`.
    Inductor,
    /// An expression over `omp_step` and `omp_idx`.
    Collector,
    /// Tokens with no meaning in the base language: an unregistered extension, or a foreign runtime's name.
    Raw,
}

/// Where an operand stands.
#[derive(Debug)]
pub struct Site<'a, A> {
    /// What it is.
    pub role: Role,
    /// The innermost clause around it, which may be the directive's argument.
    pub clause: &'a Clause<A>,
    /// The innermost directive around it.
    pub directive: &'a Directive<A>,
    /// The type written for an iterator or a mapper's variable. It was the operand just before this one.
    pub declared_type: Option<&'a A>,
}

/// Converts operands for [`Directive::map_with`].
pub trait OperandMap<A> {
    /// What an operand becomes.
    type Output;

    /// Converts one operand. A directive's argument comes before its clauses. Within a clause the iterators come
    /// first: each one's bounds and step, its type, then its name.
    fn operand(&mut self, operand: &A, site: Site<'_, A>) -> Self::Output;

    /// Follows the last operand of `clause`, where its iterators go out of scope.
    fn leave_clause(&mut self, _clause: &Clause<A>) {}
}

/// The name between the slashes, if the operand at `range` is a Fortran `/common/` name.
pub fn common_block(tokens: &[Token], range: TokenRange) -> Option<Name> {
    match tokens.get(range.indices())? {
        [open, name, close] if open.kind == TokenKind::Slash && close.kind == TokenKind::Slash => Some(name.text),
        _ => None,
    }
}

impl<A> Directive<A> {
    /// Converts every operand, those of nested directives, selectors and iterators included.
    pub fn map<B>(&self, convert: impl FnMut(&A, Site<'_, A>) -> B) -> Directive<B> {
        struct Closure<F>(F);

        impl<A, B, F: FnMut(&A, Site<'_, A>) -> B> OperandMap<A> for Closure<F> {
            type Output = B;

            fn operand(&mut self, operand: &A, site: Site<'_, A>) -> B {
                self.0(operand, site)
            }
        }

        self.map_with(&mut Closure(convert))
    }

    /// Like [`map`](Self::map), for a converter that keeps scopes.
    pub fn map_with<M: OperandMap<A>>(&self, map: &mut M) -> Directive<M::Output> {
        let Self { name, form, name_range, range, .. } = *self;
        let argument = self.argument.as_ref().map(|clause| Box::new(Walk { map, directive: self, clause }.clause()));
        let clauses = self.clauses.iter().map(|clause| Walk { map, directive: self, clause }.clause()).collect();
        Directive { name, form, argument, clauses, name_range, range }
    }

    /// Visits every operand, in the order of [`map`](Self::map).
    pub fn for_each_operand(&self, visit: impl FnMut(&A, Site<'_, A>)) {
        self.map(visit);
    }
}

struct Walk<'a, A, M> {
    map: &'a mut M,
    directive: &'a Directive<A>,
    clause: &'a Clause<A>,
}

impl<A, M: OperandMap<A>> Walk<'_, A, M> {
    fn clause(&mut self) -> Clause<M::Output> {
        let clause @ &Clause { kind, old_spelling, range, .. } = self.clause;
        let mut iterators = clause.iterators().map(|it| self.iterator(it)).collect::<Vec<_>>().into_iter();
        let role = match clause.parts.first() {
            Some(Part::Extension(_, role)) => *role,
            _ => clause.syntax(self.directive.kind()).role(),
        };
        // The types of `declare reduction` give meaning to its combiner, so operands precede the other parts.
        let operands = clause.operands.iter().map(|operand| self.operand(operand, role)).collect();
        let parts = clause.parts.iter().filter_map(|part| match part {
            Part::Iterator(_) => iterators.next().map(|it| Part::Iterator(Box::new(it))),
            _ => Some(self.part(part)),
        });
        let parts = parts.collect();
        self.map.leave_clause(clause);
        Clause { kind, old_spelling, parts, operands, range }
    }

    fn part(&mut self, part: &Part<A>) -> Part<M::Output> {
        match part {
            Part::Keyword(keyword) => Part::Keyword(*keyword),
            Part::Identifier(identifier) => Part::Identifier(*identifier),
            Part::Extension(name, role) => Part::Extension(*name, *role),
            Part::DirectiveName(name) => Part::DirectiveName(*name),
            Part::Construct(name) => Part::Construct(*name),
            Part::Value(keyword, value) => Part::Value(*keyword, self.operand(value, value_role(*keyword))),
            Part::Group(keyword, parts) => Part::Group(*keyword, parts.iter().map(|it| self.part(it)).collect()),
            Part::Iterator(iterator) => Part::Iterator(Box::new(self.iterator(iterator))),
            Part::Declaration(it) => Part::Declaration(Box::new(self.declaration(it, Role::MapperVariable))),
            Part::Allocator(it) => Part::Allocator(Box::new(AllocatorSpecification {
                memspace: self.optional(&it.memspace),
                traits: self.optional(&it.traits),
                allocator: self.operand(&it.allocator, Role::Expression),
            })),
            Part::Selector(selector) => Part::Selector(Box::new(self.selector(selector))),
            Part::Directive(directive) => Part::Directive(Box::new(directive.map_with(self.map))),
        }
    }

    fn iterator(&mut self, iterator: &IteratorSpecifier<A>) -> IteratorSpecifier<M::Output> {
        IteratorSpecifier {
            begin: self.operand(&iterator.begin, Role::Expression),
            end: self.operand(&iterator.end, Role::Expression),
            step: self.optional(&iterator.step),
            declaration: self.declaration(&iterator.declaration, Role::IteratorVariable),
        }
    }

    fn declaration(&mut self, declaration: &Declaration<A>, role: Role) -> Declaration<M::Output> {
        let declared_type = declaration.ty.as_ref();
        let ty = declared_type.map(|ty| self.operand(ty, Role::Type));
        let site = Site { role, clause: self.clause, directive: self.directive, declared_type };
        Declaration { ty, variable: self.map.operand(&declaration.variable, site) }
    }

    fn selector(&mut self, selector: &TraitSelector<A>) -> TraitSelector<M::Output> {
        let score = self.optional(&selector.score);
        let role = if matches!(selector.name, crate::Trait::Other(_)) { Role::Raw } else { Role::Expression };
        let properties = selector.properties.iter().map(|property| match property {
            TraitProperty::Name(name) => TraitProperty::Name(*name),
            TraitProperty::Expression(it) => TraitProperty::Expression(self.operand(it, role)),
            TraitProperty::Clause(clause) => {
                TraitProperty::Clause(Walk { map: &mut *self.map, directive: self.directive, clause }.clause())
            }
        });
        TraitSelector { set: selector.set, name: selector.name, score, properties: properties.collect() }
    }

    fn optional(&mut self, expression: &Option<A>) -> Option<M::Output> {
        expression.as_ref().map(|it| self.operand(it, Role::Expression))
    }

    fn operand(&mut self, operand: &A, role: Role) -> M::Output {
        self.map.operand(operand, Site { role, clause: self.clause, directive: self.directive, declared_type: None })
    }
}

fn value_role(keyword: Keyword) -> Role {
    match keyword {
        Keyword::Combiner => Role::Combiner,
        Keyword::Base => Role::Procedure,
        Keyword::StepType => Role::Type,
        Keyword::In | Keyword::Out | Keyword::Inout | Keyword::Mutexinoutset | Keyword::Inoutset => Role::Locator,
        _ => Role::Expression,
    }
}
