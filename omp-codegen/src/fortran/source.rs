//! The user's statements: copied with their comments where nothing in them changes, else written from their tokens.

use omp_ast::{ExprId, SymbolKind};
use omp_ir::{Span, TokenFlags, TokenKind, TokenRange};
use omp_lower::code::{Replacement, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Role, kind_at, kind_parameter};
use super::printer::{Naming, Presence, Printer};
use super::text::{Line, characters};

/// Changes to an item's statements that hold wherever those are written, by first token.
#[derive(Default)]
pub struct Edits {
    /// Statements that give way to others, or to nothing, each with the end of its tokens.
    pub statements: FxHashMap<u32, (u32, Vec<String>)>,
    /// The procedures' own declarations, in which variables keep their names.
    pub declarations: FxHashSet<u32>,
    /// Expressions that give way to a text, each with the end of its tokens.
    pub expressions: FxHashMap<u32, (u32, String)>,
    /// The callees that may reach a variant, with their indices in the tree's list.
    pub variants: FxHashMap<u32, Vec<usize>>,
    /// The choice that each of those calls makes in the statement being written, where that depends on conditions.
    pub choices: FxHashMap<u32, omp_ast::SymbolId>,
    /// The `format` statements that are written only where they are used, by procedure and label.
    pub formats: FxHashSet<(omp_ast::ProcedureId, u32)>,
    /// The symbols that replacements name, or that their regions need.
    pub named_inside: FxHashSet<omp_ast::SymbolId>,
    /// The symbols that executable statements still name once the replacements are made.
    pub named_outside: FxHashSet<omp_ast::SymbolId>,
    /// The variables that are called otherwise throughout, declarations included.
    pub renamed: FxHashMap<omp_ast::SymbolId, String>,
    pub parents: FxHashMap<omp_ast::SymbolId, Parent>,
    /// The associate names that have parents, by the ends of their selectors.
    pub selectors: FxHashMap<u32, omp_ast::SymbolId>,
}

/// The array of an associate name for `array%component`. A region takes that, since gfortran would pass a copy of
/// the component.
#[derive(Clone)]
pub struct Parent {
    pub name: String,
    pub array: ExprId,
    /// The tokens from `%` on.
    pub rest: TokenRange,
}

/// A run of tokens being turned into text.
struct Spelling {
    text: String,
    changed: bool,
    naming: Naming,
    keeps_variables: bool,
}

impl Printer<'_, '_> {
    /// Writes the statements of `range`, some of them replaced.
    pub fn source(&mut self, range: TokenRange, replacements: &[Replacement]) {
        let first = replacements.partition_point(|it| it.range.start < range.start);
        let mut replacements = replacements[first..].iter().take_while(|it| it.range.start < range.end).peekable();
        // The labelled loops that are open, with the ends of their tokens.
        let mut loops: Vec<(u32, u32)> = Vec::new();
        let mut token = range.start;
        while token < range.end {
            if let Some(replacement) = replacements.next_if(|it| it.range.start <= token) {
                self.replace_within(replacement, &mut loops);
                token = token.max(replacement.range.end);
                continue;
            }
            let limit = replacements.peek().map_or(range.end, |it| it.range.start);
            if let Some(end) = self.include_lines(TokenRange::new(token, limit)) {
                token = end;
                continue;
            }
            let statement = TokenRange::new(token, self.statement_end(token).min(limit));
            if let Some(action) =
                replacements.next_if(|_| kind_at(self.tree, statement.end - 1) == TokenKind::RightParen)
            {
                self.replace_action(statement, action);
                token = action.range.end;
                continue;
            }
            loops.extend(self.index.roles(statement).find_map(|(_, role)| match role {
                Role::LoopLabel(label, end) => Some((label, end)),
                _ => None,
            }));
            token = self.edited_statement(statement);
            while loops.pop_if(|it| it.1 <= token).is_some() {}
        }
    }

    /// The token after the statement or directive that starts at `start`.
    pub fn statement_end(&self, start: u32) -> u32 {
        let rest = self.tree.tokens.get(start as usize..).unwrap_or_default();
        let is_end = |it: &omp_ir::Token| matches!(it.kind, TokenKind::StatementEnd | TokenKind::PragmaEnd);
        start + rest.iter().position(is_end).map_or(rest.len().max(1), |at| at + 1) as u32
    }

    /// Writes a replacement, and closes the open loops whose last statement it took with it.
    fn replace_within(&mut self, replacement: &Replacement, loops: &mut Vec<(u32, u32)>) {
        let mut shared = None;
        while let Some((label, _)) = loops.pop_if(|it| it.1 <= replacement.range.end) {
            shared = Some(label);
        }
        if let Some(label) = shared {
            let mut roles = self.index.roles(replacement.range);
            roles.find(|it| it.1 == Role::Label(label)).inspect(|it| self.context.labels.reserve(it.0));
        }
        self.replacement(replacement);
        if let Some(label) = shared {
            let (origin, indent) = (self.origin(replacement.range.end - 1), self.context.indent);
            let label = Some(self.context.labels.label(label));
            self.context.lines.push(Line::Statement { origin, indent, label, text: "continue".into() });
        }
    }

    /// Writes an `if` statement, of which `head` is all but the action, as a construct around a replacement.
    fn replace_action(&mut self, mut head: TokenRange, action: &Replacement) {
        let label = if let Some(Role::Label(label)) = self.index.role(head.start) { Some(label) } else { None };
        if label.is_some_and(|it| self.context.labels.loops.contains(&self.context.labels.label(it))) {
            self.context.token = head.start;
            self.refuse("this `if` statement, which ends a loop");
        }
        if label.is_some() {
            self.statement(TokenRange::at(head.start));
            head.start += 1;
        }
        self.comments(head.start);
        let text = self.spell_as(head, Naming::Procedure);
        self.rewritten(head.start, None, format!("{text} then"));
        self.replacement(action);
        self.rewritten(head.start, None, "end if".into());
    }

    fn replacement(&mut self, replacement: &Replacement) {
        let (indent, token) = (self.context.indent, self.context.token);
        self.output.changed = true;
        self.context.token = replacement.range.start;
        self.context.indent = self.indentation(replacement.range.start);
        self.describe_directive(replacement.range.start);
        let depth = self.context.constructs.len();
        if let omp_ast::StmtKind::Construct(construct) = self.tree[replacement.statement].kind {
            self.context.constructs.extend(self.tree.leaves(construct));
        }
        if !self.context.frames.is_empty() {
            self.block(&replacement.code);
        } else if !replacement.code.is_empty() {
            self.frame(|this| {
                this.keep_unused(replacement.range);
                this.block(&replacement.code);
            });
        }
        self.context.constructs.truncate(depth);
        (self.context.indent, self.context.token) = (indent, token);
    }

    /// Names the variables that only `range` uses, since what replaces it may use copies instead.
    pub fn keep_unused(&mut self, range: TokenRange) {
        let tree = self.tree;
        let mut seen = FxHashSet::default();
        for symbol in self.index.symbols(range) {
            let symbol = self.index.typing_variable(tree, symbol).unwrap_or(symbol);
            let is_imported = matches!(tree[symbol].home, omp_ast::Home::Module { scope: Some(_), .. });
            let is_outer = (self.is_local_variable(symbol) || is_imported && tree[symbol].is_variable())
                && super::index::scope_of(tree[symbol].home).is_some_and(|it| !range.contains_range(tree[it].range));
            if is_outer && !self.edits.named_outside.contains(&symbol) && seen.insert(symbol) {
                let object = self.bound(Variable::Symbol(symbol)).cloned().unwrap_or_else(|| self.original(symbol));
                if !super::types::Form::is_procedure(&object.ty)
                    && !object.text.contains('%')
                    && !object.text.is_empty()
                {
                    self.keep(&object.text);
                }
            }
        }
    }

    /// Writes the directive at `token`, if there is one, as a plain comment below the user's own.
    fn describe_directive(&mut self, token: u32) {
        if kind_at(self.tree, token) != TokenKind::PragmaStart {
            return;
        }
        let files = &self.output.files;
        let comments = self.origins.spans.get(token as usize).and_then(|&it| files.comments_before(it));
        // A hint for the host compiler must stand just before its loop.
        let has_hint = |lines: &super::files::Lines| {
            let file = files.get(lines.first.file);
            let text = |line| file.text[file.line(lines.first.line + line)].trim_ascii_start();
            (0..lines.count).any(|line| text(line).get(4) == Some(&b'$'))
        };
        self.context.lines.extend(comments.filter(|it| !has_hint(it)).map(Line::Copy));
        let text = self.tree.bytes(TokenRange::new(token, self.statement_end(token)));
        let text = "! ".chars().chain(characters(text.trim_ascii())).collect();
        self.context.lines.push(Line::Comment { indent: self.context.indent, text });
    }

    /// Writes one statement or directive as the item's edits have it, and gives the token to go on with.
    fn edited_statement(&mut self, range: TokenRange) -> u32 {
        if kind_at(self.tree, range.start) == TokenKind::PragmaStart {
            self.output.changed = true;
            self.describe_directive(range.start);
            return range.end;
        }
        let Some((end, texts)) = self.edits.statements.get(&range.start).cloned() else {
            self.statement_with_variants(range);
            return range.end;
        };
        self.output.changed = true;
        self.comments(range.start);
        texts.into_iter().for_each(|text| self.rewritten(range.start, None, text));
        end.max(range.end)
    }

    /// Writes one statement, or a label that stands alone.
    pub fn statement(&mut self, range: TokenRange) {
        let (written, rest) = match self.index.role(range.start) {
            Some(Role::Label(label)) => (Some(label), TokenRange::new(range.start + 1, range.end)),
            _ => (None, range),
        };
        let label = written.and_then(|it| self.needed_label(it, rest));
        let outer = std::mem::replace(&mut self.context.token, range.start);
        let keeps_variables = self.edits.declarations.contains(&rest.start);
        let Spelling { text, changed, .. } = self.spelling(rest, Naming::Procedure, keeps_variables);
        self.context.token = outer;
        self.output.changed |= changed;
        if rest.is_empty() {
            return label.into_iter().for_each(|it| self.rewritten(range.start, Some(it), "continue".into()));
        }
        self.comments(range.start);
        let lines = self.span_of(range).filter(|_| !changed && label == written);
        match lines.and_then(|span| self.output.files.whole_lines(span)) {
            Some(lines) => self.context.lines.push(Line::Copy(lines)),
            None => self.rewritten(range.start, label, text),
        }
    }

    /// The label to write on a statement: none if it only ended a loop that has been replaced.
    fn needed_label(&self, label: u32, statement: TokenRange) -> Option<u32> {
        let is_format = self.context.procedure.and_then(|it| self.index.formats.get(&(it, label)));
        if is_format.is_some_and(|it| it.contains(statement.start)) {
            return Some(label);
        }
        let written = self.context.labels.label(label);
        let is_idle = self.index.loop_labels.contains(&label)
            && !self.index.branches.contains(&label)
            && !self.context.labels.loops.contains(&written);
        (!is_idle).then_some(written)
    }

    pub fn comments(&mut self, token: u32) {
        let span = self.origins.spans.get(token as usize);
        self.context.lines.extend(span.and_then(|&it| self.output.files.comments_before(it)).map(Line::Copy));
    }

    /// Writes `text` in place of the user's statement at `token`.
    pub fn rewritten(&mut self, token: u32, label: Option<u32>, text: String) {
        let (origin, indent) = (self.origin(token), self.indentation(token));
        self.context.lines.push(Line::Statement { origin, indent, label, text });
    }

    pub fn indentation(&self, token: u32) -> usize {
        self.origins.spans.get(token as usize).map_or(0, |&it| self.output.files.indentation(it))
    }

    /// The text of a whole statement, if it lies in one file.
    pub fn span_of(&self, range: TokenRange) -> Option<Span> {
        let (first, last) =
            (self.origins.spans.get(range.start as usize)?, self.origins.spans.get(range.end as usize - 1)?);
        let is_whole = kind_at(self.tree, range.end - 1) == TokenKind::StatementEnd;
        (is_whole && first.file == last.file).then(|| first.cover(*last))
    }

    /// The text of the user's expression at the current point.
    pub fn spell(&mut self, expression: ExprId) -> String {
        self.spell_as(self.tree[expression].range, Naming::Procedure)
    }

    /// The text of tokens that lie within one statement.
    pub fn spell_as(&mut self, range: TokenRange, naming: Naming) -> String {
        self.context.quotes_user = true;
        self.spelling(range, naming, false).text
    }

    /// The text of each statement of `range`, with its first token.
    pub fn spell_statements(&mut self, range: TokenRange, naming: Naming) -> Vec<(u32, String)> {
        let (mut statements, mut start) = (Vec::new(), range.start);
        while start < range.end {
            let end = self.statement_end(start).min(range.end);
            if let Some((after, texts)) = self.edits.statements.get(&start).filter(|_| start != range.start) {
                statements.extend(texts.iter().map(|text| (start, text.clone())));
                start = end.max(*after);
                continue;
            }
            let first = start + u32::from(kind_at(self.tree, start) == TokenKind::Number);
            if kind_at(self.tree, start) != TokenKind::PragmaStart {
                statements.push((start, self.spell_as(TokenRange::new(first, end), naming)));
            }
            start = end;
        }
        statements
    }

    /// The text of each statement of a declaration, whose variables keep their names.
    pub fn spell_declaration(&mut self, range: TokenRange) -> Vec<String> {
        if self.statement_end(range.start) < range.end {
            return self.spell_statements(range, Naming::Procedure).into_iter().map(|it| it.1).collect();
        }
        vec![self.spelling(range, Naming::Procedure, true).text]
    }

    fn spelling(&mut self, range: TokenRange, naming: Naming, keeps_variables: bool) -> Spelling {
        let tree = self.tree;
        let mut spelling = Spelling { text: String::new(), changed: false, naming, keeps_variables };
        let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let mut at = range.start;
        while let Some(token) = tree.tokens.get(at as usize).filter(|_| at < range.end) {
            let (end, new) = self.substitute(at, &spelling).map_or((at + 1, None), |(end, text)| (end, Some(text)));
            let Spelling { text, changed, .. } = &mut spelling;
            let runs_on = matches!(token.kind, TokenKind::Identifier | TokenKind::Number) && text.ends_with(is_word);
            if !text.is_empty() && (token.flags.contains(TokenFlags::SPACE_BEFORE) || runs_on) {
                text.push(' ');
            }
            match new {
                Some(new) => {
                    *changed |= end != at + 1 || token.text != *new;
                    text.push_str(&new);
                }
                None => text.extend(characters(token.text.as_bytes())),
            }
            at = end;
            let parent =
                self.edits.selectors.get(&end).filter(|_| end < range.end).and_then(|it| self.edits.parents.get(it));
            if let Some(Parent { name, array, .. }) = parent.cloned() {
                spelling.text += &format!(", {name} => {}", self.spell(array));
                spelling.changed = true;
            }
        }
        spelling
    }

    /// What stands for the tokens that start at `at`, and where they end.
    fn substitute(&mut self, at: u32, spelling: &Spelling) -> Option<(u32, String)> {
        let tree = self.tree;
        let token = tree.tokens[at as usize];
        if let Some(edit) = self.edits.expressions.get(&at).filter(|_| spelling.naming == Naming::Procedure) {
            return Some(edit.clone());
        }
        let labels = &mut self.context.labels;
        let text = match self.index.role(at) {
            Some(Role::Symbol(symbol)) if spelling.keeps_variables && tree[symbol].is_variable() => {
                self.edits.renamed.get(&symbol)?.clone()
            }
            Some(Role::Symbol(symbol)) if spelling.keeps_variables && tree[symbol].kind == SymbolKind::Namelist => {
                return None;
            }
            Some(Role::Symbol(symbol)) => match self.inquiry(at).or_else(|| self.expand_statement_function(symbol, at))
            {
                Some(answer) => return Some(answer),
                None => self.reference(at, symbol, spelling.naming),
            },
            Some(Role::Kind(symbol)) => {
                let (name, start) = kind_parameter(tree, at)?;
                let (before, rest) = token.text.as_bytes().split_at(start);
                let new = self.name_as(symbol, spelling.naming);
                let after = characters(&rest[name.as_bytes().len()..]);
                (name != *new).then(|| characters(before).chain(new.chars()).chain(after).collect())?
            }
            Some(Role::Branch(label) | Role::Format(label))
                if self.context.procedure.is_some_and(|it| self.index.formats.contains_key(&(it, label))) =>
            {
                self.context.formats.insert(label);
                return None;
            }
            Some(Role::LoopLabel(label, _)) => {
                labels.loops.insert(labels.label(label));
                Some(labels.label(label)).filter(|&it| it != label)?.to_string()
            }
            Some(Role::Branch(label)) => Some(labels.label(label)).filter(|&it| it != label)?.to_string(),
            Some(Role::Cycle(start)) => {
                let depth = self.context.iterations.iter().rposition(|it| it.0 == start)?;
                let name = self.context.iterations[depth].1.clone().unwrap_or_else(|| self.fresh("iteration"));
                self.context.iterations[depth].1 = Some(name.clone());
                return Some((self.statement_end(at) - 1, format!("exit {name}")));
            }
            Some(Role::Return) if self.context.has_parting_call => return self.parting_return(at),
            Some(Role::ConstructName) => labels.name(token.text)?.clone(),
            None if token.kind == TokenKind::Identifier
                && kind_at(tree, at + 1) == TokenKind::StatementEnd
                && matches!(kind_at(tree, at.wrapping_sub(1)), TokenKind::Identifier | TokenKind::RightParen) =>
            {
                labels.name(token.text)?.clone()
            }
            _ => return None,
        };
        Some((at + 1, text))
    }

    /// What stands for the `return` statement at `at`, in a procedure that must end with a call.
    fn parting_return(&mut self, at: u32) -> Option<(u32, String)> {
        let is_action = kind_at(self.tree, at.wrapping_sub(1)) == TokenKind::RightParen;
        let (call, end) = (self.parting_call(), self.statement_end(at) - 1);
        let statements = format!("{call}; return {}", self.spell_as(TokenRange::new(at + 1, end), Naming::Procedure));
        let start = (0..at)
            .rfind(|&it| matches!(kind_at(self.tree, it), TokenKind::StatementEnd | TokenKind::PragmaEnd))
            .map_or(0, |it| it + 1);
        let ends_loop =
            matches!(self.index.role(start), Some(Role::Label(label)) if self.index.loop_labels.contains(&label));
        (!ends_loop).then(|| (end, if is_action { format!("then; {statements}; end if") } else { statements }))
    }

    fn reference(&mut self, at: u32, symbol: omp_ast::SymbolId, naming: Naming) -> String {
        let tree = self.tree;
        if tree[symbol].kind == SymbolKind::Namelist {
            let name = |&member: &omp_ast::SymbolId| tree[member].name;
            for member in &tree[symbol].members {
                let object = self.object(Variable::Symbol(*member));
                if !object.is_original || name(member) != *object.text {
                    self.refuse(format!("this namelist group, since `{}` is private or threadprivate", name(member)));
                }
            }
        }
        let symbol = self.variant_at(at).unwrap_or(symbol);
        let is_foreign = at as usize >= self.origins.spans.len() || self.index.role(at) != Some(Role::Symbol(symbol));
        if is_foreign && let Some(name) = self.foreign_name(symbol) {
            return name;
        }
        self.name_as(symbol, naming)
    }

    /// What stands for `present(x)` or `allocated(x)` at `at`, when `x` only imitates the user's variable.
    fn inquiry(&mut self, at: u32) -> Option<(u32, String)> {
        let tree = self.tree;
        if (kind_at(tree, at + 1), kind_at(tree, at + 3)) != (TokenKind::LeftParen, TokenKind::RightParen) {
            return None;
        }
        let Some(Role::Symbol(argument)) = self.index.role(at + 2) else { return None };
        let (function, object) = (tree.tokens[at as usize].text, self.bound(Variable::Symbol(argument))?);
        match &object.presence {
            Presence::Flag(flag) if function == "present" => Some((at + 4, flag.clone())),
            Presence::Always if function == "present" => Some((at + 4, ".true.".into())),
            _ if function == "allocated" && object.is_view => Some((at + 4, format!("associated({})", object.text))),
            _ => None,
        }
    }

    /// Copies the `include` lines whose tokens start `range`, if nothing in those changes. Gives the token after them.
    fn include_lines(&mut self, range: TokenRange) -> Option<u32> {
        let spans = &self.origins.spans;
        let (before, first) = (spans.get((range.start as usize).checked_sub(1)?)?, spans.get(range.start as usize)?);
        if before.file == first.file || self.context.is_outlined {
            return None;
        }
        let end =
            (range.start..=range.end).find(|&it| spans.get(it as usize).is_some_and(|it| it.file == before.file))?;
        let gap = omp_ir::TextRange::new(before.range.end(), spans[end as usize].range.start().max(before.range.end()));
        let lines = self.output.files.include_lines(Span { file: before.file, range: gap })?;
        let mut start = range.start;
        while start < end {
            let statement = TokenRange::new(start, self.statement_end(start));
            let keeps_variables = self.edits.declarations.contains(&start);
            if kind_at(self.tree, start) == TokenKind::PragmaStart
                || self.edits.statements.contains_key(&start)
                || self.output.files.get(spans[start as usize].file).has_sentinels()
                || self.spelling(statement, Naming::Procedure, keeps_variables).changed
            {
                return None;
            }
            start = statement.end;
        }
        self.context.lines.extend(lines.into_iter().map(Line::Copy));
        Some(end)
    }
}
