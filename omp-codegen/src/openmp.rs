//! Writes the canonical form back as OpenMP, so that users keep their own compiler and still gain from barrier removal
//! and region merging. Only directives change; a unit that no pass improves comes back as it was.

use omp_ast::edit::{Edits, Line, Refusal, Side, Splicer};
use omp_ast::{Construct, ConstructId, Db, Item, StmtId, Tree, Unit};
use omp_ir::{ClauseKind, DirectiveKind, Language, ScheduleKind, TokenRange};
use omp_lower::canonical::{Hole, Leaf, Node, Role, Team};
use omp_lower::{Options, Pass, Passes};

/// The options under which the canonical form has only what OpenMP can say.
pub fn portable(options: &Options) -> Options {
    let is_kept = |pass: &Pass| matches!(pass, Pass::MergeRegions | Pass::RemoveBarriers);
    let passes = Pass::ALL.iter().copied().filter(|pass| !is_kept(pass)).fold(options.passes, Passes::without);
    Options { passes, portable: true, ..options.clone() }
}

/// The text of `unit` with its directives improved, or `None` if none is. Headers are left as they are.
pub fn emit_openmp(db: &dyn Db, unit: Unit, options: &Options) -> Option<Vec<u8>> {
    let (file, options) = (unit.file(db), portable(options));
    let mut splicer = Splicer::default();
    for &item in &db.host(unit.language(db)).items(db, unit).items {
        // The directive that a metadirective chose has no text of its own to change.
        let tokens = item.tokens(db);
        let name = |pragma: TokenRange| omp_ir::directive_name(&tokens[pragma.indices()], unit.language(db));
        if omp_ast::dump::pragmas(tokens)
            .into_iter()
            .filter_map(name)
            .any(|(name, _)| name == DirectiveKind::Metadirective)
        {
            continue;
        }
        let mut writer = Writer { item, tree: omp_ast::tree(db, item), edits: Edits::new(db), shares_schedules: false };
        let holes = &omp_lower::canonical(db, item, &options).holes;
        writer.shares_schedules = holes.iter().any(|hole| removes_barrier(&hole.nodes));
        // An item's edits depend on each other, so it keeps its own text if any cannot be made.
        if let Ok(files) = writer.holes(holes).and_then(|()| writer.edits.finish())
            && let [edited] = files.as_slice()
            && edited.file == file.id(db)
        {
            edited.edits.iter().for_each(|(range, text)| splicer.replace(*range, text.clone()));
        }
    }
    (!splicer.is_empty()).then(|| splicer.apply(file.text(db)?).ok())?
}

/// Whether a barrier is removed, which may rely on loops sharing a static schedule.
fn removes_barrier(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| match node {
        Node::Source(_, holes) => holes.iter().any(|hole| removes_barrier(&hole.nodes)),
        Node::Leaf(Leaf { body, .. }) | Node::Team(Team { body, .. }) | Node::Repeat(_, body) => removes_barrier(body),
        Node::Barrier { removed, .. } => *removed,
        Node::Primary(_) => false,
    })
}

struct Writer<'db> {
    item: Item<'db>,
    tree: &'db Tree,
    edits: Edits<'db>,
    /// Whether default schedules must be written out, since only `static` promises two loops the same assignment.
    shares_schedules: bool,
}

type Written = Result<(), Refusal>;

impl Writer<'_> {
    fn holes(&mut self, holes: &[Hole]) -> Written {
        holes.iter().try_for_each(|hole| self.nodes(&hole.nodes))
    }

    fn nodes(&mut self, nodes: &[Node]) -> Written {
        for node in nodes {
            match node {
                Node::Source(_, holes) => self.holes(holes)?,
                Node::Leaf(leaf) => {
                    if let Some(clause) = self.schedule(leaf) {
                        self.edits.add_clauses(self.item, self.tree[leaf.construct].directive, clause)?;
                    }
                    self.nodes(&leaf.body)?;
                }
                Node::Team(team) => self.team(team)?,
                Node::Barrier { construct, removed: true, .. } => self.remove_barrier(*construct)?,
                Node::Barrier { .. } | Node::Repeat(..) | Node::Primary(_) => {}
            }
        }
        Ok(())
    }

    fn schedule(&self, leaf: &Leaf) -> Option<&'static str> {
        let it = &self.tree[leaf.construct];
        let is_default = matches!(leaf.role, Role::Worksharing(schedule) if schedule.kind == ScheduleKind::Static)
            && it.kind == DirectiveKind::For
            && !it.has(ClauseKind::Schedule);
        // A non-rectangular nest may not have the clause, and never counts as sharing a schedule.
        let is_plain = !it.has(ClauseKind::Collapse)
            && it.reductions.iter().all(|reduction| it.clauses[reduction.clause].keywords().count() < 2);
        (self.shares_schedules && is_default && is_plain).then_some("schedule(static)")
    }

    fn remove_barrier(&mut self, construct: ConstructId) -> Written {
        let it = &self.tree[construct];
        match (it.kind, self.tree.language, it.end) {
            (DirectiveKind::Barrier, ..) => self.edits.remove_directive(self.item, it.directive),
            _ if it.kind == DirectiveKind::Loop || it.has(ClauseKind::Copyprivate) => Ok(()),
            (_, Language::C, _) => self.edits.add_clauses(self.item, it.directive, "nowait"),
            // Before OpenMP 5.2, Fortran has `nowait` only on the `end` directive.
            (_, Language::Fortran, Some(end)) => self.edits.add_clauses(self.item, end, "nowait"),
            (_, Language::Fortran, None) => {
                self.after(it.range, &format!("end {} nowait", it.name.spelling(Language::Fortran)))
            }
        }
    }

    fn team(&mut self, team: &Team) -> Written {
        use ClauseKind::{If, NumThreads, ProcBind};
        let first = &self.tree[team.construct];
        let mut directive =
            "parallel".to_owned() + &self.clauses(first, |kind| matches!(kind, If | NumThreads | ProcBind));
        for variable in self.outer_counters(&team.body) {
            directive += &format!(" private({variable})");
        }
        let is_one_loop = matches!(team.body.as_slice(), [Node::Repeat(..)]);
        self.enclose(team.range, &directive, "parallel", is_one_loop, |this| this.steps(&team.body))
    }

    /// The variables of hoisted loops that are declared outside them.
    fn outer_counters(&self, nodes: &[Node]) -> Vec<omp_ir::Name> {
        let counters = nodes.iter().flat_map(|node| match node {
            Node::Repeat(counted, body) => {
                let variable = &self.tree[counted.variable];
                let own = (!variable.is_declared_in(self.tree[counted.statement].range)).then_some(variable.name);
                own.into_iter().chain(self.outer_counters(body)).collect()
            }
            _ => Vec::new(),
        });
        let mut names: Vec<_> = counters.collect();
        names.sort();
        names.dedup();
        names
    }

    fn steps(&mut self, steps: &[Node]) -> Written {
        for (index, step) in steps.iter().enumerate() {
            let waits = matches!(steps.get(index + 1), Some(Node::Barrier { removed: false, .. }));
            let range = match step {
                Node::Leaf(member) if self.tree.inner_leaf(member.construct).is_some() => {
                    self.combined(member, waits)?;
                    continue;
                }
                Node::Leaf(member) => {
                    self.plain(member, waits)?;
                    continue;
                }
                Node::Repeat(counted, body) => {
                    self.steps(body)?;
                    self.tree[counted.statement].range
                }
                Node::Primary(statements) => {
                    let range = self.cover(statements);
                    self.enclose(range, "masked", "masked", false, |_| Ok(()))?;
                    range
                }
                _ => continue,
            };
            if waits {
                self.after(range, "barrier")?;
            }
        }
        Ok(())
    }

    /// `parallel for` becomes `for`, whose own barrier is the one after the region.
    fn combined(&mut self, member: &Leaf, waits: bool) -> Written {
        let (tree, it) = (self.tree, &self.tree[member.construct]);
        let name: Vec<_> = it.name.iter().skip(1).map(|leaf| leaf.spelling(tree.language)).collect();
        let mut clauses: Vec<_> =
            tree.leaves(member.construct).skip(1).flat_map(|leaf| &tree[leaf].clauses[..tree[leaf].written]).collect();
        clauses.sort_by_key(|clause| clause.range);
        clauses.dedup_by_key(|clause| clause.range);
        let mut directive = clauses.iter().fold(name.join(" "), |text, clause| text + " " + &tree.text(clause.range));
        if let [Node::Leaf(inner)] = member.body.as_slice() {
            directive.extend(self.schedule(inner).map(|clause| format!(" {clause}")));
            self.nodes(&inner.body)?;
        }
        let nowait = if waits { "" } else { " nowait" };
        if tree.language == Language::C {
            return self.edits.replace_directive(self.item, it.directive, &(directive + nowait));
        }
        self.edits.replace_directive(self.item, it.directive, &directive)?;
        let end = format!("end {}{nowait}", name.join(" "));
        match it.end {
            Some(written) => self.edits.replace_directive(self.item, written, &end),
            None => self.after(it.range, &end),
        }
    }

    /// A plain region loses its directives. In C it may be all of a loop's body, so it gets braces for its barrier.
    fn plain(&mut self, member: &Leaf, waits: bool) -> Written {
        let it = &self.tree[member.construct];
        let is_braced = self.tree.language == Language::C && waits;
        let open: Vec<_> = is_braced.then(|| Line::code("{")).into_iter().collect();
        self.edits.replace_lines(self.item, it.directive, &open)?;
        self.nodes(&member.body)?;
        match (it.end, waits) {
            (Some(end), true) => self.edits.replace_directive(self.item, end, "barrier")?,
            (Some(end), false) => self.edits.remove_directive(self.item, end)?,
            (None, true) => self.after(it.range, "barrier")?,
            (None, false) => {}
        }
        if is_braced { self.edits.insert_lines(self.item, Side::After, it.range, &[Line::code("}")]) } else { Ok(()) }
    }

    /// Makes the code in `range` the structured block of `directive`.
    fn enclose(
        &mut self,
        range: TokenRange,
        directive: &str,
        name: &str,
        is_one_statement: bool,
        inside: impl FnOnce(&mut Self) -> Written,
    ) -> Written {
        self.edits.insert_directive(self.item, Side::Before, range, directive)?;
        let needs_braces = self.tree.language == Language::C && !is_one_statement;
        let brace = |text| needs_braces.then(|| Line::code(text)).into_iter().collect::<Vec<_>>();
        self.edits.insert_lines(self.item, Side::Before, range, &brace("{"))?;
        inside(self)?;
        self.edits.insert_lines(self.item, Side::After, range, &brace("}"))?;
        if self.tree.language == Language::Fortran { self.after(range, &format!("end {name}")) } else { Ok(()) }
    }

    fn after(&mut self, range: TokenRange, directive: &str) -> Written {
        self.edits.insert_directive(self.item, Side::After, range, directive)
    }

    fn clauses(&self, construct: &Construct, wanted: impl Fn(ClauseKind) -> bool) -> String {
        let clauses = construct.clauses.iter().filter(|clause| wanted(clause.kind));
        clauses.map(|clause| format!(" {}", self.tree.text(clause.range))).collect()
    }

    fn cover(&self, statements: &[StmtId]) -> TokenRange {
        statements.iter().map(|&statement| self.tree[statement].range).reduce(TokenRange::cover).unwrap_or_default()
    }
}
