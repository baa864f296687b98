//! Copies source with substitution.

use std::collections::BTreeMap;
use std::rc::Rc;

use omp_ast::StmtKind;
use omp_ast::edit::{Line, Refusal};
use omp_ir::TokenRange;
use rustc_hash::{FxHashMap, FxHashSet};

use super::place::as_one_statement;
use super::precedence::Level;
use super::print_expr::{Printed, Printer};
use super::transcribe::{Change, Transcript};
use super::{Expr, Stmt};
use crate::syntax::{Access, Attributes, Expression, ExpressionKind, Node, Procedure, Statement, Symbol, SymbolKind};

/// What to replace in a copy. Source code inside a replacement for an expression or a statement has the copy's symbols
/// replaced too. Cloning one is cheap.
///
/// ```
/// use ompkit::edit::{Expr, Stmt, Substitution};
/// use ompkit::syntax::Loop;
///
/// let mut project = ompkit::Project::in_memory();
/// let unit = project.add_text("a.c", "void f(int *a) {\n  for (int i = 0; i < 8; i += 2) {\n    a[i] = 3 * i;\n  }\n}\n")?;
/// let counted = project.find::<Loop>(unit).next().unwrap();
/// let (i, first) = (counted.variable(), counted.body().flatten()[0]);
/// let mut edit = project.edit();
/// edit.insert_after(first, Stmt::copy(first, &Substitution::default().symbol(i, Expr::from(i) + 1)))?;
/// assert!(edit.finish()?.diff().contains("+    a[i + 1] = 3 * (i + 1);"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Substitution<'p>(Rc<Maps<'p>>);

#[derive(Clone, Debug, Default)]
struct Maps<'p> {
    symbols: FxHashMap<Symbol<'p>, Expr<'p>>,
    expressions: FxHashMap<Node<'p>, Expr<'p>>,
    statements: FxHashMap<Node<'p>, Stmt<'p>>,
}

impl<'p> Substitution<'p> {
    /// Also replaces every use of `symbol`.
    pub fn symbol(mut self, symbol: Symbol<'p>, value: impl Into<Expr<'p>>) -> Self {
        Rc::make_mut(&mut self.0).symbols.insert(symbol, value.into());
        self
    }

    /// Also replaces one expression.
    pub fn expression(mut self, expression: impl Into<Expression<'p>>, value: impl Into<Expr<'p>>) -> Self {
        Rc::make_mut(&mut self.0).expressions.insert(expression.into().0, value.into());
        self
    }

    /// Also replaces one statement.
    pub fn statement(mut self, statement: impl Into<Node<'p>>, new: Stmt<'p>) -> Self {
        Rc::make_mut(&mut self.0).statements.insert(statement.into(), new);
        self
    }

    /// Whether it replaces all of `expression`.
    pub(super) fn replaces(&self, expression: Expression<'p>) -> bool {
        self.0.expressions.contains_key(&expression.0)
            || matches!(expression.kind(), ExpressionKind::Name(it) if self.0.symbols.contains_key(&it))
    }
}

impl<'p> Printer<'_, 'p> {
    pub fn copy_expression(
        &mut self,
        expression: Expression<'p>,
        substitution: &Substitution<'p>,
    ) -> Result<Vec<u8>, Refusal> {
        self.transcript(expression.0, substitution, true)?.expression(expression.range())
    }

    /// With `is_enclosed`, a compound statement is copied without its braces.
    pub fn copy_statement(
        &mut self,
        node: Node<'p>,
        substitution: &Substitution<'p>,
        renames: bool,
        is_enclosed: bool,
    ) -> Result<Vec<Line>, Refusal> {
        let kind = node.cast::<Statement>().map(|it| &node.tree[it.1].kind);
        if kind.is_none() && node.cast::<Procedure>().is_none() {
            return Err(node.refusal("only a statement or a procedure can be copied as a statement"));
        }
        let (range, transcript) = (node.range(), self.transcript(node, substitution, renames)?);
        let is_spelled = |token| node.origins().expansion(token).is_none();
        match kind {
            Some(StmtKind::Block { statements, scope: Some(_) })
                if self.is_c() && is_spelled(range.start) && is_spelled(range.end - 1) =>
            {
                let declares = statements.iter().any(|&it| matches!(node.tree[it].kind, StmtKind::Declaration(_)));
                let opens = (is_enclosed || !declares) && !substitution.0.statements.contains_key(&node);
                transcript
                    .statements(if opens { TokenRange::new(range.start + 1, range.end - 1) } else { range }, opens)
            }
            Some(StmtKind::Block { scope: None, .. }) => transcript.statements(range, !self.is_c()),
            _ => transcript.statements(range, false),
        }
    }

    /// What changes in a copy of `node`.
    fn transcript(
        &mut self,
        node: Node<'p>,
        substitution: &Substitution<'p>,
        renames: bool,
    ) -> Result<Transcript<'p>, Refusal> {
        if node.language() != self.language {
            return Err(node.refusal("code cannot be copied into another language"));
        }
        self.names.reserve(self.at, node);
        let mut values = Vec::new();
        for (&symbol, value) in &substitution.0.symbols {
            values.push((symbol, self.expr(value)?));
        }
        let mut bindings = self.bindings.clone();
        bindings.extend(values);
        for (_, symbol) in node.name_tokens().filter(|_| renames && node.cast::<Procedure>().is_none()) {
            if symbol.is_declared_in(node)
                && symbol.kind() != SymbolKind::Function
                && !symbol.has(Attributes::EXTERN | Attributes::IMPLICIT)
            {
                let name = || Printed::name(self.names.fresh(self.at, &symbol.name().to_str()).as_bytes(), symbol.ty());
                bindings.entry(symbol).or_insert_with(name);
            }
        }
        let outer = std::mem::replace(&mut self.bindings, bindings);
        let changes = self.changes(node, substitution, renames);
        self.bindings = outer;
        Ok(Transcript { node, changes: changes? })
    }

    fn changes(
        &mut self,
        root: Node<'p>,
        substitution: &Substitution<'p>,
        renames: bool,
    ) -> Result<BTreeMap<u32, (u32, Change)>, Refusal> {
        let mut changes = BTreeMap::new();
        let is_changed = |changes: &BTreeMap<u32, (u32, Change)>, token: u32| {
            changes.range(..=token).next_back().is_some_and(|(_, change)| token < change.0)
        };
        for node in root.find::<Node>().filter(|it| !it.range().is_empty()) {
            if !is_changed(&changes, node.range().start)
                && let Some(change) = self.change(node, substitution, node == root)?
            {
                changes.insert(node.range().start, (node.range().end, change));
            }
        }
        let (mut free, mut seen, mut words) = (Vec::new(), FxHashSet::default(), self.relabel(root, renames));
        for (token, symbol) in root.name_tokens().filter(|it| !is_changed(&changes, it.0)) {
            match self.bindings.get(&symbol) {
                Some(bound) if root.tree.tokens[token as usize].text == symbol.name() => {
                    words.push((token, omp_ir::Name::new(bound.at(Level::Primary))))
                }
                Some(_) => {
                    return Err(root.refusal(format!("`{symbol}` is part of a literal, where it cannot be replaced")));
                }
                None if symbol.is_declared_in(root) || symbol.kind() == SymbolKind::Tag || !seen.insert(symbol) => {}
                None => free.push(symbol),
            }
        }
        // Code that stays in its place sees what it saw.
        if !self.at.contains(root) && root.cast::<Procedure>().is_none_or(|_| root.item != self.at.item) {
            let own = root.cast::<Procedure>().and_then(Procedure::symbol);
            self.names.check_visible(self.at, free.into_iter().filter(|&it| Some(it) != own))?;
        }
        for (token, word) in words {
            if !is_changed(&changes, token) {
                changes.insert(token, (token + 1, Change::Text(word.as_bytes().to_vec())));
            }
        }
        Ok(changes)
    }

    fn change(
        &mut self,
        node: Node<'p>,
        substitution: &Substitution<'p>,
        is_root: bool,
    ) -> Result<Option<Change>, Refusal> {
        if let Some(new) = substitution.0.statements.get(&node) {
            let lines = self.stmt(new)?;
            return Ok(Some(Change::Lines(if is_root { lines } else { as_one_statement(node, lines, new.shape()) })));
        }
        let Some(expression) = node.cast::<Expression>() else { return Ok(None) };
        let printed = match (substitution.0.expressions.get(&node), expression.kind()) {
            (Some(value), _) => self.expr(value)?,
            (None, ExpressionKind::Name(symbol)) if self.bindings.contains_key(&symbol) => {
                self.bindings[&symbol].clone()
            }
            _ => return Ok(None),
        };
        check_place(expression, &printed)?;
        Ok(Some(Change::Text(printed.at(if is_root { Level::Primary } else { Level::needed_for(expression) }))))
    }
}

/// Refuses a mere value in the place of a variable that is written.
pub(super) fn check_place(expression: Expression<'_>, new: &Printed) -> Result<(), Refusal> {
    let is_written = match expression.access() {
        Access::Write | Access::Update => true,
        Access::Address => expression.language() == crate::Language::C && expression.ty().rank() == 0,
        Access::Inquire | Access::Read => false,
    };
    match is_written && !new.is_place {
        true => Err(expression.refusal(format!("`{}` must be a variable here", expression.text()))),
        false => Ok(()),
    }
}
