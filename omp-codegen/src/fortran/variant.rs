//! Calls that `declare variant` redirects.

use omp_ast::{ExprKind, Home, SymbolId, VariantCall};
use omp_ir::{TokenKind, TokenRange};
use omp_lower::code::Expr;

use super::index::{Role, kind_at};
use super::printer::{Naming, Printer};
use super::text::Line;

impl<'a> Printer<'a, '_> {
    pub fn plan_variants(&mut self) {
        let tree = self.tree;
        for (number, call) in tree.variant_calls.iter().enumerate() {
            if let ExprKind::Call { callee, .. } = tree[call.call].kind {
                self.edits.variants.entry(tree[callee].range.start).or_default().push(number);
            }
        }
    }

    /// The call whose callee is at `token`, as the constructs being written have it.
    fn variant_call(&self, token: u32) -> Option<&'a VariantCall> {
        let tree = self.tree;
        let calls = self.edits.variants.get(&token)?.iter().map(|&it| &tree.variant_calls[it]);
        let is_current = |call: &&VariantCall| call.construct.is_some_and(|it| self.context.constructs.contains(&it));
        let depth = |call: &&VariantCall| call.construct.map_or(0, |it| tree.ancestors(it).count());
        calls.clone().filter(is_current).max_by_key(depth).or_else(|| calls.clone().next())
    }

    /// The function that the callee at `token` stands for, if it has variants.
    pub fn variant_at(&mut self, token: u32) -> Option<SymbolId> {
        let call = self.variant_call(token)?;
        let choice = match self.edits.choices.get(&token) {
            Some(&function) => call.choices.iter().find(|it| it.function == function)?,
            None => call.choices.first()?,
        };
        if !choice.conditions.is_empty() && !self.edits.choices.contains_key(&token) {
            self.refuse("a call whose variant is chosen at run time in this kind of statement");
        }
        self.declare_variant(choice.function, token);
        Some(choice.function)
    }

    /// Declares an external variant that the caller has no interface for, with that of the base function.
    fn declare_variant(&mut self, variant: SymbolId, callee: u32) {
        let tree = self.tree;
        let Some(Role::Symbol(base)) = self.index.role(callee).filter(|&it| it != Role::Symbol(variant)) else {
            return;
        };
        let is_known = match tree[variant].home {
            Home::Item { scope, .. } => self.index.scopes_at(tree, callee).any(|it| it == scope),
            Home::File => tree.procedures.values().any(|it| it.symbol == Some(variant)),
            Home::Module { .. } => true,
        };
        let base = self.name_as(base, Naming::Procedure);
        let declaration = format!("procedure({base}) :: {}", tree[variant].name);
        if !is_known && !self.context.prologue.declarations.contains(&declaration) {
            self.context.prologue.declarations.push(declaration);
        }
    }

    /// Writes a statement, once for each choice of the variants in it that are chosen at run time.
    pub fn statement_with_variants(&mut self, range: TokenRange) {
        let tree = self.tree;
        let is_open = |token: &u32| {
            !self.edits.choices.contains_key(token) && self.variant_call(*token).is_some_and(|it| it.choices.len() > 1)
        };
        let open = (range.start..range.end).filter(|_| !self.edits.variants.is_empty()).find(is_open);
        let is_action = || {
            let (first, last) = (tree.tokens[range.start as usize].text, tree.tokens[range.end as usize - 2].text);
            let opens =
                ["do", "else", "elseif", "select", "associate", "where", "forall"].iter().any(|it| first == *it);
            (!opens || self.index.role(range.start).is_some())
                && last != "then"
                && kind_at(tree, range.start + 1) != TokenKind::Colon
                && !matches!(self.index.role(range.start), Some(Role::Label(_)))
        };
        let Some((token, call)) = open.filter(|_| is_action()).and_then(|it| Some((it, self.variant_call(it)?))) else {
            return self.statement(range);
        };
        self.output.changed = true;
        let outer = std::mem::replace(&mut self.context.token, range.start);
        for (number, choice) in call.choices.iter().enumerate() {
            let conditions = choice.conditions.iter().map(|&it| self.truth(&Expr::condition(tree, it)).operand());
            let conditions = conditions.collect::<Vec<_>>().join(" .and. ");
            self.line(match (number, conditions.is_empty()) {
                (_, true) => "else".into(),
                (0, _) => format!("if ({conditions}) then"),
                _ => format!("else if ({conditions}) then"),
            });
            self.edits.choices.insert(token, choice.function);
            self.statement_with_variants(range);
        }
        self.edits.choices.remove(&token);
        self.context.lines.push(Line::plain(self.context.indent, "end if"));
        self.context.token = outer;
    }
}
