//! What may come next in a directive.

use omp_ir::{
    Body, ClauseKind, ClauseSet, DependenceType, DirectiveKind, DirectiveName, Form, Keyword, KeywordSet, Language,
    LoopModifier, Modifier, ModifierForm, ReductionOperator, Syntax, TextRange, Token, TokenKind, TokenRange, TraitSet,
    Version, Versions, directive_name,
};
use rustc_hash::FxHashSet;

use super::Cursor;
use super::typed::Typed;
use super::words::{clause_named, clause_names, describe_clause, describe_directive};
use crate::Project;

/// What may stand at a cursor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    /// The start of a word before the cursor, which a choice replaces.
    pub range: TextRange,
    /// The choices, likeliest kinds first. They are not filtered by what is typed.
    pub choices: Vec<Completion>,
}

/// One choice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// Its text.
    pub text: String,
    /// What it is.
    pub kind: CompletionKind,
    /// Whether parentheses must follow.
    pub takes_arguments: bool,
    /// A variable's type, or the meaning of a directive or clause in Markdown.
    pub detail: String,
}

/// What a [`Completion`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    /// The name of a directive, or the rest of one.
    Directive,
    /// The name of a clause.
    Clause,
    /// A keyword or operator in a clause.
    Modifier,
    /// A variable in scope.
    Variable,
}

/// The compound directives that are offered whole. Others are offered a leaf at a time.
const COMMON: &[&[DirectiveKind]] = {
    use DirectiveKind::*;
    &[
        &[Parallel, For],
        &[Parallel, For, Simd],
        &[Parallel, Sections],
        &[For, Simd],
        &[Target, Teams, Loop],
        &[Target, Teams, Distribute],
        &[Target, Teams, Distribute, Parallel, For],
    ]
};

impl Project {
    /// What may stand at `cursor`, if that is in a directive.
    pub fn completions(&self, cursor: Cursor) -> Option<Completions> {
        let language = self.language(cursor.unit);
        let typed = Typed::at(self.text(cursor.file)?, cursor.offset as usize, language)?;
        let version = self.config(cursor.unit).version;
        let mut completer = Completer { language, version, choices: Vec::new(), wants_variables: false };
        completer.complete(&typed);
        let Completer { mut choices, wants_variables, .. } = completer;
        if wants_variables {
            choices.extend(self.variables_in_scope(cursor).into_iter().map(|(name, ty)| Completion {
                text: name.to_string(),
                kind: CompletionKind::Variable,
                takes_arguments: false,
                detail: ty,
            }));
        }
        let mut seen = FxHashSet::default();
        choices.retain(|choice| seen.insert(choice.text.clone()));
        Some(Completions { range: TextRange::new((typed.word.start as u32).into(), cursor.offset.into()), choices })
    }
}

struct Completer {
    language: Language,
    version: Option<Version>,
    choices: Vec<Completion>,
    wants_variables: bool,
}

impl Completer {
    fn complete(&mut self, typed: &Typed) {
        let (mut tokens, mut others) = (&typed.before[..], &typed.others[..]);
        // Each turn enters a directive that stands in a clause of the last.
        while let Some(open) = open_parenthesis(tokens) {
            let inside = &tokens[open + 1..];
            let Some(syntax) = self.syntax(&tokens[..open]) else { return };
            let start = match (syntax.body, last_outside_brackets(inside, TokenKind::Colon)) {
                (Body::When | Body::Variant | Body::Directives, Some(colon)) => colon + 1,
                (Body::Variant | Body::Directives, None) => 0,
                _ => return self.arguments(&syntax, inside),
            };
            (tokens, others) = (&inside[start..], &inside[start..]);
        }
        self.names(tokens);
        self.clauses(tokens, others);
    }

    /// The shape of the parentheses that open after `head`.
    fn syntax(&self, head: &[Token]) -> Option<Syntax> {
        let name = directive_name(head, self.language).map(|it| it.0.outermost());
        let clause = clause_named(*head.last()?);
        match (name, clause) {
            (Some(DirectiveKind::Metadirective), Some(ClauseKind::Default)) => {
                Some(ClauseKind::Otherwise.spec().syntax)
            }
            (_, Some(clause)) => Some(clause.spec().syntax),
            _ => Some(name?.spec().argument),
        }
    }

    /// Offers the rest of each name that starts with `tokens`.
    fn names(&mut self, tokens: &[Token]) {
        let typed: String = tokens.iter().map(|token| format!("{} ", token.text)).collect();
        let so_far = directive_name(tokens, self.language).map(|it| it.0);
        let leaves = DirectiveKind::ALL.iter().copied().filter(|&leaf| leaf != DirectiveKind::Extension);
        let longer = leaves.clone().filter_map(|leaf| so_far?.extended(leaf));
        let common = COMMON.iter().filter_map(|leaves| DirectiveName::from_leaves(leaves));
        for name in leaves.map(DirectiveName::from).chain(longer).chain(common) {
            let exists = |leaf: &DirectiveKind| {
                leaf.spec().language.is_none_or(|it| it == self.language) && self.has(leaf.spec().versions)
            };
            if !name.iter().all(exists) {
                continue;
            }
            for (form, word) in [(Form::Plain, ""), (Form::Begin, "begin "), (Form::End, "end ")] {
                let whole = format!("{word}{}", name.spelling(self.language));
                if let Some(rest) = whole.strip_prefix(&typed).filter(|_| name.has_form(form, self.language)) {
                    let takes_arguments = form == Form::Plain && !name.outermost().spec().argument.optional;
                    self.add(CompletionKind::Directive, rest, takes_arguments, describe_directive(name, self.language));
                }
            }
        }
    }

    /// Offers the clauses that the directive in `tokens` can take beside those in `others`.
    fn clauses(&mut self, tokens: &[Token], others: &[Token]) {
        let Some((name, form)) = directive_name(tokens, self.language) else { return };
        let mut present = ClauseSet::EMPTY;
        let after_name = TokenRange::new(name.len() as u32, others.len() as u32);
        clause_names(others, after_name).for_each(|it| present.insert(it.1));
        for kind in name.clauses_in_form(form).iter() {
            let (spec, leaves) = (kind.spec(), || name.leaves_accepting(kind).map(DirectiveKind::spec));
            // Each leaf may have an `if` of its own.
            let is_unique = spec.unique && !(kind == ClauseKind::If && leaves().count() > 1);
            let is_used = present.contains(kind) && (is_unique || leaves().any(|it| it.unique.contains(kind)));
            let rivals = present.without(ClauseSet::of(&[kind]));
            let mut sets = leaves().flat_map(|it| it.exclusive).filter(|set| set.contains(kind));
            let is_excluded = sets.any(|set| !set.intersection(rivals).is_empty());
            let is_later = |it: &(ClauseKind, Version)| it.0 == kind && !self.has(Versions::since(it.1));
            let exists = self.has(spec.versions) && leaves().any(|leaf| !leaf.later.iter().any(is_later));
            if is_used || is_excluded || !exists {
                continue;
            }
            if kind == ClauseKind::CancelConstruct {
                use DirectiveKind::{For, Parallel, Sections, Taskgroup};
                let named = tokens.iter().skip(1).any(|it| directive_name(&[*it], self.language).is_some());
                self.leaves([Parallel, For, Sections, Taskgroup].into_iter().filter(|_| !named));
            } else if !spec.name.is_empty() {
                self.add(CompletionKind::Clause, spec.name, !spec.syntax.optional, describe_clause(kind));
            }
        }
    }

    /// Offers what may follow `inside` in parentheses of the shape `syntax`.
    fn arguments(&mut self, syntax: &Syntax, inside: &[Token]) {
        let last = inside.last().map(|token| token.kind);
        if matches!(last, Some(TokenKind::Dot | TokenKind::Arrow))
            || last == Some(TokenKind::Percent) && self.language == Language::Fortran
        {
            return;
        }
        if depths(inside).last().is_some_and(|depth| depth > 0) {
            self.wants_variables = true;
            return;
        }
        let has_colon = last_outside_brackets(inside, TokenKind::Colon).is_some();
        let starts_item = matches!(last, None | Some(TokenKind::Comma | TokenKind::Colon));
        if starts_item {
            let modifiers = if has_colon { syntax.after } else { syntax.before };
            modifiers.iter().for_each(|modifier| self.modifier(modifier, inside));
        }
        if !has_colon && syntax.before.iter().any(|modifier| modifier.required) {
            return;
        }
        match syntax.body {
            Body::Schedule(kinds) if inside.iter().any(|token| self.is_among(*token, kinds)) => {
                self.wants_variables = true;
            }
            Body::Keyword(_) if has_colon && !syntax.after.is_empty() => {}
            Body::Keyword(keywords) | Body::Schedule(keywords) => self.keywords(keywords, false),
            Body::Doacross if !has_colon => self.keywords(&[Keyword::Source, Keyword::Sink], false),
            Body::Selector | Body::When => self.keywords(TraitSet::KEYWORDS, false),
            Body::DirectiveNames => self.names(&[]),
            Body::One(_) | Body::List(_) | Body::Doacross | Body::Allocators => self.wants_variables = true,
            _ => {}
        }
    }

    fn modifier(&mut self, modifier: &Modifier, inside: &[Token]) {
        let (keywords, takes_arguments) = match &modifier.form {
            ModifierForm::Keyword(keywords) => (*keywords, false),
            ModifierForm::Value(keyword) => (std::slice::from_ref(keyword), true),
            ModifierForm::Bare(_) => return,
            ModifierForm::ReductionIdentifier => (ReductionOperator::KEYWORDS, false),
            ModifierForm::Iterator => (&[Keyword::Iterator][..], true),
            ModifierForm::Mapper => (&[Keyword::Mapper][..], true),
            ModifierForm::Original => (&[Keyword::Original][..], true),
            ModifierForm::PreferType => (&[Keyword::PreferType][..], true),
            ModifierForm::Dependence => (DependenceType::KEYWORDS, true),
            ModifierForm::Loops => (LoopModifier::KEYWORDS, false),
        };
        if self.has(Versions::since(modifier.since)) && !inside.iter().any(|token| self.is_among(*token, keywords)) {
            self.keywords(keywords, takes_arguments);
        }
    }

    fn keywords(&mut self, keywords: &[Keyword], takes_arguments: bool) {
        let language = self.language;
        for keyword in keywords.iter().filter(|it| it.exists_in(language)) {
            self.add(CompletionKind::Modifier, keyword.spelling(language), takes_arguments, String::new());
        }
    }

    fn leaves(&mut self, leaves: impl Iterator<Item = DirectiveKind>) {
        for leaf in leaves {
            self.add(CompletionKind::Modifier, leaf.spelling(self.language), false, String::new());
        }
    }

    fn add(&mut self, kind: CompletionKind, text: &str, takes_arguments: bool, detail: String) {
        self.choices.push(Completion { text: text.into(), kind, takes_arguments, detail });
    }

    fn has(&self, versions: Versions) -> bool {
        self.version.is_none_or(|version| versions.include(version))
    }

    fn is_among(&self, token: Token, keywords: &[Keyword]) -> bool {
        keywords.iter().any(|keyword| token.text == keyword.spelling(self.language))
    }
}

/// How many brackets are open after each token.
fn depths(tokens: &[Token]) -> impl Iterator<Item = u32> {
    tokens.iter().scan(0u32, |depth, token| {
        match token.kind {
            TokenKind::LeftParen | TokenKind::LeftBracket | TokenKind::LeftBrace => *depth += 1,
            TokenKind::RightParen | TokenKind::RightBracket | TokenKind::RightBrace => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    })
}

/// The outermost bracket that `tokens` leave open.
fn open_parenthesis(tokens: &[Token]) -> Option<usize> {
    let closed = depths(tokens).enumerate().filter(|it| it.1 == 0).last().map_or(0, |it| it.0 + 1);
    (closed < tokens.len()).then_some(closed)
}

fn last_outside_brackets(tokens: &[Token], kind: TokenKind) -> Option<usize> {
    depths(tokens).enumerate().filter(|&(index, depth)| depth == 0 && tokens[index].kind == kind).last().map(|it| it.0)
}
