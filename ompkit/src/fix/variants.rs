//! Reads a unit again under other defines, to see the code that its conditionals leave out.

use omp_ast::{Db, Settings, SourceFile, Unit};
use omp_ir::{Name, TextRange, TokenKind};
use rustc_hash::FxHashSet;

use crate::{Config, FileId, Language, MacroFlag, Project, Span};

/// How many configurations are tried for one unit, beyond those that were given.
const MAX_VARIANTS: usize = 64;
/// How many of one conditional's macros are set in every combination.
const MAX_MACROS: usize = 3;

/// From an `#if` to its `#endif`.
pub(super) struct Conditional {
    pub span: Span,
    /// The macros that its lines test, and the numbers that they compare them with.
    macros: Vec<Name>,
    numbers: Vec<Name>,
}

impl Conditional {
    /// Whether a build with OpenMP can take more than one way through it.
    pub fn can_vary(&self) -> bool {
        !self.macros.is_empty()
    }

    /// Ways to set its macros.
    fn settings(&self) -> Vec<Vec<MacroFlag>> {
        let define = |name: Name, value: &dyn std::fmt::Display| MacroFlag::Define(format!("{name}={value}").into());
        let undefine = |name: Name| MacroFlag::Undefine(name.to_string().into());
        let (combined, others) = self.macros.split_at(self.macros.len().min(MAX_MACROS));
        let combination = |bits: u32| {
            let flag = |(bit, &name)| if bits >> bit & 1 == 1u32 { define(name, &1) } else { undefine(name) };
            combined.iter().enumerate().map(flag).collect()
        };
        let alone = others.iter().flat_map(|&name| [define(name, &1), undefine(name)]);
        let values = self.numbers.iter().filter_map(|number| number.to_string().parse::<i64>().ok());
        let values: Vec<_> = values.flat_map(|value| [value, value.saturating_add(1)]).filter(|&it| it > 1).collect();
        let valued = combined.iter().flat_map(|&name| values.iter().map(move |value| define(name, value)));
        (0..1 << combined.len()).map(combination).chain(alone.chain(valued).map(|flag| vec![flag])).collect()
    }
}

/// The conditionals of `file`, outermost last, but for an include guard.
pub(super) fn conditionals(project: &Project, file: FileId) -> Vec<Conditional> {
    let text = project.text(file).unwrap_or_default();
    let (mut open, mut closed, mut start) = (Vec::<Conditional>::new(), Vec::new(), 0);
    while start < text.len() {
        let mut ends = memchr::memchr_iter(b'\n', &text[start..]).map(|end| start + end);
        let end = ends.find(|&end| !text[start..end].trim_ascii_end().ends_with(b"\\")).unwrap_or(text.len());
        let line = text[start..end].strip_prefix(crate::position::BYTE_ORDER_MARK).unwrap_or(&text[start..end]);
        let span = Span::new(file, start as u32, end as u32);
        start = end + 1;
        let Some(tokens) = line.trim_ascii_start().strip_prefix(b"#").map(omp_cpp::tokenize) else { continue };
        let Some((word, rest)) = tokens.split_first() else { continue };
        let named = |kind| rest.iter().filter(move |token| token.kind == kind).map(|token| token.text);
        match word.text.as_bytes() {
            b"if" | b"ifdef" | b"ifndef" => open.push(Conditional { span, macros: Vec::new(), numbers: Vec::new() }),
            b"elif" | b"elifdef" | b"elifndef" => {}
            b"endif" => closed.extend(open.pop().map(|it| Conditional { span: it.span.cover(span), ..it })),
            // What defines its own macro, with no value, is a guard.
            b"define" if rest.len() == 1 && open.len() == 1 => open[0].macros.retain(|&name| name != rest[0].text),
            _ => {}
        }
        if let Some(conditional) =
            open.last_mut().filter(|_| matches!(word.text.as_bytes(), [b'i', b'f', ..] | [b'e', b'l', b'i', ..]))
        {
            let is_fixed = |name: Name| ["defined", "_OPENMP", "__cplusplus"].iter().any(|&fixed| name == fixed);
            for name in named(TokenKind::Identifier).filter(|&name| !is_fixed(name)) {
                conditional.macros.extend((!conditional.macros.contains(&name)).then_some(name));
            }
            conditional.numbers.extend(named(TokenKind::Number));
        }
    }
    closed
}

/// The text that conditionals leave out of `unit`.
pub(super) fn inactive(project: &Project, unit: crate::Unit) -> Vec<Span> {
    let (db, host) = (&project.db, project.front_end(unit));
    let in_c = host.record(db, unit.0).into_iter().flat_map(|record| &record.inactive).map(|text| text.span);
    in_c.chain(host.layout(db, unit.0).into_iter().flat_map(|layout| layout.inactive.iter().copied())).collect()
}

/// `unit`, the same source under each of `configs`, and under other defines that take other ways through its
/// conditionals. Those that hold a directive or lie near one come first.
pub(super) fn variants(project: &Project, unit: crate::Unit, configs: &[Config]) -> (Vec<crate::Unit>, usize) {
    let db: &dyn Db = &project.db;
    let under = |config: Config| crate::Unit(variant(db, unit.0.file(db), unit.0.language(db), config));
    let others = configs.iter().filter(|&config| config != project.config(unit));
    let mut units: Vec<_> = [unit].into_iter().chain(others.map(|config| under(config.clone()))).collect();
    let given = units.len();
    let headers = project.included_files(unit).into_iter().filter(|file| !file.1).map(|file| project.file_at(file.0));
    let files: Vec<_> = [project.file(unit)].into_iter().chain(headers).collect();
    let mentions_openmp = |file: FileId, range: Option<TextRange>| {
        let text = project.text(file).unwrap_or_default();
        let text = range.map_or(text, |range| &text[range.start().into()..range.end().into()]);
        text.windows(4)
            .any(|word| matches!(word[0], b'$' | b' ' | b'\t' | b'"') && word[1..].eq_ignore_ascii_case(b"omp"))
    };
    let regions = regions(project, unit);
    if regions.is_empty() && !mentions_openmp(project.file(unit), None) {
        return (units, given);
    }
    let mut pending: Vec<_> = files.iter().flat_map(|&file| conditionals(project, file)).collect();
    pending.retain(Conditional::can_vary);
    pending.sort_by_cached_key(|Conditional { span, .. }| {
        let is_near =
            regions.iter().any(|region| overlaps(*region, *span)) || mentions_openmp(span.file, Some(span.range));
        (span.file != project.file(unit), !is_near, span.file, span.range.start())
    });
    // `assert` is tested in a system header, and is the commonest macro that drops its arguments.
    let is_release =
        project.config(unit).macros.iter().any(|it| matches!(it, MacroFlag::Define(it) if it.starts_with("NDEBUG")));
    let mut settings = vec![(0, vec![MacroFlag::Undefine("NDEBUG".into())]); usize::from(is_release)];
    let mut skipped: Vec<_> = units.iter().map(|&unit| inactive(project, unit)).collect();
    let (mut tried, mut pending) = (FxHashSet::default(), pending.into_iter());
    loop {
        for (from, flags) in settings.drain(..).filter(|setting| tried.insert(setting.clone())) {
            let mut config = project.config(units[from]).clone();
            let is_set = |flag: &MacroFlag| matches!(flag, MacroFlag::Undefine(name) if !defines(&config, name));
            if flags.iter().all(is_set) || units.len() >= given + MAX_VARIANTS {
                continue;
            }
            config.macros.extend(flags);
            let candidate = under(config);
            let text = inactive(project, candidate);
            let is_refused = project.items(candidate).diagnostics.iter().any(|it| it.code.name == "error-directive");
            if !is_refused && (is_release && units.len() == given || !skipped.contains(&text)) {
                units.push(candidate);
                skipped.push(text);
            }
        }
        let Some(conditional) = pending.next() else { return (units, given) };
        // A conditional inside another needs the defines that opened the outer one.
        let holds =
            |text: &Span| text.file == conditional.span.file && text.range.contains_range(conditional.span.range);
        let from = skipped.iter().position(|spans| !spans.iter().any(holds));
        settings.extend(from.into_iter().flat_map(|from| conditional.settings().into_iter().map(move |it| (from, it))));
    }
}

/// Whether the command line or the host compiler may define `name`.
fn defines(config: &Config, name: &str) -> bool {
    config.macros.iter().any(|flag| matches!(flag, MacroFlag::Define(text) if text.split('=').next() == Some(name)))
        || memchr::memmem::find(&config.predefined, format!("#define {name} ").as_bytes()).is_some()
}

pub(super) fn overlaps(a: Span, b: Span) -> bool {
    a.file == b.file && a.range.start() < b.range.end() && b.range.start() < a.range.end()
}

fn regions(project: &Project, unit: crate::Unit) -> Vec<Span> {
    let items = project.items(unit).items.iter();
    let regions = items.flat_map(|&item| {
        let outermost = crate::retention::extents(&project.db, item).iter().filter(|it| it.is_outermost);
        outermost.map(move |construct| item.origins(&project.db).span(construct.range))
    });
    regions.collect()
}

/// A unit that no project lists, so that it defines no module or procedure for others. It is made only once.
#[salsa::tracked(returns(copy))]
fn variant(db: &dyn Db, file: SourceFile, language: Language, config: Config) -> Unit {
    Unit::builder(file, language, settings(db, language, config)).durability(salsa::Durability::HIGH).new(db)
}

/// Variants with equal configurations share their preludes.
#[salsa::tracked(returns(copy))]
fn settings(db: &dyn Db, _language: Language, config: Config) -> Settings {
    Settings::builder(config).durability(salsa::Durability::HIGH).new(db)
}
