//! Generated names, which clash with nothing in the unit, and the user's names that macros would capture.

use omp_ast::record::LineKind;
use omp_ast::{Config, Db, MacroFlag, Outline};
use omp_ir::{Name, TokenFlags, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inclusion::text_of;

/// The keywords of generated code. Programs do define some of them as macros.
pub(super) const KEYWORDS: &[&str] = &[
    "_Bool", "break", "case", "char", "const", "do", "else", "extern", "for", "goto", "if", "int", "long", "return",
    "sizeof", "static", "struct", "switch", "typedef", "unsigned", "void", "volatile", "while",
];

/// Hands out names.
pub(super) struct Names {
    /// Every identifier and macro of the unit, and the generated names of file scope.
    taken: FxHashSet<Name>,
    /// The names handed out in the current function.
    local: FxHashSet<Name>,
    /// The last number that each stem got, at file scope and in the current function.
    numbers: [FxHashMap<String, u32>; 2],
}

impl Names {
    pub fn new(outline: &Outline, config: &Config) -> Self {
        let identifiers = outline.tokens.iter().filter(|token| token.kind == TokenKind::Identifier);
        let defined = outline.record.lines.iter().filter_map(|line| match line.kind {
            LineKind::Define(name) => Some(name),
            _ => None,
        });
        let taken = identifiers.map(|token| token.text).chain(defined).chain(flag_macros(config)).collect();
        Self { taken, local: FxHashSet::default(), numbers: Default::default() }
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(&Name::new(name))
    }

    /// A name for file scope.
    pub fn global(&mut self, stem: &str) -> String {
        let name = self.fresh(stem, 0);
        self.taken.insert(Name::new(&name));
        name
    }

    /// A name for the current function and those outlined from it.
    pub fn local(&mut self, stem: &str) -> String {
        let name = self.fresh(&format!("omp_{}", stem.strip_prefix("omp_").unwrap_or(stem)), 1);
        self.local.insert(Name::new(&name));
        name
    }

    pub fn start_function(&mut self) {
        (self.local, self.numbers[1]) = Default::default();
    }

    fn fresh(&mut self, stem: &str, level: usize) -> String {
        let stem = stem.replace(|it: char| it.is_ascii() && !it.is_ascii_alphanumeric(), "_");
        let number = self.numbers[level].entry(stem.clone()).or_default();
        loop {
            *number += 1;
            let text = if *number == 1 { stem.clone() } else { format!("{stem}_{number}") };
            let name = Name::new(&text);
            if !self.taken.contains(&name) && !self.local.contains(&name) {
                return text;
            }
        }
    }
}

fn flag_macros(config: &Config) -> impl Iterator<Item = Name> {
    config.macros.iter().filter_map(|flag| match flag {
        MacroFlag::Define(text) => text.split('=').next().map(Name::new),
        MacroFlag::Undefine(_) => None,
    })
}

/// The macros whose names are also left after preprocessing, so that printing those tokens could expand them again.
pub(super) fn hazards(db: &dyn Db, outline: &Outline, config: &Config) -> FxHashSet<Name> {
    let mut needs_arguments: FxHashMap<_, _> = flag_macros(config).map(|name| (name, false)).collect();
    for line in &outline.record.lines {
        if let LineKind::Define(name) = line.kind {
            let text = text_of(db, line.span);
            let head = text.iter().position(|&byte| byte == b'(').map(|end| &text[..end]);
            let is_function = head
                .and_then(|it| it.strip_suffix(name.as_bytes()))
                .is_some_and(|before| before.trim_ascii_end().ends_with(b"define"));
            *needs_arguments.entry(name).or_insert(true) &= is_function;
        }
    }
    let keywords = KEYWORDS.iter().map(Name::new).filter(|name| needs_arguments.get(name) == Some(&false));
    let mut hazards: FxHashSet<_> = keywords.collect();
    for pair in outline.tokens.windows(2).filter(|pair| pair[0].kind == TokenKind::Identifier) {
        let expands = |needs_arguments: &bool| !needs_arguments || pair[1].kind == TokenKind::LeftParen;
        if pair[0].flags.contains(TokenFlags::NO_EXPAND) || needs_arguments.get(&pair[0].text).is_some_and(expands) {
            hazards.insert(pair[0].text);
        }
    }
    // C libraries define these as themselves.
    ["stdin", "stdout", "stderr"].map(Name::new).iter().for_each(|name| _ = hazards.remove(name));
    hazards
}
