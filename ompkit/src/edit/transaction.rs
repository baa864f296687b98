//! Edits that take effect together.

use omp_ast::edit::{Cause, Edits, Line, Refusal, Side, written_span};
use omp_ir::TokenRange;
use rustc_hash::FxHashMap;

use super::copy::check_place;
use super::names::Names;
use super::place::{Slot, check_conditionals, check_statement};
use super::precedence::Level;
use super::print_expr::Printer;
use super::print_stmt::{Shape, opens_block, wrapped};
use super::{Changes, Exit, Expr, Local, Phrase, Stmt, implicit, stmt, trial};
use crate::syntax::{Call, Clause, Directive, Expression, Node, Symbol, Type};
use crate::{Project, Unit};

/// The function whose argument [`Transaction::type_of`] has the front end read.
const PROBE: &str = "ompk_probe";

/// Edits to any files of a project, from [`Project::edit`]. They are all placed by the source as it is, and nothing
/// changes until their [`Changes`] are applied. An edit that is refused leaves the transaction as it was.
///
/// Where a method takes a statement, a [`Loop`](crate::syntax::Loop), a [`Directive`] with its body and a
/// [`Procedure`](crate::syntax::Procedure) serve too.
pub struct Transaction<'p> {
    project: &'p Project,
    names: Names<'p>,
    steps: Vec<(Node<'p>, Step)>,
}

#[derive(Clone)]
enum Step {
    Before(Vec<Line>),
    After(Vec<Line>),
    Around(Vec<Line>, Vec<Line>, Shape),
    Instead(Vec<Line>, Shape),
    Text(Vec<u8>),
    /// A Fortran declaration, which goes before all else at its statement.
    Declare(String),
    AddClauses(TokenRange, String),
    RemoveClause,
    /// A directive's new text, or none.
    Directive(TokenRange, Option<String>),
}

impl Project {
    /// Starts a set of edits.
    pub fn edit(&self) -> Transaction<'_> {
        Transaction { project: self, names: Names::new(self), steps: Vec::new() }
    }
}

impl<'p> Transaction<'p> {
    /// A variable for code that lands in the procedure around `near`. Its name is like `hint`, and is none that the
    /// procedure spells, no macro, and no other of this transaction's there.
    pub fn fresh(&mut self, near: impl Into<Node<'p>>, hint: &str, ty: &Type) -> Local {
        Local { name: self.names.fresh(near.into(), hint), ty: ty.clone() }
    }

    /// A name for the end of a [`Stmt::escapable`], as fresh as a variable's.
    pub fn exit(&mut self, near: impl Into<Node<'p>>, hint: &str) -> Exit {
        Exit(self.names.fresh(near.into(), hint))
    }

    /// Refuses unless the name of `symbol`, which may be from another procedure, means the same at `at`.
    pub fn check_visible(&self, at: impl Into<Node<'p>>, symbol: Symbol<'p>) -> Result<(), Refusal> {
        self.names.check_visible(at.into(), [symbol])
    }

    /// The type that `expr` has just before `statement`, as that language's front end finds it.
    pub fn type_of(&mut self, statement: impl Into<Node<'p>>, expr: &Expr<'p>) -> Result<Type, Refusal> {
        let node = statement.into();
        let lines = self.lines(node, &Stmt::call(PROBE, [expr.clone()]))?;
        let changes = self.changes(vec![(node, Step::Before(lines))])?;
        let (project, units) = trial::project(self.project, &changes, &[node.unit()]);
        let probe = units.iter().flat_map(|&unit| project.find::<Call>(unit)).find(|it| it.callee().text() == PROBE);
        let ty = probe
            .and_then(|it| Some(it.arguments().first()?.1.ty().clone()))
            .filter(|it| it.class() != omp_ast::TypeClass::Unknown);
        ty.ok_or_else(|| Refusal { cause: Cause::Invalid, ..node.refusal("the expression has no type here") })
    }

    /// Puts `new` before `statement`, and after its label.
    pub fn insert_before(&mut self, statement: impl Into<Node<'p>>, new: Stmt<'p>) -> Result<(), Refusal> {
        let node = statement.into();
        let lines = self.lines(node, &new)?;
        self.add(node, Step::Before(lines))
    }

    /// Puts `new` after `statement`.
    pub fn insert_after(&mut self, statement: impl Into<Node<'p>>, new: Stmt<'p>) -> Result<(), Refusal> {
        let node = statement.into();
        let lines = self.lines(node, &new)?;
        self.add(node, Step::After(lines))
    }

    /// Puts `new` in the place of `statement`.
    pub fn replace(&mut self, statement: impl Into<Node<'p>>, new: Stmt<'p>) -> Result<(), Refusal> {
        let node = statement.into();
        check_conditionals(node, node.source())?;
        let lines = self.lines(node, &new)?;
        self.add(node, Step::Instead(lines, new.shape()))
    }

    /// Removes `statement`. An empty one stays where the language needs one.
    pub fn remove(&mut self, statement: impl Into<Node<'p>>) -> Result<(), Refusal> {
        self.replace(statement, Stmt::nothing())
    }

    /// Puts `statement` into the code that `around` makes, which must hold its argument once. The statement's own
    /// text stays, so other edits may lie inside it. A later wrapper goes around an earlier one.
    pub fn wrap(
        &mut self,
        statement: impl Into<Node<'p>>,
        around: impl FnOnce(Stmt<'p>) -> Stmt<'p>,
    ) -> Result<(), Refusal> {
        let (node, new) = (statement.into(), around(stmt::Form::Wrapped.into()));
        let lines = self.lines(node, &new)?;
        match lines.split(|line| line.text == wrapped().text).collect::<Vec<_>>()[..] {
            [before, after] => self.add(node, Step::Around(before.to_vec(), after.to_vec(), new.shape())),
            _ => Err(Refusal { cause: Cause::Invalid, ..node.refusal("the wrapper must hold the statement once") }),
        }
    }

    /// Puts `new` in the place of `expression`, in parentheses if it needs them.
    pub fn replace_expression(
        &mut self,
        expression: impl Into<Expression<'p>>,
        new: impl Into<Expr<'p>>,
    ) -> Result<(), Refusal> {
        let expression = expression.into();
        let (node, range) = (expression.0, expression.range());
        let printed = Printer::new(node, &mut self.names).expr(&new.into())?;
        check_place(expression, &printed)?;
        // A macro may use its argument in other places too.
        let is_argument = node.origins().expansion(range.start).is_some_and(|it| !range.contains_range(it.tokens));
        self.add(node, Step::Text(printed.at(if is_argument { Level::Primary } else { Level::needed_for(expression) })))
    }

    /// Makes `statement` the body of a new directive, with an `end` directive where the language needs one.
    pub fn add_directive(
        &mut self,
        statement: impl Into<Node<'p>>,
        directive: impl Into<Phrase<'p>>,
    ) -> Result<(), Refusal> {
        self.wrap(statement, |body| Stmt::directive(directive, Some(body)))
    }

    /// Writes `new` in the place of a directive, and renames its `end` directive. Its body stays.
    pub fn replace_directive(&mut self, directive: Directive<'p>, new: impl Into<Phrase<'p>>) -> Result<(), Refusal> {
        let lines = self.lines(directive.0, &Stmt::directive(new, None))?;
        let mut texts = lines.into_iter().map(|line| String::from_utf8_lossy(&line.text).into_owned());
        let (text, end, it) = (texts.next(), texts.next(), &directive.tree[directive.1]);
        self.attempt(|this| {
            this.add(directive.0, Step::Directive(it.directive, text))?;
            match (it.end, end) {
                (Some(range), end) => this.add(directive.0, Step::Directive(range, end)),
                (None, Some(end)) => {
                    this.add(directive.0, Step::After(vec![Line::new(omp_ast::edit::LineKind::Directive, end)]))
                }
                (None, None) => Ok(()),
            }
        })
    }

    /// Removes a directive and its `end` directive. Its body stays.
    pub fn remove_directive(&mut self, directive: Directive<'p>) -> Result<(), Refusal> {
        let it = &directive.tree[directive.1];
        self.attempt(|this| {
            [it.directive]
                .into_iter()
                .chain(it.end)
                .try_for_each(|range| this.add(directive.0, Step::Directive(range, None)))
        })
    }

    /// Adds one or more clauses to a directive.
    pub fn add_clause(&mut self, directive: Directive<'p>, clause: impl Into<Phrase<'p>>) -> Result<(), Refusal> {
        let text = Printer::new(directive.0, &mut self.names).phrase(&clause.into())?;
        self.add(directive.0, Step::AddClauses(directive.tree[directive.1].directive, text))
    }

    /// Writes `new` in the place of a clause.
    pub fn replace_clause(&mut self, clause: Clause<'p>, new: impl Into<Phrase<'p>>) -> Result<(), Refusal> {
        let text = Printer::new(clause.0, &mut self.names).phrase(&new.into())?;
        self.add(clause.0, Step::Text(text.into()))
    }

    /// Removes a clause.
    pub fn remove_clause(&mut self, clause: Clause<'p>) -> Result<(), Refusal> {
        self.add(clause.0, Step::RemoveClause)
    }

    /// Runs `edits`, and takes back all that they did if they are refused.
    pub fn attempt<T>(&mut self, edits: impl FnOnce(&mut Self) -> Result<T, Refusal>) -> Result<T, Refusal> {
        let count = self.steps.len();
        edits(self).inspect_err(|_| self.steps.truncate(count))
    }

    /// The changes to each file. They are refused if two edits overlap, or if an edited unit, read again, has an error
    /// that it did not have.
    pub fn finish(mut self) -> Result<Changes, Refusal> {
        self.declare_for_blocks();
        let mut seen = rustc_hash::FxHashSet::default();
        let units: Vec<Unit> = self.steps.iter().map(|it| it.0.unit()).filter(|&it| seen.insert(it)).collect();
        let changes = self.changes(self.steps.clone())?;
        trial::check(self.project, &changes, &units)?;
        Ok(changes)
    }

    /// Declares what code that moves into a Fortran `block` leaves implicit.
    fn declare_for_blocks(&mut self) {
        let has_block = |step: &Step| match step {
            Step::Instead(lines, _) | Step::Around(lines, ..) => lines.iter().any(opens_block),
            _ => false,
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let needed = self.steps.iter().filter(|it| has_block(&it.1)).flat_map(|it| implicit::declarations(it.0));
        let added: Vec<_> = needed.filter(|it| seen.insert(it.clone())).collect();
        self.steps.extend(added.into_iter().map(|(at, text)| (at, Step::Declare(text))));
    }

    fn lines(&mut self, node: Node<'p>, new: &Stmt<'p>) -> Result<Vec<Line>, Refusal> {
        check_statement(node)?;
        Printer::new(node, &mut self.names).stmt(new)
    }

    /// Adds a step that would be possible if it were the only one.
    fn add(&mut self, node: Node<'p>, step: Step) -> Result<(), Refusal> {
        self.edits(vec![(node, step.clone())])?;
        self.steps.push((node, step));
        Ok(())
    }

    fn changes(&self, steps: Vec<(Node<'p>, Step)>) -> Result<Changes, Refusal> {
        Changes::new(self.project, self.edits(steps)?.finish()?)
    }

    fn edits(&self, steps: Vec<(Node<'p>, Step)>) -> Result<Edits<'p>, Refusal> {
        let (mut edits, mut slots, mut places) = (Edits::new(&self.project.db), Vec::new(), FxHashMap::default());
        for (node, step) in steps {
            match step {
                Step::Text(text) => edits.replace(node.item, node.range(), text)?,
                Step::Declare(text) => {
                    edits.insert_lines(node.item, Side::Before, node.range(), &[Line::code(text)])?
                }
                Step::AddClauses(directive, text) => edits.add_clauses(node.item, directive, &text)?,
                Step::RemoveClause => edits.remove_clause(node.item, node.range())?,
                Step::Directive(range, Some(text)) => edits.replace_directive(node.item, range, &text)?,
                Step::Directive(range, None) => edits.remove_directive(node.item, range)?,
                step => {
                    let place = *places.entry(node).or_insert(slots.len());
                    slots.resize_with(slots.len().max(place + 1), || Slot::new(node));
                    fill(&mut slots[place], step)?;
                }
            }
        }
        let mut landings = slots
            .into_iter()
            .map(Slot::landings)
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        // At one offset, inner statements are closed first and outer ones are opened first.
        landings.sort_by_key(|it| {
            if it.side == Some(Side::After) { (0, u32::MAX - it.node.position) } else { (1, it.node.position) }
        });
        landings.iter().try_for_each(|landing| landing.apply(&mut edits))?;
        Ok(edits)
    }
}

fn fill(slot: &mut Slot<'_>, step: Step) -> Result<(), Refusal> {
    let shape = match step {
        Step::Before(lines) => {
            slot.before.extend(lines);
            Shape::Other
        }
        Step::After(lines) => {
            slot.after.extend(lines);
            Shape::Other
        }
        Step::Around(before, after, shape) => {
            let (node, is_several) =
                (slot.node, slot.shape == Shape::Other && slot.node.language() == crate::Language::C);
            let braces = ["{", "}"].map(|it| {
                Vec::from_iter(
                    (is_several && node.cast::<crate::syntax::Procedure>().is_none()).then(|| Line::code(it)),
                )
            });
            slot.before.splice(..0, before.into_iter().chain(braces[0].clone()));
            slot.after.extend(braces[1].iter().cloned().chain(after));
            shape
        }
        Step::Instead(lines, shape) if slot.instead.as_ref().is_none_or(|old| *old == lines) => {
            slot.instead = Some(lines);
            shape
        }
        _ => {
            let span = written_span(slot.node.db, slot.node.item, slot.node.range())?;
            return Err(Refusal::new(Cause::Overlap, span, "two edits change this text"));
        }
    };
    slot.shape = slot.shape.max(shape);
    Ok(())
}
