//! The wording of syntax errors, taken from the table.

use super::directive::Owner;
use super::input::{Report, State};
use super::name::{self, Head};
use super::scan::Flaw;
use super::words::{self, Words};
use crate::codes::*;
use crate::wording::{alternatives, closest, form_prefix};
use crate::{
    ClauseKind, DependenceType, Diagnostic, DirectiveKind, Form, Keyword, KeywordSet, Language, LoopModifier, Modifier,
    ModifierForm, Name, ReductionOperator, Role, Safety, Token, TokenKind, TokenRange,
};

impl State<'_> {
    /// The token at `index`, or an empty range at the end.
    fn place(&self, index: u32) -> TokenRange {
        TokenRange::new(index, index + u32::from(self.token(index).is_some()))
    }

    fn text(&self, index: u32) -> String {
        self.token(index).map(|token| token.text.to_string()).unwrap_or_default()
    }

    fn words_in(&self, range: TokenRange) -> String {
        (range.start..range.end).map(|index| self.text(index)).collect::<Vec<_>>().join(" ")
    }

    fn found(&self, index: u32) -> String {
        self.token(index).map_or_else(|| "the end of the directive".to_owned(), |token| format!("`{}`", token.text))
    }

    fn is_word(&self, index: u32) -> bool {
        self.token(index).is_some_and(|token| token.kind == TokenKind::Identifier)
    }

    fn from(&self, index: u32) -> &[Token] {
        self.tokens.get((index - self.base) as usize..).unwrap_or_default()
    }

    /// Offers the candidate that the word at `index` is a slip for.
    fn suggest<'c>(&self, report: Report, index: u32, candidates: impl IntoIterator<Item = &'c str>) -> Report {
        match closest(&self.text(index), candidates).filter(|_| self.is_word(index)) {
            Some((word, safety)) => replace(report, safety, TokenRange::at(index), word),
            None => report,
        }
    }
}

fn replace(report: Report, safety: Safety, range: TokenRange, text: &str) -> Report {
    report.with_help(format!("did you mean `{text}`?")).with_fix(safety, format!("Write `{text}`"), range, text)
}

pub(super) fn expected(state: &State<'_>, at: u32, what: &str) -> Report {
    Diagnostic::new(&DIRECTIVE_SYNTAX, state.place(at), format!("expected {what}, found {}", state.found(at)))
}

pub(super) fn unbalanced(state: &State<'_>, at: u32) -> Report {
    let fault = match state.token(at).map(|token| token.kind) {
        Some(TokenKind::LeftParen) => "is never closed",
        _ => "closes no bracket of its kind",
    };
    Diagnostic::new(&UNBALANCED_PARENTHESES, state.place(at), format!("{} {fault}", state.found(at)))
}

pub(super) fn too_deep(at: u32, limit: u8) -> Report {
    Diagnostic::new(&DIRECTIVE_SYNTAX, TokenRange::at(at), format!("clauses nest more than {limit} deep"))
}

pub(super) fn missing_argument(state: &State<'_>, name: TokenRange) -> Report {
    Diagnostic::new(&MISSING_ARGUMENT, name, format!("`{}` needs an argument in parentheses", state.words_in(name)))
}

pub(super) fn selector(state: &State<'_>, at: u32, fault: &str) -> Report {
    Diagnostic::new(&INVALID_ARGUMENT, state.place(at), format!("{} {fault}", state.found(at)))
}

pub(super) fn unknown_directive(state: &State<'_>, start: u32) -> Report {
    let language = state.options.language;
    let at = start + u32::from(state.words.get(state.token(start)).form != Form::Plain);
    if !state.is_word(at) {
        let message = format!("expected the name of a directive, found {}", state.found(at));
        return Diagnostic::new(&UNKNOWN_DIRECTIVE, state.place(at), message);
    }
    if let Some(report) = other_language(state, at) {
        return report;
    }
    let is_phrase = state.words.get(state.token(at)).starts_phrase && state.is_word(at + 1);
    let range = TokenRange::new(at, at + 1 + u32::from(is_phrase));
    let written = state.words_in(range);
    let report = Diagnostic::new(&UNKNOWN_DIRECTIVE, range, format!("unknown directive `{written}`"));
    let first_words = ["begin", "end", "declare", "cancellation"].into_iter().filter(|_| !is_phrase);
    match closest(&written, words::leaves(language).map(|leaf| leaf.spelling(language)).chain(first_words)) {
        Some((name, safety)) => replace(report, safety, range, name),
        None => report,
    }
}

/// Reports a leaf that only the other language has.
fn other_language(state: &State<'_>, at: u32) -> Option<Report> {
    let language = state.options.language;
    let (other, other_name) = if language == Language::C { (Language::Fortran, "Fortran") } else { (Language::C, "C") };
    let leaf =
        Words::of(other).get(state.token(at)).leaf.filter(|_| state.words.get(state.token(at)).leaf.is_none())?;
    let message = format!("{} is a directive of {other_name} only", state.found(at));
    let report = Diagnostic::new(&UNKNOWN_DIRECTIVE, TokenRange::at(at), message);
    Some(match leaf {
        DirectiveKind::For => replace(report, Safety::Safe, TokenRange::at(at), leaf.spelling(language)),
        _ => report,
    })
}

pub(super) fn illegal_name(state: &State<'_>, at: u32, head: Head) -> Report {
    let language = state.options.language;
    let name = head.name.spelling(language);
    let message = if head.name.has_form(head.form, language) {
        format!("`{name}` must go on with `{}`", DirectiveKind::For.spelling(language))
    } else {
        format!("`{name}` has no `{}` directive", form_prefix(head.form).trim_end())
    };
    Diagnostic::new(&ILLEGAL_DIRECTIVE_NAME, TokenRange::new(at, at + head.length as u32), message)
}

/// Why the token at `at` starts no clause of `owner`.
pub(super) fn wrong_clause(state: &State<'_>, at: u32, owner: &Owner) -> Report {
    let language = state.options.language;
    let directive = format!("{}{}", form_prefix(owner.form), owner.name.spelling(language));
    let word = state.words.get(state.token(at));
    match state.token(at).map(|token| token.kind) {
        Some(TokenKind::Identifier) => {}
        Some(TokenKind::RightParen | TokenKind::RightBracket) if state.depth == 0 => return unbalanced(state, at),
        _ => return expected(state, at, "a clause"),
    }
    let is_first = at == owner.name_end;
    let has_argument = state.token(at + 1).is_some_and(|token| token.kind == TokenKind::LeftParen);
    if let Some(report) = other_language(state, at).filter(|_| is_first) {
        return report;
    }
    if is_first && owner.name == DirectiveKind::Target && matches!(&*state.text(at), "enter" | "exit") && !has_argument
    {
        let name = format!("target {}", state.text(at));
        let report = Diagnostic::new(&UNKNOWN_DIRECTIVE, TokenRange::at(at), format!("unknown directive `{name}`"));
        return report.with_help(format!("did you mean `{name} data`?"));
    }
    if word.leaf.is_some() && is_first && (word.clause.is_none() || word.leaf == Some(DirectiveKind::Simd)) {
        let message = format!("`{directive}` does not combine with {}", state.found(at));
        return Diagnostic::new(&ILLEGAL_DIRECTIVE_NAME, TokenRange::at(at), message);
    }
    if let Some(kind) = word.clause {
        return clause_not_allowed(state, at, kind, &directive, owner);
    }
    let message = format!("unknown clause {} on `{directive}`", state.found(at));
    let report = Diagnostic::new(&UNKNOWN_CLAUSE, TokenRange::at(at), message);
    let clauses = owner.allowed.iter().map(ClauseKind::name).filter(|name| !name.is_empty());
    let leaves = words::leaves(language).filter(|leaf| is_first && owner.name.extended(*leaf).is_some());
    let phrase_ends = ["data", "update"].into_iter().filter(|_| is_first && owner.name == DirectiveKind::Target);
    let names = leaves.map(|leaf| leaf.spelling(language)).chain(phrase_ends).filter(|_| !has_argument);
    state.suggest(report, at, clauses.chain(names))
}

fn clause_not_allowed(state: &State<'_>, at: u32, kind: ClauseKind, directive: &str, owner: &Owner) -> Report {
    let language = state.options.language;
    let report =
        Diagnostic::new(&CLAUSE_NOT_ALLOWED, TokenRange::at(at), format!("`{kind}` is not allowed on `{directive}`"));
    if owner.form == Form::End && owner.name.allowed_clauses().contains(kind) {
        return report.with_help("move it to the directive that opens the construct");
    }
    if owner.name.leaves_accepting(kind).next().is_some() {
        return report;
    }
    let leaves = words::leaves(language).filter(|leaf| leaf.accepts(kind)).map(|leaf| leaf.spelling(language));
    report.with_help(format!("it can stand on {}", alternatives(leaves)))
}

pub(super) fn flawed_operand(state: &State<'_>, role: Role, flaw: Flaw, start: u32, at: u32) -> Report {
    let wanted = match role {
        Role::Variable | Role::Locator | Role::Extended => "a variable",
        Role::Procedure => "a procedure",
        Role::Parameter => "a parameter",
        Role::Type => "a type",
        _ => "an expression",
    };
    let found = state.found(at);
    let item =
        TokenRange::new(start, start + super::scan::extent(state.from(start), |it| it == TokenKind::Comma) as u32);
    let (range, message) = match flaw {
        Flaw::Empty if at > start => (state.place(at), format!("expected an expression, found {found}")),
        Flaw::Empty | Flaw::Stray => (state.place(at), format!("expected {wanted}, found {found}")),
        Flaw::Dangling => (state.place(at), format!("{found} lacks an operand")),
        Flaw::Adjacent => (state.place(at), format!("expected an operator or a comma before {found}")),
        Flaw::NotListItem => (item, format!("this list item cannot be {wanted}")),
        Flaw::NotWhole => (item, "this list takes whole variables, not elements, sections or members".to_owned()),
    };
    Diagnostic::new(&MALFORMED_OPERAND, range, message)
}

fn spellings(state: &State<'_>, keywords: &[Keyword]) -> Vec<&'static str> {
    let language = state.options.language;
    keywords.iter().filter(|it| it.exists_in(language)).map(|it| it.spelling(language)).collect()
}

pub(super) fn wrong_keyword(state: &State<'_>, at: u32, keywords: &[Keyword]) -> Report {
    let choices = spellings(state, keywords);
    let message = format!("expected {}, found {}", alternatives(choices.iter().copied()), state.found(at));
    state.suggest(Diagnostic::new(&INVALID_ARGUMENT, state.place(at), message), at, choices)
}

pub(super) fn wrong_reduction_identifier(state: &State<'_>, at: u32) -> Report {
    let operators = alternatives(spellings(state, ReductionOperator::KEYWORDS));
    Diagnostic::new(&INVALID_MODIFIER, state.place(at), format!("{} is no reduction identifier", state.found(at)))
        .with_help(format!("use a declared name, {operators}"))
}

/// The words that can start a modifier of `form`.
fn modifier_words(state: &State<'_>, form: ModifierForm) -> Vec<&'static str> {
    match form {
        ModifierForm::Keyword(keywords) => spellings(state, keywords),
        ModifierForm::Value(keyword) => spellings(state, &[keyword]),
        ModifierForm::Iterator => vec!["iterator"],
        ModifierForm::Mapper => vec!["mapper"],
        ModifierForm::Original => vec!["original"],
        ModifierForm::PreferType => vec!["prefer_type"],
        ModifierForm::Dependence => spellings(state, DependenceType::KEYWORDS),
        ModifierForm::Loops => spellings(state, LoopModifier::KEYWORDS),
        ModifierForm::Bare(_) | ModifierForm::ReductionIdentifier => Vec::new(),
    }
}

pub(super) fn unknown_modifier(state: &State<'_>, at: u32, slots: &[Modifier], kind: ClauseKind) -> Report {
    let choices: Vec<_> = slots.iter().flat_map(|slot| modifier_words(state, slot.form)).collect();
    let is_known = choices.iter().any(|word| state.token(at).is_some_and(|token| token.text == Name::new(word)));
    let message = match state.found(at) {
        found if is_known => format!("the modifier {found} is malformed"),
        _ if slots.iter().any(|slot| slot.form == ModifierForm::ReductionIdentifier) && !state.is_word(at) => {
            return Diagnostic::new(
                &INVALID_MODIFIER,
                state.place(at),
                "a reduction identifier comes last, before the colon",
            );
        }
        found if state.is_word(at) && name::read(state.from(at), state.words).is_none() => {
            format!("{found} is no modifier of `{kind}`")
        }
        found => format!("expected a modifier of `{kind}`, found {found}"),
    };
    let report = Diagnostic::new(&INVALID_MODIFIER, state.place(at), message);
    if choices.is_empty() || is_known {
        return report;
    }
    let report = report.with_help(format!("it takes {}", alternatives(choices.iter().copied())));
    state.suggest(report, at, choices)
}

pub(super) fn repeated_modifier(state: &State<'_>, range: TokenRange, form: Option<ModifierForm>) -> Report {
    let message = match form.map(|form| modifier_words(state, form)) {
        Some(choices) if choices.len() > 1 => format!("only one of {} may be given", alternatives(choices)),
        _ => format!("{} repeats a modifier", state.found(range.start)),
    };
    Diagnostic::new(&INVALID_MODIFIER, range, message)
}

pub(super) fn missing_modifier(state: &State<'_>, at: u32, form: ModifierForm, kind: ClauseKind) -> Report {
    let choices = modifier_words(state, form);
    let wanted = if choices.is_empty() { "a reduction identifier".to_owned() } else { alternatives(choices) };
    Diagnostic::new(&INVALID_MODIFIER, state.place(at), format!("`{kind}` needs {wanted} and a colon before its list"))
}
