//! Shorthands for building threaded code.

use super::{Block, Code, Expr, Label, LabelId, Local, LocalId, LocalKind, Loop, LoopHint, Scalar, Stmt, Ty};

impl Code {
    /// A new local that holds a value. It still needs declaring.
    pub fn local(&mut self, name: &str, ty: impl Into<Ty>) -> LocalId {
        self.locals.alloc(Local { name: name.into(), kind: LocalKind::Value(ty.into()) })
    }

    /// A new alias for an object of type `ty`.
    pub fn alias(&mut self, name: &str, ty: omp_ast::Type) -> LocalId {
        self.locals.alloc(Local { name: name.into(), kind: LocalKind::Alias(ty) })
    }

    /// A new label.
    pub fn label(&mut self, name: &str) -> LabelId {
        self.labels.alloc(Label { name: name.into() })
    }

    /// Declares a local in `block`, with no value yet.
    pub fn declare(&mut self, block: &mut Block, name: &str, ty: impl Into<Ty>) -> LocalId {
        let local = self.local(name, ty);
        block.push(Stmt::Let(local, None));
        local
    }

    /// Declares a local in `block` that starts as `value`.
    pub fn variable(&mut self, block: &mut Block, name: &str, ty: impl Into<Ty>, value: impl Into<Expr>) -> LocalId {
        let local = self.local(name, ty);
        block.push(Stmt::Let(local, Some(value.into())));
        local
    }

    /// Evaluates `value` once, in `block`. A constant needs no local.
    pub fn value(&mut self, block: &mut Block, name: &str, ty: impl Into<Ty>, value: Expr) -> Expr {
        match value {
            Expr::Integer(_) | Expr::Bool(_) | Expr::Null => value,
            _ => self.variable(block, name, ty, value).into(),
        }
    }

    /// Declares an array in `block`.
    pub fn array(&mut self, block: &mut Block, name: &str, element: Scalar, length: impl Into<Expr>) -> LocalId {
        let array = self.locals.alloc(Local { name: name.into(), kind: LocalKind::Array(element) });
        block.push(Stmt::Array(array, length.into()));
        array
    }

    /// Declares an array of `values` in `block`, and gives its address.
    pub fn table(&mut self, block: &mut Block, name: &str, element: Scalar, values: impl Into<Vec<Expr>>) -> Expr {
        let values = values.into();
        let array = self.array(block, name, element, values.len() as i64);
        block.extend((0..).zip(values).map(|(index, value)| Expr::element(array, index).set(value)));
        Expr::element(array, 0).address()
    }
}

impl Expr {
    /// The statement that assigns `value` to this place.
    pub fn set(self, value: impl Into<Self>) -> Stmt {
        Stmt::Assign(self, value.into())
    }

    /// The statement that adds `amount` to this place.
    pub fn advance(self, amount: impl Into<Self>) -> Stmt {
        Stmt::Assign(self.clone(), self + amount)
    }

    /// Code that runs `then` if this condition holds.
    pub fn then(self, then: Block) -> Block {
        self.then_else(then, Block::new())
    }

    /// Code that runs `then` if this condition, which has no effects, holds, and `otherwise` if not.
    pub fn then_else(self, then: Block, otherwise: Block) -> Block {
        match self {
            Self::Bool(true) => then,
            Self::Bool(false) => otherwise,
            _ if then.is_empty() && otherwise.is_empty() => then,
            test if then.is_empty() => vec![Stmt::If(!test, otherwise, then)],
            test => vec![Stmt::If(test, then, otherwise)],
        }
    }
}

impl Stmt {
    /// A loop that gives a declared `Long` the values `0..count`.
    pub fn count(index: LocalId, count: Expr, body: Block) -> Self {
        let (variable, hint) = (index.into(), LoopHint::default());
        Self::Loop(Box::new(Loop { variable, first: 0.into(), step: 1.into(), count, hint, body }))
    }
}

/// Joins statements and blocks into one block.
#[macro_export]
macro_rules! block {
    ($($part:expr),* $(,)?) => {{
        let mut block = $crate::code::Block::new();
        $($crate::code::Append::append_to($part, &mut block);)*
        block
    }};
}

/// What [`block!`](crate::block) accepts.
pub trait Append {
    /// Adds it to the end of `block`.
    fn append_to(self, block: &mut Block);
}

impl Append for Stmt {
    fn append_to(self, block: &mut Block) {
        block.push(self);
    }
}

impl Append for Block {
    fn append_to(self, block: &mut Block) {
        block.extend(self);
    }
}

impl<T: Append> Append for Option<T> {
    fn append_to(self, block: &mut Block) {
        if let Some(part) = self {
            part.append_to(block);
        }
    }
}
