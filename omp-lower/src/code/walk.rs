//! Traversal of threaded code.

use super::{AtomicOperation, Block, Expr, Stmt, Vector};

/// A direct part of a statement.
#[derive(Clone, Copy, Debug)]
pub enum Part<'a> {
    /// An expression.
    Expr(&'a Expr),
    /// A block.
    Block(&'a Block),
}

impl Stmt {
    /// Visits its expressions and blocks in order. A launched region's body is no part of the launch.
    pub fn parts<'a>(&'a self, mut visit: impl FnMut(Part<'a>)) {
        let mut both = |expressions: &mut dyn Iterator<Item = &'a Expr>,
                        blocks: &mut dyn Iterator<Item = &'a Block>| {
            expressions.map(Part::Expr).chain(blocks.map(Part::Block)).for_each(&mut visit);
        };
        macro_rules! parts {
            ($expressions:expr, $blocks:expr) => {
                both(&mut $expressions.into_iter(), &mut $blocks.into_iter())
            };
        }
        match self {
            Self::Line(_) | Self::Leave(_) | Self::Fence(_) => {}
            Self::Source(_, replacements) => parts!([], replacements.iter().map(|it| &it.code)),
            Self::Iteration(_, body)
            | Self::Block(body)
            | Self::Labeled(_, body)
            | Self::Launch(_, body)
            | Self::Export(_, _, body) => parts!([], [body]),
            Self::Let(_, value) => parts!(value, []),
            Self::Array(_, operand)
            | Self::Clear(operand)
            | Self::Return(operand)
            | Self::Evaluate(operand)
            | Self::Enter(_, operand)
            | Self::Import(_, operand) => parts!([operand], []),
            Self::View { like: first, address: second, .. }
            | Self::Assign(first, second)
            | Self::Copy(first, second) => {
                parts!([first, second], [])
            }
            Self::If(test, then, otherwise) => parts!([test], [then, otherwise]),
            Self::While(test, body) => parts!([test], [body]),
            Self::Loop(it) => parts!([&it.variable, &it.first, &it.step, &it.count], [&it.body]),
            Self::Vector(vector) => match &**vector {
                Vector::Declare { body, .. } => parts!([], [body]),
                Vector::Run { accumulators, .. } => parts!(accumulators, []),
            },
            Self::Switch(selector, cases) => parts!([selector], cases),
            Self::Privatize(copies, body) => parts!(copies.iter().flat_map(|it| &it.storage), [body]),
            Self::Bind(bindings, body) => parts!(bindings.iter().map(|it| &it.1), [body]),
            Self::Substitute(values, body) => parts!(values.iter().map(|it| &it.1), [body]),
            Self::Stripe(stripe, body) => parts!(stripe, [body]),
            Self::Elements(places, body) => parts!(places.iter().map(|it| &it.1), [body]),
            Self::Atomic(atomic) => match &atomic.operation {
                AtomicOperation::Update { compute, .. } => parts!([&atomic.place], [compute]),
                _ => parts!([&atomic.place], []),
            },
        }
    }

    /// Visits it and every statement inside it, outer ones first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.parts(|part| {
            if let Part::Block(block) = part {
                block.iter().for_each(|statement| statement.walk(visit));
            }
        });
    }

    /// Visits every expression inside it, at any depth.
    pub fn walk_expressions<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.walk(&mut |statement| {
            statement.parts(|part| {
                if let Part::Expr(expression) = part {
                    expression.walk(visit);
                }
            });
        });
    }
}

impl Expr {
    /// Visits its direct operands.
    pub fn operands<'a>(&'a self, mut visit: impl FnMut(&'a Self)) {
        match self {
            Self::Element(_, operand)
            | Self::At(_, operand)
            | Self::Member(operand, _)
            | Self::Exists(operand)
            | Self::Contiguous(operand)
            | Self::Not(operand)
            | Self::Convert(_, operand)
            | Self::AddressOf(operand)
            | Self::SizeOf(operand) => visit(operand),
            Self::Binary(_, left, right) | Self::Index(left, right) | Self::Offset(left, right) => {
                [left, right].into_iter().for_each(|it| visit(it))
            }
            Self::Select(test, then, otherwise) => [test, then, otherwise].into_iter().for_each(|it| visit(it)),
            Self::Slice(_, ends) => ends.iter().for_each(visit),
            Self::Call(_, arguments) => arguments.iter().for_each(visit),
            _ => {}
        }
    }

    /// Visits it and every expression inside it, outer ones first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.operands(|operand| operand.walk(visit));
    }
}
