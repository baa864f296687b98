//! Statement functions that read a variable of which the construct has a private copy.
//!
//! Compilers expand a statement function where it is used, so programs count on its seeing the copy. Its definition
//! sees only the original, and so such a use is expanded here too.

use omp_ast::{ExprId, SymbolId, SymbolKind};
use omp_ir::TokenRange;
use omp_lower::code::{Expr, Variable};
use rustc_hash::FxHashSet;

use super::index::{kind_at, nesting, split_list};
use super::printer::{Naming, Object, Printer};
use super::types::{Numeric, fortran_type};

/// The most uses that one may expand to, which bounds both the depth and the growth.
const MOST_EXPANSIONS: u32 = 200;

impl Printer<'_, '_> {
    /// The expansion of the use of `function` at `at` and the end of its tokens, if it reads a private copy.
    pub fn expand_statement_function(&mut self, function: SymbolId, at: u32) -> Option<(u32, String)> {
        let tree = self.tree;
        if tree[function].kind != SymbolKind::StatementFunction || self.context.frames.is_empty() {
            return None;
        }
        let body = self.index.initializer(function).filter(|&it| self.reads_private_copy(it))?;
        let (arguments, end) = self.list_at(at + 1)?;
        let is_outermost = self.context.expansions == 0;
        self.context.expansions += 1;
        if self.context.expansions > MOST_EXPANSIONS {
            return Some((end, self.refuse("statement functions that nest so deeply")));
        }
        let definition = self.index.declarations_of(function).iter().find(|it| it.1.initializer.is_some())?.0;
        let dummies = self.list_at(tree[definition].range.start + 1)?.0;
        let bindings = dummies.into_iter().zip(arguments).filter_map(|(dummy, argument)| {
            let dummy = self.index.symbols(dummy).next()?;
            let text = format!("({})", self.spell_as(argument, Naming::Procedure));
            Some((Variable::Symbol(dummy), Object { text, ..self.original(dummy) }))
        });
        let (bindings, mut text) = (bindings.collect(), String::new());
        self.with_bindings(bindings, |this| {
            text = match Numeric::of(&fortran_type(&tree[function].ty)) {
                Some(ty) => format!("({})", this.value(&Expr::Source(body), ty)),
                None => this.refuse("this statement function, which reads a private variable"),
            };
        });
        if is_outermost {
            self.context.expansions = 0;
        }
        Some((end, text))
    }

    fn reads_private_copy(&self, body: ExprId) -> bool {
        let (tree, mut pending, mut seen) = (self.tree, vec![body], FxHashSet::default());
        while let Some(body) = pending.pop() {
            for symbol in self.index.symbols(tree[body].range).filter(|&it| seen.insert(it)) {
                if self.bound(Variable::Symbol(symbol)).is_some_and(|it| !it.is_original) {
                    return true;
                }
                pending.extend(
                    self.index.initializer(symbol).filter(|_| tree[symbol].kind == SymbolKind::StatementFunction),
                );
            }
        }
        false
    }

    /// The items in the parentheses that open at `open`, and the token after those.
    fn list_at(&self, open: u32) -> Option<(Vec<TokenRange>, u32)> {
        let mut depth = 0;
        let close = (open..self.tree.tokens.len() as u32).find(|&token| {
            depth += nesting(kind_at(self.tree, token));
            depth == 0
        })?;
        (close > open).then(|| (split_list(self.tree, TokenRange::new(open + 1, close)), close + 1))
    }
}
