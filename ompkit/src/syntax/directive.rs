//! Directives, their leaves, their clauses and the variables that they give an attribute.

use std::fmt;

use omp_ast::{ConstructId, Sharing};
use omp_ir::{ClauseKind, DirectiveKind, DirectiveName, Name};
use rustc_hash::FxHashMap;

use super::index::Id;
use super::node::handle;
use super::{Expression, Loop, Node, Statement, Symbol};
use crate::Span;

handle! {
    /// A directive as it is written, with what it applies to.
    Directive(ConstructId) = |node| node.cast::<Construct>().filter(|it| !node.tree[it.1].joined)?.1
}

handle! {
    /// One leaf of a [`Directive`]. `parallel for` has two.
    Construct(ConstructId) = |node| node.tree.construct_of(node.cast::<Statement>()?.1)?
}

handle! {
    /// A clause as it is written.
    Clause((ConstructId, usize)) = |node| match node.id() {
        Id::Clause(construct, index) => (construct, index),
        _ => return None,
    }
}

/// The attribute of a variable in a construct. It is displayed as `name: sharing`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable<'p> {
    /// The variable.
    pub symbol: Symbol<'p>,
    /// Its attribute.
    pub sharing: Sharing,
    /// The leaf that gives it.
    pub construct: Construct<'p>,
    rule: omp_ast::Rule,
}

impl<'p> Directive<'p> {
    /// Its leaves' kinds.
    pub fn name(self) -> DirectiveName {
        self.tree[self.1].name
    }

    /// Its name in its language, such as `parallel do`.
    pub fn spelling(self) -> String {
        self.name().spelling(self.language())
    }

    /// Its leaves, outermost first.
    pub fn leaves(self) -> impl Iterator<Item = Construct<'p>> {
        self.0.tree.leaves(self.1).filter_map(move |leaf| self.construct(leaf))
    }

    /// Its clauses, those of its `end` directive included.
    pub fn clauses(self) -> impl Iterator<Item = Clause<'p>> {
        self.0.children().filter_map(Node::cast)
    }

    /// Its first clause of `kind`.
    pub fn clause(self, kind: ClauseKind) -> Option<Clause<'p>> {
        self.clauses().find(|clause| clause.kind() == kind)
    }

    /// The block, loop nest or statement that it applies to.
    pub fn body(self) -> Option<Statement<'p>> {
        self.leaves().last()?.body()
    }

    /// The loops that it affects, outermost first.
    pub fn loops(self) -> Vec<Loop<'p>> {
        self.leaves().last().map(Construct::loops).unwrap_or_default()
    }

    /// Each variable from outside that it names, once, with the attribute that says most: that of the innermost leaf
    /// that does more than share it.
    pub fn variables(self) -> Vec<Variable<'p>> {
        let weight = |it: &Variable| match it.sharing {
            Sharing::Inherited => 0,
            Sharing::Shared => 1,
            _ => 2,
        };
        let (mut variables, mut places) = (Vec::<Variable>::new(), FxHashMap::default());
        for variable in self.leaves().flat_map(Construct::variables) {
            let place = *places.entry(variable.symbol.id).or_insert(variables.len());
            match variables.get_mut(place) {
                Some(old) if weight(&variable) >= weight(old) => *old = variable,
                Some(_) => {}
                None => variables.push(variable),
            }
        }
        variables
    }

    /// Where the directive itself is written.
    pub fn directive_span(self) -> Span {
        self.span_of(self.tree[self.1].directive)
    }

    /// Where its `end` directive is written.
    pub fn end_span(self) -> Option<Span> {
        Some(self.span_of(self.tree[self.1].end?))
    }
}

impl<'p> Construct<'p> {
    /// Which it is.
    pub fn kind(self) -> DirectiveKind {
        self.tree[self.1].kind
    }

    /// The directive that it is a leaf of.
    pub fn directive(self) -> Directive<'p> {
        self.enclosing().unwrap_or(Directive(self.0, self.1))
    }

    /// The written clauses that apply to this leaf.
    pub fn clauses(self) -> impl Iterator<Item = Clause<'p>> {
        let construct = &self.0.tree[self.1];
        construct.clauses.iter().take(construct.written).filter_map(move |clause| self.clause_at(clause.range.start))
    }

    /// What it applies to; for an outer leaf, the next leaf.
    pub fn body(self) -> Option<Statement<'p>> {
        Some(self.statement(self.tree[self.1].body?))
    }

    /// The loops that it affects, outermost first.
    pub fn loops(self) -> Vec<Loop<'p>> {
        let nest = self.analysis().facts.get(self.1).and_then(|facts| facts.nest.as_ref());
        nest.iter().flat_map(|nest| &nest.loops).filter_map(|it| self.statement(it.statement).cast()).collect()
    }

    /// The variables from outside that it names, in order of first mention. One that is both `firstprivate` and
    /// `lastprivate` is listed twice.
    pub fn variables(self) -> Vec<Variable<'p>> {
        let variables = self.analysis().facts.get(self.1).into_iter().flat_map(|facts| &facts.variables);
        variables.map(|&it| self.attribute(it)).collect()
    }

    /// The attribute that it gives `symbol`, if it names it.
    pub fn variable(self, symbol: Symbol<'p>) -> Option<Variable<'p>> {
        let facts = self.analysis().facts.get(self.1).filter(|_| symbol.root.item == self.item)?;
        Some(self.attribute(facts.variable(symbol.id)?))
    }

    fn attribute(self, it: omp_ast::Variable) -> Variable<'p> {
        Variable { symbol: self.symbol_for(it.symbol), sharing: it.sharing, construct: self, rule: it.rule }
    }
}

impl<'p> Clause<'p> {
    /// Which it is.
    pub fn kind(self) -> ClauseKind {
        self.model().kind
    }

    /// Its name, if it is an `ompx_` clause.
    pub fn extension(self) -> Option<Name> {
        self.model().extension()
    }

    /// Its expression or its list items.
    pub fn operands(self) -> Vec<Expression<'p>> {
        self.model().operands.iter().map(|&it| self.expression(it)).collect()
    }

    /// Whether it has a modifier or argument such as `dynamic` or `tofrom`.
    pub fn has(self, keyword: impl Into<omp_ir::Keyword>) -> bool {
        self.model().has(keyword)
    }

    fn model(self) -> &'p omp_ir::Clause<omp_ast::ExprId> {
        &self.0.tree[self.1.0].clauses[self.1.1]
    }
}

impl<'p> Variable<'p> {
    /// The rule that gave the attribute, as a phrase such as "iteration variable".
    pub fn reason(&self) -> String {
        let variable = omp_ast::Variable { symbol: self.symbol.id, sharing: self.sharing, rule: self.rule };
        self.construct.tree.explain_rule(self.construct.1, variable)
    }

    /// The clause that lists it, or the `default` or `defaultmap` clause that covers it.
    pub fn clause(&self) -> Option<Clause<'p>> {
        let (omp_ast::Rule::Clause(index) | omp_ast::Rule::Default(index)) = self.rule else { return None };
        self.construct.clause_at(self.construct.tree[self.construct.1].clauses.get(index)?.range.start)
    }
}

impl fmt::Display for Variable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.symbol, self.sharing)
    }
}

impl<'p> Node<'p> {
    /// The attribute that `symbol` has here: that which the innermost construct that decides one gives it.
    pub fn sharing(self, symbol: Symbol<'p>) -> Option<Variable<'p>> {
        let constructs = [self].into_iter().chain(self.ancestors()).filter_map(Self::cast::<Construct>);
        constructs.filter_map(|it| it.variable(symbol)).find(|it| it.sharing != Sharing::Inherited)
    }

    fn construct(self, id: ConstructId) -> Option<Construct<'p>> {
        Some(Construct(self.at(*self.index.constructs.get(&id)?), id))
    }

    fn clause_at(self, token: u32) -> Option<Clause<'p>> {
        self.at(*self.index.clauses.get(&token)?).cast()
    }
}
