//! New statements and directives.

use std::rc::Rc;

use omp_ir::{Clause, Directive, Name};

use super::{Expr, Local, Substitution, Template};
use crate::syntax::{Loop, LoopTest, Node, Type};

/// Any number of statements to write. An iterator of them collects into one. Cloning one is cheap.
#[derive(Clone, Debug)]
pub struct Stmt<'p>(pub(super) Rc<Form<'p>>);

#[derive(Debug)]
pub(super) enum Form<'p> {
    Sequence(Vec<Stmt<'p>>),
    Assign(Expr<'p>, Expr<'p>),
    Call(Expr<'p>),
    Declare(Local),
    Block(Vec<Local>, Stmt<'p>),
    Alias(Vec<(Local, Expr<'p>)>, Stmt<'p>),
    If(Expr<'p>, Stmt<'p>, Option<Stmt<'p>>),
    Loop(Header<'p>, Stmt<'p>),
    Next,
    Escapable(Exit, Stmt<'p>),
    Escape(Exit),
    Directive(Phrase<'p>, Option<Stmt<'p>>),
    Template(Template, Vec<Hole<'p>>),
    Copy {
        node: Node<'p>,
        substitution: Substitution<'p>,
        renames: bool,
    },
    /// The statement that is being wrapped, which stays where it is.
    Wrapped,
}

/// The control of a counted loop.
#[derive(Clone, Debug)]
pub struct Header<'p> {
    /// The iteration variable.
    pub variable: Expr<'p>,
    /// Its type, if the loop declares it.
    pub declares: Option<Type>,
    /// Its first value.
    pub first: Expr<'p>,
    /// The test. [`LoopTest::Through`] in C goes by the sign of the step.
    pub test: LoopTest,
    /// The bound.
    pub bound: Expr<'p>,
    /// What each iteration adds to the variable.
    pub step: Expr<'p>,
}

/// The end of a [`Stmt::escapable`], from [`Transaction::exit`](super::Transaction::exit).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub(super) Name);

/// What fills a hole of a statement template. A statement's hole stands alone on its line.
#[derive(Clone, Debug)]
pub enum Hole<'p> {
    /// An expression.
    Expr(Expr<'p>),
    /// Statements.
    Stmt(Stmt<'p>),
}

/// A directive without its sentinel, or clauses: text, in which `for` and `do` stand for each other, or a value of
/// the directive model.
#[derive(Clone, Debug)]
pub enum Phrase<'p> {
    /// Text with holes.
    Template(Template, Vec<Expr<'p>>),
    /// A directive.
    Directive(Box<Directive<Expr<'p>>>),
    /// A clause.
    Clause(Box<Clause<Expr<'p>>>),
}

impl<'p> Stmt<'p> {
    /// `template`, a statement to a line, with `holes` filled in. In C a missing last `;` is added. A line that starts
    /// with `#pragma omp` or `!$omp` is a directive in either language.
    pub fn template(template: impl Into<Template>, holes: impl IntoIterator<Item = impl Into<Hole<'p>>>) -> Self {
        Form::Template(template.into(), holes.into_iter().map(Into::into).collect()).into()
    }

    /// A copy of a statement or procedure, from any file of the language, with parts replaced. It keeps its comments and
    /// macros. What it declares gets fresh names, and so do its labels; each other name must mean the same where it lands.
    pub fn copy(node: impl Into<Node<'p>>, substitution: &Substitution<'p>) -> Self {
        Form::Copy { node: node.into(), substitution: substitution.clone(), renames: true }.into()
    }

    /// Like [`Self::copy`], for the only copy of code that the transaction removes: its declarations keep their names.
    pub fn moved(node: impl Into<Node<'p>>, substitution: &Substitution<'p>) -> Self {
        Form::Copy { node: node.into(), substitution: substitution.clone(), renames: false }.into()
    }

    /// No statement.
    pub fn nothing() -> Self {
        Self::from_iter([])
    }

    /// An assignment.
    pub fn assign(target: impl Into<Expr<'p>>, value: impl Into<Expr<'p>>) -> Self {
        Form::Assign(target.into(), value.into()).into()
    }

    /// A call of the function or subroutine `name`.
    pub fn call(name: impl ToString, arguments: impl IntoIterator<Item = Expr<'p>>) -> Self {
        Form::Call(Expr::call(name, arguments)).into()
    }

    /// The declaration of `local`, for a place where its language allows one.
    pub fn declare(local: &Local) -> Self {
        Form::Declare(local.clone()).into()
    }

    /// `body` in a scope that declares `locals`.
    pub fn block(locals: impl IntoIterator<Item = Local>, body: impl IntoIterator<Item = Self>) -> Self {
        Form::Block(locals.into_iter().collect(), body.into_iter().collect()).into()
    }

    /// `body` with each local bound as the language binds an argument: in C it is initialised with the value, and in
    /// Fortran it is associated with the variable or the value.
    pub fn bind(bindings: impl IntoIterator<Item = (Local, Expr<'p>)>, body: Self) -> Self {
        Form::Alias(bindings.into_iter().collect(), body).into()
    }

    /// An `if`.
    pub fn when(test: impl Into<Expr<'p>>, then: Self, otherwise: Option<Self>) -> Self {
        Form::If(test.into(), then, otherwise).into()
    }

    /// A counted loop.
    pub fn counted(header: Header<'p>, body: Self) -> Self {
        Form::Loop(header, body).into()
    }

    /// Goes on with the next iteration of the innermost loop.
    pub fn next_iteration() -> Self {
        Form::Next.into()
    }

    /// `body`, which [`Self::escape`] leaves.
    pub fn escapable(exit: Exit, body: Self) -> Self {
        Form::Escapable(exit, body).into()
    }

    /// Goes to the end of the [`Self::escapable`] around it that has `exit`.
    pub fn escape(exit: Exit) -> Self {
        Form::Escape(exit).into()
    }

    /// A directive with what it applies to, and with an `end` directive where the language needs one.
    pub fn directive(directive: impl Into<Phrase<'p>>, body: Option<Self>) -> Self {
        Form::Directive(directive.into(), body).into()
    }
}

impl<'p> Header<'p> {
    /// A loop that declares `variable`, and counts it up by one while it is less than `end`.
    pub fn upto(variable: &Local, first: impl Into<Expr<'p>>, end: impl Into<Expr<'p>>) -> Self {
        let (declares, variable) = (Some(variable.ty.clone()), variable.into());
        Self { variable, declares, first: first.into(), test: LoopTest::Less, bound: end.into(), step: 1.into() }
    }
}

impl<'p> From<Loop<'p>> for Header<'p> {
    fn from(it: Loop<'p>) -> Self {
        let (variable, step) = (it.variable(), it.step().map_or(1.into(), Expr::from));
        Self {
            variable: variable.into(),
            declares: variable.is_declared_in(it).then(|| variable.ty().clone()),
            first: it.first().into(),
            test: it.test(),
            bound: it.bound().into(),
            step: if it.subtracts() { -step } else { step },
        }
    }
}

impl<'p> From<Form<'p>> for Stmt<'p> {
    fn from(form: Form<'p>) -> Self {
        Self(Rc::new(form))
    }
}

impl FromIterator<Self> for Stmt<'_> {
    fn from_iter<I: IntoIterator<Item = Self>>(statements: I) -> Self {
        match <[Self; 1]>::try_from(Vec::from_iter(statements)) {
            Ok([only]) => only,
            Err(statements) => Form::Sequence(statements).into(),
        }
    }
}

impl<'p> From<Expr<'p>> for Hole<'p> {
    fn from(expr: Expr<'p>) -> Self {
        Self::Expr(expr)
    }
}

impl<'p> From<Stmt<'p>> for Hole<'p> {
    fn from(stmt: Stmt<'p>) -> Self {
        Self::Stmt(stmt)
    }
}

impl<T: Into<Template>> From<T> for Phrase<'_> {
    fn from(text: T) -> Self {
        Self::Template(text.into(), Vec::new())
    }
}

impl<'p> From<Directive<Expr<'p>>> for Phrase<'p> {
    fn from(directive: Directive<Expr<'p>>) -> Self {
        Self::Directive(directive.into())
    }
}

impl<'p> From<Clause<Expr<'p>>> for Phrase<'p> {
    fn from(clause: Clause<Expr<'p>>) -> Self {
        Self::Clause(clause.into())
    }
}
