//! Prints a unit's directives as each stage sees them.

mod outline;

use omp_ir::{Clause, ClauseKind, Directive, Options, Span, TokenKind, TokenRange};
pub use outline::{Entry, Format, Outline};
use rustc_hash::FxHashMap;

use crate::{Analysis, ConstructId, Db, ExprId, Item, Rule, Sharing, Tree, TypeClass, Unit, Variable, analysis, tree};

/// A point in the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Directives as tokens, after preprocessing.
    Pragmas,
    /// Parsed directives, whose operands are still tokens.
    Ir,
    /// Leaf constructs in their procedures, with their loops and data sharing.
    Ast,
}

/// The directives of `unit` at `stage`.
pub fn dump(db: &dyn Db, unit: Unit, stage: Stage, format: Format) -> String {
    let mut dumper = Dumper { db, outline: Outline::default(), lines: Lines::default() };
    for &item in &db.host(unit.language(db)).items(db, unit).items {
        let pragmas = pragmas(item.tokens(db));
        match stage {
            _ if pragmas.is_empty() => {}
            Stage::Ast => dumper.constructs(item, tree(db, item), analysis(db, item)),
            _ => pragmas.into_iter().for_each(|range| dumper.pragma(item, range, stage)),
        }
    }
    dumper.outline.render(format)
}

/// The tokens inside each directive.
pub fn pragmas(tokens: &[omp_ir::Token]) -> Vec<TokenRange> {
    let (mut start, mut ranges) = (0, Vec::new());
    for (index, token) in (0..).zip(tokens) {
        match token.kind {
            TokenKind::PragmaStart => start = index + 1,
            TokenKind::PragmaEnd => ranges.push(TokenRange::new(start, index)),
            _ => {}
        }
    }
    ranges
}

/// Turns spans into lines, reading each file once.
#[derive(Debug, Default)]
pub struct Lines(FxHashMap<omp_ir::FileId, Vec<u32>>);

impl Lines {
    /// The line at which `span` starts, counted from one.
    pub fn line(&mut self, db: &dyn Db, span: Span) -> usize {
        let ends = self.0.entry(span.file).or_insert_with(|| {
            let text = db.file_by_id(span.file).text(db).unwrap_or_default();
            (0..).zip(text).filter(|(_, byte)| **byte == b'\n').map(|(offset, _)| offset).collect()
        });
        ends.partition_point(|&end| end < span.range.start().into()) + 1
    }

    /// `file:line` for the start of `span`.
    pub fn location(&mut self, db: &dyn Db, span: Span) -> String {
        format!("{}:{}", db.file_by_id(span.file).path(db).display(), self.line(db, span))
    }
}

struct Dumper<'db> {
    db: &'db dyn Db,
    outline: Outline,
    lines: Lines,
}

impl Dumper<'_> {
    fn add(&mut self, depth: usize, kind: &'static str, text: String) {
        self.outline.entries.push(Entry { depth, kind, text, location: None });
    }

    fn add_at(&mut self, depth: usize, kind: &'static str, text: String, item: Item<'_>, range: TokenRange) {
        let location = Some(self.lines.location(self.db, item.origins(self.db).span(range)));
        self.outline.entries.push(Entry { depth, kind, text, location });
    }

    fn pragma(&mut self, item: Item<'_>, range: TokenRange, stage: Stage) {
        let (tokens, unit) = (item.tokens(self.db), item.unit(self.db));
        let text = |range: &TokenRange| {
            let mut bytes = Vec::new();
            omp_ir::write_tokens(tokens, *range, &mut bytes);
            String::from_utf8_lossy(&bytes).into_owned()
        };
        let language = unit.language(self.db);
        let version = unit.settings(self.db).config(self.db).version;
        let options = Options { language, version, extensions: self.db.extension_shapes() };
        let parsed = (stage == Stage::Ir).then(|| omp_ir::parse_directive(tokens, range, options, &mut Vec::new()));
        let Some(Some(directive)) = parsed else { return self.add_at(0, "pragma", text(&range), item, range) };
        let location = self.lines.location(self.db, item.origins(self.db).span(range));
        self.outline.add(directive.dump(language, text), Some(location));
    }

    fn constructs(&mut self, item: Item<'_>, tree: &Tree, analysis: &Analysis) {
        for procedure in tree.procedures.values() {
            let name = procedure.symbol.map(|symbol| tree[symbol].name.to_string());
            let mut heading = Some(name.map_or(("declarations", String::new()), |name| ("procedure", name)));
            for construct in tree.constructs_in(procedure.body) {
                if let Some((kind, name)) = heading.take() {
                    self.add_at(0, kind, name, item, procedure.range);
                }
                self.construct(item, tree, analysis, construct);
            }
        }
    }

    fn construct(&mut self, item: Item<'_>, tree: &Tree, analysis: &Analysis, id: ConstructId) {
        let (construct, facts, depth) = (&tree[id], &analysis.facts[id], tree.ancestors(id).count());
        let text = |expression: &ExprId| tree.text(tree[*expression].range);
        let mut name = Directive::<ExprId>::new(construct.kind).with_form(construct.form).display(tree.language, text);
        if !construct.arguments.is_empty() {
            name += &format!("({})", construct.arguments.iter().map(text).collect::<Vec<_>>().join(", "));
        }
        self.add_at(depth, "construct", name, item, construct.range);
        for (index, clause) in construct.clauses.iter().enumerate() {
            self.add(depth + 1, if index < construct.written { "clause" } else { "implied" }, tree.clause_text(clause));
        }
        for condition in construct.alternatives.iter().filter_map(|alternative| alternative.0) {
            self.add(depth + 1, "condition", text(&condition));
        }
        for counted in facts.nest.iter().chain(&facts.sequence).flat_map(|nest| &nest.loops) {
            let step = counted.step.as_ref().map_or("1".to_owned(), text);
            let (first, bound, sign) =
                (text(&counted.first), text(&counted.bound), if counted.subtracts { "-" } else { "+" });
            let name = tree[counted.variable].name;
            self.add(depth + 1, "loop", format!("{name} from {first} {} {bound} by {sign}{step}", counted.test));
        }
        if let Some(atomic) = &facts.atomic {
            self.add(depth + 1, "location", text(&atomic.location));
        }
        for variable in facts.variables.iter().filter(|it| it.sharing != Sharing::Inherited) {
            let reason = tree.explain_rule(id, *variable);
            self.add(depth + 1, "variable", format!("{}: {} ({reason})", tree[variable.symbol].name, variable.sharing));
        }
    }
}

impl Tree {
    /// `clause` as it could be written.
    pub fn clause_text(&self, clause: &Clause<ExprId>) -> String {
        clause.display(self.language, |operand| self.bytes(self[*operand].range))
    }

    /// Why `variable` has its attribute in `construct`, in a few words.
    pub fn explain_rule(&self, construct: ConstructId, variable: Variable) -> String {
        use omp_ir::DirectiveKind::*;
        let (construct, symbol) = (&self[construct], &self[variable.symbol]);
        let clause = |index: usize| construct.clauses.get(index);
        let words = match (variable.rule, construct.kind, variable.sharing) {
            (Rule::Clause(index), ..) if index >= construct.written => {
                let written = clause(index).map(|it| self.text(TokenRange::at(it.range.start))).unwrap_or_default();
                return format!("implied by `{written}`");
            }
            (Rule::Clause(index), ..) => {
                return format!("listed in `{}`", clause(index).map_or(ClauseKind::Shared, |it| it.kind));
            }
            (Rule::Default(index), ..) => {
                return format!("`{}`", clause(index).map(|it| self.clause_text(it)).unwrap_or_default());
            }
            (Rule::IterationVariable, ..) => "iteration variable",
            (Rule::SequentialIndex, ..) => "index of a sequential loop",
            (Rule::Threadprivate, ..) => "declared threadprivate",
            (Rule::DeclareTarget, ..) => "declared for the device",
            (Rule::Predetermined, ..) if symbol.ty.is_incomplete() => "assumed-size array",
            (Rule::Predetermined, ..) => "another name for other storage",
            (Rule::Implicit, Task | Taskloop, Sharing::Shared) => "shared by the whole team",
            (Rule::Implicit, Task | Taskloop, _) => "not shared by the whole team",
            (Rule::Implicit, Target, Sharing::Firstprivate) => "scalar that no clause lists",
            (Rule::Implicit, Target, _) if symbol.ty.class() == TypeClass::Pointer && symbol.ty.rank() == 0 => {
                "pointer that no clause lists, translated if its target is mapped"
            }
            (Rule::Implicit, _, Sharing::Inherited) => "as in the enclosing context",
            (Rule::Implicit, ..) => "no clause lists it",
        };
        words.to_owned()
    }
}
