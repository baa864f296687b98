//! Context selectors: `set = { trait [( [score(…):] property… )] {, …} } {, …}`

use std::borrow::Cow;

use chumsky::prelude::*;

use super::directive::{self, Owner};
use super::input::{Cursor, Input, Parsed, braced, expect, expression, keyword, list, operand, parenthesized};
use super::{report, scan};
use crate::{
    Category, DirectiveKind, Form, Keyword, KeywordSet, Language, MemoryOrder, Name, Part, Role, TokenKind, TokenRange,
    Trait, TraitProperty, TraitSelector, TraitSet,
};

const DEVICES: &[TraitSet] = &[TraitSet::Device, TraitSet::TargetDevice];
const IMPLEMENTATION: &[TraitSet] = &[TraitSet::Implementation];

/// The named traits and the sets that have them.
const TRAITS: &[(&str, Trait, &[TraitSet])] = &[
    ("kind", Trait::Kind, DEVICES),
    ("arch", Trait::Arch, DEVICES),
    ("isa", Trait::Isa, DEVICES),
    ("device_num", Trait::DeviceNum, &[TraitSet::TargetDevice]),
    ("uid", Trait::Uid, &[TraitSet::TargetDevice]),
    ("vendor", Trait::Vendor, IMPLEMENTATION),
    ("extension", Trait::Extension, IMPLEMENTATION),
    ("requires", Trait::Requires, IMPLEMENTATION),
    ("atomic_default_mem_order", Trait::AtomicDefaultMemOrder, IMPLEMENTATION),
    ("condition", Trait::Condition, &[TraitSet::User]),
];

pub(crate) fn trait_spelling(name: Trait, language: Language) -> Cow<'static, str> {
    match name {
        Trait::Construct(leaf) => leaf.spelling(language).replace(' ', "_").into(),
        Trait::Other(name) => name.to_str(),
        _ => TRAITS.iter().find(|row| row.1 == name).map_or("", |row| row.0).into(),
    }
}

pub(super) fn context_selector(input: &mut Input<'_, '_>) -> Parsed<Vec<Part>> {
    let sets: Vec<(TokenRange, Vec<TraitSelector>)> = input.parse(list(custom(trait_set)))?;
    let set_of = |traits: &[TraitSelector]| traits.first().map(|it| it.set);
    for (index, (range, traits)) in sets.iter().enumerate() {
        if sets[..index].iter().any(|earlier| set_of(&earlier.1) == set_of(traits)) {
            return input.fail(|state| report::selector(state, range.start, "appears twice in the selector"));
        }
    }
    Ok(sets.into_iter().flat_map(|set| set.1).map(|it| Part::Selector(Box::new(it))).collect())
}

fn trait_set<'a>(input: &mut Input<'a, '_>) -> Parsed<(TokenRange, Vec<TraitSelector>)> {
    let start = input.position();
    let set = input.parse(keyword(TraitSet::KEYWORDS).then_ignore(expect(TokenKind::Equal)))?;
    let set = TraitSet::from_keyword(set).unwrap_or(TraitSet::User);
    let located = custom(move |input: &mut Input<'a, '_>| Ok((input.position(), selector(input, set)?)));
    let traits: Vec<(u32, TraitSelector)> = input.parse(braced(list(located)))?;
    let mut seen = rustc_hash::FxHashSet::default();
    if let Some((at, _)) = traits.iter().find(|it| !seen.insert(it.1.name)) {
        return input.fail(|state| report::selector(state, *at, "appears twice in the set"));
    }
    Ok((input.since(start), traits.into_iter().map(|it| it.1).collect()))
}

fn selector(input: &mut Input<'_, '_>, set: TraitSet) -> Parsed<TraitSelector> {
    let at = input.position();
    let name = trait_name(input, set)?;
    let mut selector = TraitSelector { set, name, score: None, properties: Vec::new() };
    let needs_properties = !matches!(name, Trait::Construct(_) | Trait::Other(_));
    if !input.eat(TokenKind::LeftParen) {
        return if needs_properties { input.expected("`(`") } else { Ok(selector) };
    }
    if starts_with_score(input) {
        if !matches!(set, TraitSet::Implementation | TraitSet::User) {
            return input.fail(|state| report::selector(state, at, "takes no score"));
        }
        input.skip();
        selector.score = Some(input.parse(parenthesized(expression()).then_ignore(expect(TokenKind::Colon)))?);
    }
    selector.properties = match name {
        Trait::Condition | Trait::DeviceNum => vec![TraitProperty::Expression(input.parse(expression())?)],
        Trait::Other(name) if DirectiveKind::Requires.spec().allowed.iter().any(|it| name == it.name()) => {
            return input.fail(|state| report::selector(state, at, "takes no properties"));
        }
        Trait::Other(_) => vec![TraitProperty::Expression(input.parse(operand(Role::Raw, false))?)],
        Trait::AtomicDefaultMemOrder => {
            let order = input.parse(keyword(MemoryOrder::KEYWORDS))?;
            vec![TraitProperty::Name(Name::new(order.spelling(Language::C)))]
        }
        Trait::Requires => clauses(input, DirectiveKind::Requires)?,
        Trait::Construct(DirectiveKind::Simd) => clauses(input, DirectiveKind::DeclareSimd)?,
        Trait::Construct(_) => return input.fail(|state| report::selector(state, at, "takes no properties")),
        _ => input.parse(list(custom(property_name)))?,
    };
    input.parse(expect(TokenKind::RightParen))?;
    Ok(selector)
}

fn trait_name(input: &mut Input<'_, '_>, set: TraitSet) -> Parsed<Trait> {
    let at = input.position();
    let Some(token) = input.rest().first().filter(|token| token.kind == TokenKind::Identifier) else {
        return input.expected("a trait");
    };
    let name = match (set, TRAITS.iter().find(|row| token.text == row.0)) {
        (TraitSet::Construct, _) => {
            input.word().leaf.filter(|leaf| leaf.spec().category == Category::Executable).map(Trait::Construct)
        }
        (_, Some((_, name, sets))) => sets.contains(&set).then_some(*name),
        (TraitSet::User, None) => None,
        (_, None) => Some(Trait::Other(token.text)),
    };
    let Some(name) = name else {
        return input.fail(|state| report::selector(state, at, &format!("is no trait of the `{set}` set")));
    };
    input.skip();
    Ok(name)
}

fn starts_with_score(input: &mut Input<'_, '_>) -> bool {
    input.word().keyword == Some(Keyword::Score) && input.kind(1) == TokenKind::LeftParen && {
        let length = scan::extent(&input.rest()[2..], |_| false);
        input.kind(length + 3) == TokenKind::Colon
    }
}

/// An identifier, or a string that holds one.
fn property_name(input: &mut Input<'_, '_>) -> Parsed<TraitProperty> {
    let name = match input.rest().first().map(|token| (token.kind, token.text, token.text.as_bytes())) {
        Some((TokenKind::Identifier, name, _)) => name,
        Some((TokenKind::String, _, [b'"' | b'\'', inner @ .., _])) => Name::new(inner),
        _ => return input.expected("a name or a string"),
    };
    input.skip();
    Ok(TraitProperty::Name(name))
}

/// Clauses of `directive`, up to the closing parenthesis.
fn clauses(input: &mut Input<'_, '_>, directive: DirectiveKind) -> Parsed<Vec<TraitProperty>> {
    let owner = Owner { name: directive.into(), form: Form::Plain, allowed: directive.spec().allowed, name_end: 0 };
    let mut clauses = Vec::new();
    while clauses.is_empty() || input.eat(TokenKind::Comma) || input.kind(0) != TokenKind::RightParen {
        if let Err(error) = directive::clause(input, &owner, &mut clauses) {
            // The inner clause has been reported, which is enough for the one around it.
            input.state().failed = true;
            return Err(error);
        }
    }
    Ok(clauses.into_iter().map(TraitProperty::Clause).collect())
}
