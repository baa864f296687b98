//! Messages at run time: `error at(execution)` and `num_threads(strict:)`.

use omp_ast::{ConstructId, TypeClass};
use omp_ir::{ClauseKind, ErrorSeverity};

use super::Generator;
use crate::block;
use crate::code::{Block, Expr, Scalar, Stmt};
use crate::runtime::libc;

const STANDARD_ERROR: i64 = 2;

impl Generator<'_> {
    pub(super) fn error(&mut self, construct: ConstructId) -> Block {
        self.report(construct, "`error` directive")
    }

    /// Prints the construct's `message`, or else `fallback`, and stops unless its `severity` is `warning`.
    pub(super) fn report(&mut self, construct: ConstructId, fallback: &str) -> Block {
        let it = &self.tree[construct];
        let is_fatal = it.clause(ClauseKind::Severity).is_none_or(|severity| severity.has(ErrorSeverity::Fatal));
        let mut block = Block::new();
        self.print(&mut block, Expr::Location(it.directive.start));
        self.print(&mut block, Expr::Text(if is_fatal { ": fatal error: " } else { ": warning: " }.into()));
        match it.expression(ClauseKind::Message) {
            Some(message) if self.tree[message].ty.class() == TypeClass::Character => {
                block.push(write(Expr::Source(message).address(), Expr::Source(message).size()));
            }
            Some(message) => self.print(&mut block, Expr::Source(message).to(Scalar::Address)),
            None => self.print(&mut block, Expr::Text(fallback.into())),
        }
        self.print(&mut block, Expr::Text("\n".into()));
        block![block, is_fatal.then(|| libc::exit.run([1.into()]))]
    }

    /// Prints text that a zero byte ends.
    fn print(&mut self, block: &mut Block, text: Expr) {
        let text = self.code.value(block, "text", Scalar::Address, text);
        block.push(write(text.clone(), libc::strlen.call([text])));
    }
}

fn write(address: Expr, length: Expr) -> Stmt {
    libc::write.run([STANDARD_ERROR.into(), address, length])
}
