//! The user's code, with each name made to mean what the threaded code says.

use omp_ast::{Access, Attributes, ExprId, ExprKind, Home, StmtId, StmtKind, SymbolId, SymbolKind, VariantCall};
use omp_ir::{Token, TokenKind, TokenRange};
use omp_lower::code::{Replacement, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::Nature;
use super::copy::rewrites_in;
use super::literal::{directive_comment, is_any, push_token};
use super::printer::{INDENT, Printer};
use super::uses::Role;

/// How many tokens of directives are searched for the code that sets their indentation.
const LONGEST_DIRECTIVES: usize = 1000;

impl<'a> Printer<'a, '_> {
    /// Copies one of the user's statements, with the comments and pragmas before it.
    pub fn source_statement(&mut self, statement: StmtId, replacements: &'a [Replacement]) {
        let (range, kind) = (self.tree[statement].range, &self.tree[statement].kind);
        if matches!(kind, StmtKind::Declaration(_)) {
            self.allow_declaration();
        } else {
            self.note_statement();
        }
        let outer = self.frame.source.replace(statement);
        self.frame.quoted = None;
        let gap = self.document.gap(self.job.start + range.start);
        if self.frame.out.is_line_blank()
            && self.document.text[gap.clone()].iter().all(|byte| matches!(byte, b' ' | b'\t'))
        {
            self.frame.out.resume_indented(gap.end, &self.frame.indent);
        } else {
            self.frame.out.copy(gap);
        }
        self.source(range, replacements);
        self.frame.source = outer;
        if matches!(kind, StmtKind::Label(_)) {
            self.frame.out.write(b" ;");
        }
    }

    /// Copies `range`, and prints `replacements` in their places.
    pub fn source(&mut self, range: TokenRange, replacements: &'a [Replacement]) {
        let mut copied = range.start;
        for replacement in replacements {
            self.copy(TokenRange::new(copied, replacement.range.start), copied != range.start);
            if replacement.range.start != range.start {
                self.frame.out.copy_gap(self.job.start + replacement.range.start);
            }
            self.replacement(replacement);
            copied = replacement.range.end;
        }
        self.copy(TokenRange::new(copied, range.end), copied != range.start);
    }

    fn copy(&mut self, range: TokenRange, with_gap: bool) {
        if range.is_empty() {
            return;
        }
        let mut rewrites = Vec::new();
        let mut in_directive = false;
        for (index, token) in (range.start..).zip(self.tree.tokens_of(range)) {
            in_directive = (in_directive || token.kind == TokenKind::PragmaStart) && token.kind != TokenKind::PragmaEnd;
            let role = self.uses.roles[index as usize];
            if role != Role::Plain && !in_directive {
                rewrites.extend(self.rewrite(index, role).map(|text| (index, text)));
            }
        }
        rewrites.splice(..0, rewrites_in(&self.fixed, range).iter().cloned());
        rewrites.sort_by_key(|rewrite| rewrite.0);
        rewrites.dedup_by_key(|rewrite| rewrite.0);
        rewrites.iter_mut().for_each(|rewrite| rewrite.0 += self.job.start);
        let range = self.job.in_unit(range);
        if with_gap {
            self.frame.out.copy_gap(range.start);
        }
        self.frame.out.copy_tokens(range, &rewrites);
    }

    fn replacement(&mut self, replacement: &'a Replacement) {
        let range = replacement.range;
        let outer_line = std::mem::replace(&mut self.frame.line, range.start);
        let outer_range = std::mem::replace(&mut self.frame.replaced, range);
        let indent = self.indent_of(range);
        let outer_indent = std::mem::replace(&mut self.frame.indent, indent);
        let tokens = self.tree.tokens_of(range);
        let is_directive = tokens.first().is_some_and(|token| token.kind == TokenKind::PragmaStart);
        self.plain(&if is_directive { format!("{{ {}", directive_comment(tokens)) } else { "{".to_owned() });
        self.enter_braces();
        self.note_user_names();
        self.block(&replacement.code, true);
        let unread = self.unread_symbols(range);
        self.mention(unread.into_iter());
        self.close();
        self.frame.out.apply_macro_lines_before(self.document.bytes(self.job.in_unit(range)).end);
        (self.frame.line, self.frame.replaced, self.frame.indent) = (outer_line, outer_range, outer_indent);
    }

    /// The indentation of the first code from `range` on, since directives often start in column one.
    fn indent_of(&self, range: TokenRange) -> String {
        let tokens = self.tree.tokens_of(TokenRange::new(range.start, self.job.length));
        let is_code = |pair: &[Token]| pair[0].kind == TokenKind::PragmaEnd && pair[1].kind != TokenKind::PragmaStart;
        let has_directive = tokens.first().is_some_and(|token| token.kind == TokenKind::PragmaStart);
        let first = if has_directive {
            tokens.windows(2).take(LONGEST_DIRECTIVES).position(is_code).map_or(0, |at| at + 1)
        } else {
            0
        };
        let line = self.document.line_before(self.document.span(self.job.start + range.start + first as u32).start);
        let mut own: String =
            line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).map(|&byte| char::from(byte)).collect();
        if tokens.get(first).is_some_and(|token| token.kind == TokenKind::RightBrace) {
            own += INDENT;
        }
        if self.frame.braces.is_empty() || own.len() > self.frame.indent.len() {
            own
        } else {
            self.frame.indent.clone()
        }
    }

    /// What `range` names in the source and no longer in this function, as values to mention.
    fn unread_symbols(&mut self, range: TokenRange) -> Vec<String> {
        let mut unread = Vec::new();
        let mut seen = FxHashSet::default();
        for index in range.indices() {
            let Role::Name(id, _) = self.uses.roles[index] else { continue };
            let symbol = &self.tree[id];
            let may_be_unused = symbol.home != Home::File || symbol.has(Attributes::INTERNAL) && symbol.is_variable();
            if !seen.insert(id)
                || !may_be_unused
                || symbol.is_declared_in(range)
                || symbol.has(Attributes::DIRECTIVE_LOCAL)
                || self.is_foreign(id)
                || self.is_rebound(Variable::Symbol(id))
                || !self.frame.read.insert(id)
            {
                continue;
            }
            match symbol.kind {
                SymbolKind::Variable if !symbol.ty.is_incomplete() => unread.push(symbol.name.to_string()),
                SymbolKind::Type => unread.push(format!("({} *)0", symbol.name)),
                _ => {}
            }
        }
        unread
    }

    /// One of the user's expressions, on one line.
    pub fn user_expression(&mut self, expression: ExprId) -> String {
        let tree = self.tree;
        let start = tree[expression].range.start;
        self.frame.quoted.get_or_insert(if start < self.job.length { start } else { self.frame.line });
        // A reduction's combiner is bound once for each type, so its tokens alone do not tell what they name.
        let names = tree.expressions_in(expression).filter_map(|(it, access)| match tree[it].kind {
            ExprKind::Name(symbol) => Some((tree[it].range.start, Role::Name(symbol, access))),
            _ => None,
        });
        self.user_tokens(tree[expression].range, &names.collect())
    }

    /// The tokens of `range` on one line. `roles` overrides what they name.
    pub fn user_tokens(&mut self, range: TokenRange, roles: &FxHashMap<u32, Role>) -> String {
        let mut pieces = Vec::new();
        for (index, token) in (range.start..).zip(self.tree.tokens_of(range)) {
            if token.kind == TokenKind::PragmaStart {
                self.refuse(
                    Some(index),
                    "a directive cannot stand in a clause, a loop's bounds or an atomic statement",
                );
            }
            let role = roles.get(&index).copied().unwrap_or(self.uses.roles[index as usize]);
            pieces.push(self.rewrite(index, role));
        }
        let mut text = String::new();
        let mut index = range.start;
        while let Some(&token) = self.tree.tokens_of(TokenRange::new(index, range.end)).first() {
            let rest = &pieces[(index - range.start) as usize..];
            let (piece, length) = match self.as_written(index, rest) {
                Some(invocation) => invocation,
                None => (rest[0].as_ref().map_or(token.text.as_bytes(), |it| it.as_bytes()), 1),
            };
            push_token(&mut text, token, piece);
            index += length;
        }
        text
    }

    /// The macro invocation that starts at `token` and its number of tokens, if it can be kept as it is written.
    fn as_written(&self, token: u32, pieces: &[Option<String>]) -> Option<(&'a [u8], u32)> {
        if token >= self.job.length || self.uses.has_hazards || self.frame.out.changes_macros() {
            return None;
        }
        let at = self.job.start + token;
        let invocation = self.document.invocation(at).filter(|it| it.tokens.start == at)?;
        let length = invocation.tokens.end - at;
        let text = &self.document.text[invocation.bytes.clone()];
        let is_simple = !text.iter().any(|byte| matches!(byte, b'\n' | b'#' | 0x80..));
        (is_simple && pieces.get(..length as usize)?.iter().all(Option::is_none)).then_some((text, length))
    }

    /// The text for the token at `index`, unless it stays.
    fn rewrite(&mut self, index: u32, role: Role) -> Option<String> {
        match role {
            Role::Plain => None,
            Role::Name(symbol, access) => self.name(index, symbol, access),
            Role::Label => {
                let copy = self.frame.label_copies.entry(index).or_default();
                *copy += 1;
                let stem = format!("{} {copy}", self.tree.tokens[index as usize].text);
                let names = &mut self.preamble.names;
                (*copy > 1).then(|| self.made_names.entry(stem).or_insert_with_key(|stem| names.local(stem)).clone())
            }
            Role::Register => Some(if self.has_implicit_int(index as usize) { "int" } else { "" }.to_owned()),
        }
    }

    /// Whether the `register` at `index` is the only specifier of its declaration.
    fn has_implicit_int(&self, index: usize) -> bool {
        let tokens = &self.tree.tokens;
        let is_first =
            tokens[..index].last().is_none_or(|it| matches!(it.text.as_bytes(), b";" | b"{" | b"(" | b")" | b","));
        let ends_declarator = |it: &Token| matches!(it.text.as_bytes(), b";" | b"," | b"=" | b"[" | b")");
        is_first
            && tokens
                .get(index + 1..index + 3)
                .is_some_and(|next| next[0].kind == TokenKind::Star || ends_declarator(&next[1]))
    }

    fn name(&mut self, token: u32, id: SymbolId, access: Access) -> Option<String> {
        let symbol = &self.tree[id];
        if symbol.kind == SymbolKind::Function && self.uses.variant_calls.contains_key(&token) {
            return self.variant_call(token);
        }
        if !matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Function) {
            match self.is_foreign(id) {
                true => self.import_type(id),
                false => _ = self.frame.read.insert(id),
            }
            return None;
        }
        let is_assigned = matches!(access, Access::Write | Access::Update);
        if !self.is_rebound(Variable::Symbol(id)) && !self.is_foreign(id) && !self.uses.hoisted.contains(&id) {
            if !is_assigned || symbol.home == Home::File {
                self.frame.read.insert(id);
            }
            return None;
        }
        let place = self.shape(Variable::Symbol(id));
        if place.nature == Nature::Phantom && access != Access::Inquire && !self.inquiring {
            self.refuse(Some(token), format!("`{}` is used where its storage is out of reach", symbol.name));
        }
        let text = match &place.pointer {
            Some(_) if place.nature == Nature::Decayed && self.decays(token as usize, access) => place.address(),
            _ if is_assigned => place.target(),
            _ => place.value(),
        };
        (symbol.name != text.as_str()).then_some(text)
    }

    /// Whether the array at `index` is sure to be converted to a pointer.
    fn decays(&self, index: usize, access: Access) -> bool {
        let (before, after) = self.tree.tokens.split_at(index);
        let next = after[1..].iter().find(|it| it.kind != TokenKind::RightParen).filter(|_| access != Access::Inquire);
        let previous = before.iter().rfind(|it| it.kind != TokenKind::LeftParen && it.text != "__extension__");
        // A string comes before an operand of `asm`.
        let keeps_array = |it: &Token| {
            matches!(it.kind, TokenKind::Amp | TokenKind::String)
                || is_any(it, &["sizeof", "typeof", "__typeof__", "__typeof"])
        };
        after.get(1).is_some_and(|it| it.kind == TokenKind::LeftBracket)
            || next.is_some() && !previous.is_some_and(keeps_array)
    }

    /// What to call in the place of the function that `token` names.
    fn variant_call(&mut self, token: u32) -> Option<String> {
        let tree = self.tree;
        let mut calls: Vec<&VariantCall> =
            self.uses.variant_calls.get(&token)?.iter().map(|&it| &tree.variant_calls[it]).collect();
        let agree = |calls: &[&VariantCall]| calls.windows(2).all(|pair| pair[0].choices == pair[1].choices);
        // The alternatives of a metadirective may choose differently for one call.
        if let Some(source) = self.frame.source.filter(|_| !agree(&calls)) {
            let holds = |root| tree.statements_in(root).any(|it| it == source);
            calls.retain(|call| call.construct.is_none_or(|it| tree[it].statements().any(holds)));
            if calls.iter().any(|call| call.construct.is_some()) {
                calls.retain(|call| call.construct.is_some());
            }
        }
        let Some(call) = calls.first().filter(|_| agree(&calls)) else {
            self.refuse(Some(token), "the alternatives of the metadirective choose different variants for this call");
            return None;
        };
        let mut text = String::new();
        for choice in &call.choices {
            let conditions: Vec<_> = choice
                .conditions
                .iter()
                .map(|&it| format!("({})", self.value(&omp_lower::code::Expr::condition(tree, it))))
                .collect();
            let name = tree[choice.function].name;
            text += &if conditions.is_empty() {
                name.to_string()
            } else {
                format!("{} ? {name} : ", conditions.join(" && "))
            };
        }
        Some(if call.choices.len() > 1 { format!("({text})") } else { text })
    }
}
