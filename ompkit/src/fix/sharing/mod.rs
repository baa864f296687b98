//! Writes out a directive's data sharing under `default(none)`.
//!
//! The clauses must hold in every configuration, so each directive is looked at under several, and is left alone unless
//! they agree.

mod rewrite;
mod vet;
mod view;

use omp_ast::edit::Edits;
use omp_ast::{Sharing, tree};
use omp_ir::{ClauseKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};
use view::View;

use super::variants::{self, overlaps};
use crate::{CheckOptions, Code, Config, Diagnostic, FileId, Fix, Project, Safety, Severity, Span, Unit};

pub(crate) static SHARING_LEFT_IMPLICIT: Code = Code {
    name: "sharing-left-implicit",
    severity: Severity::Warning,
    summary: "`fix --default-none` left a directive alone: a variable has a race, a name is unknown, the directive comes \
              from a macro, or no one list of clauses is right in every configuration.",
    wrong: "#define PARALLEL _Pragma(\"omp parallel\")\nvoid use(int);\nvoid run(int n) {\n  PARALLEL\n  use(n);\n}\n",
    right: "void use(int);\nvoid run(int n) {\n#pragma omp parallel\n  use(n);\n}\n",
};

/// The warnings that make a variable unfit to be listed as shared.
const RACES: &[&str] = &[
    "data-race",
    "missing-private",
    "missing-reduction",
    "shared-loop-index",
    "loop-carried-dependence",
    "race-in-callee",
    "nowait-race",
    "task-race",
    "dangling-task-variable",
];

/// The edit that makes a directive's sharing explicit, `None` if it is already, or why there is none.
pub type SharingOutcome = Result<Option<Fix<Span>>, Box<Diagnostic>>;

impl Project {
    /// For each directive of a unit that takes `default`, its sentinel and the edit that writes out its data sharing.
    ///
    /// The edit holds under the unit's configuration, under `configs`, and under other settings of the macros that the
    /// unit's conditionals test.
    pub fn explicit_sharing(
        &self,
        unit: Unit,
        configs: &[Config],
        options: &CheckOptions,
    ) -> Vec<(Span, SharingOutcome)> {
        let planner = Planner::new(self, unit, configs, options);
        planner.directives(|_| true).into_iter().map(|views| (views[0].sentinel(), planner.plan(&views))).collect()
    }

    /// Like [`Self::explicit_sharing`], for the innermost such construct around a byte of `file`.
    ///
    /// ```
    /// let mut project = ompkit::Project::in_memory();
    /// let unit = project.add_text("f.c", "void g(int);\nvoid f(int n) {\n#pragma omp parallel\n  g(n);\n}\n")?;
    /// let outcome = project.explicit_sharing_at(unit, project.file(unit), 35, &Default::default());
    /// let fix = outcome.unwrap().unwrap().unwrap();
    /// assert!(fix.edits[0].text.ends_with(" default(none) shared(n)"));
    /// # Ok::<(), ompkit::Error>(())
    /// ```
    pub fn explicit_sharing_at(
        &self,
        unit: Unit,
        file: FileId,
        offset: u32,
        options: &CheckOptions,
    ) -> Option<SharingOutcome> {
        let planner = Planner::new(self, unit, &[], options);
        let holds = |span: Span| span.file == file && span.range.contains_inclusive(offset.into());
        let around = planner.directives(holds).into_iter().filter(|views| holds(views[0].region()));
        Some(planner.plan(&around.min_by_key(|views| views[0].region().range.len())?))
    }
}

pub(super) fn left(directive: Span, reason: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(&SHARING_LEFT_IMPLICIT, directive, format!("data sharing is left implicit: {reason}")))
}

struct Planner<'a> {
    project: &'a Project,
    options: &'a CheckOptions,
    units: Vec<Unit>,
    /// How many of `units` are known to be built. The others are guesses, which may make no sense.
    given: usize,
    inactive: Vec<Vec<Span>>,
    races: Vec<std::cell::OnceCell<Vec<Diagnostic>>>,
}

/// A variable to list, and the view that first needs it.
struct Listing<'v, 'db> {
    name: Name,
    sharing: Sharing,
    view: &'v View<'db>,
}

impl<'a> Planner<'a> {
    fn new(project: &'a Project, unit: Unit, configs: &[Config], options: &'a CheckOptions) -> Self {
        let (units, given) = variants::variants(project, unit, configs);
        let inactive = units.iter().map(|&unit| variants::inactive(project, unit)).collect();
        Self { project, options, races: vec![Default::default(); units.len()], units, given, inactive }
    }

    /// The views of each directive, of which there is at least one, in the items with a construct that is `wanted`.
    fn directives(&self, wanted: impl Fn(Span) -> bool) -> Vec<Vec<View<'a>>> {
        let mut directives = FxHashMap::<_, Vec<_>>::default();
        for (variant, &unit) in self.units.iter().enumerate() {
            for &item in &self.project.items(unit).items {
                let (db, extents) = (&self.project.db, crate::retention::extents(&self.project.db, item));
                if !extents.iter().any(|it| wanted(item.origins(db).span(it.range))) {
                    continue;
                }
                let constructs = tree(&self.project.db, item).constructs.iter();
                for view in constructs.filter_map(|(id, _)| View::new(&self.project.db, item, id, variant)) {
                    if variant < self.given || view.is_sound() {
                        directives.entry(view.sentinel()).or_default().push(view);
                    }
                }
            }
        }
        let mut directives: Vec<_> = directives.into_values().collect();
        directives.sort_by_key(|views| (views[0].sentinel().file, views[0].sentinel().range.start()));
        directives
    }

    fn plan(&self, views: &[View<'a>]) -> SharingOutcome {
        let first = &views[0];
        let listings = listings(views);
        let is_explicit = views.iter().all(View::is_default_none);
        let unused = unused(views);
        if is_explicit && listings.is_empty() && unused.is_empty() {
            return Ok(None);
        }
        let vetted = views.iter().try_for_each(View::vet).and_then(|()| self.vet_configurations(views, &listings));
        let edit = vetted.and_then(|()| self.vet_races(views)).and_then(|()| self.edit(views, &listings, &unused));
        match edit {
            Ok(fix) => Ok(Some(fix)),
            // What is explicit already is not spoilt by keeping a name too many.
            Err(_) if is_explicit && listings.is_empty() => Ok(None),
            Err(Obstacle { reason, place }) => {
                let mut diagnostic = left(first.directive(), &reason);
                diagnostic.labels.extend(place.map(|(location, message)| crate::Label { location, message }));
                Err(diagnostic)
            }
        }
    }

    fn vet_configurations(&self, views: &[View<'_>], listings: &[Listing<'_, '_>]) -> Result<(), Obstacle> {
        if views.iter().any(|view| view.default_clause() != views[0].default_clause()) {
            return Err(Obstacle::new("its `default` clause depends on the configuration"));
        }
        self.vet_coverage(views)?;
        for view in views {
            let needed: FxHashMap<_, _> = view.unlisted.iter().copied().collect();
            let mut scope = None;
            for &Listing { name, sharing, view: user } in listings {
                let fault = match needed.get(&name) {
                    Some(&other) if other == sharing => continue,
                    None if !view.mentions(name) => {
                        let is_declared = scope.get_or_insert_with(|| view.scope())(name);
                        if is_declared && !self.is_conditional_export(user, name) {
                            continue;
                        }
                        "is not declared in every configuration"
                    }
                    _ => "has different attributes in different configurations",
                };
                return Err(Obstacle::new(format!("`{name}` {fault}")).at(user.use_of(name), "it is used here"));
            }
        }
        Ok(())
    }

    /// Every branch of a conditional in the region must have been seen.
    fn vet_coverage(&self, views: &[View<'_>]) -> Result<(), Obstacle> {
        let hides = |view: &View<'_>, text: Span| {
            self.inactive[view.variant].iter().any(|it| it.file == text.file && it.range.contains_range(text.range))
        };
        let inside =
            views.iter().flat_map(|view| self.inactive[view.variant].iter().filter(|&&it| overlaps(it, view.region())));
        for &text in inside.filter(|&&text| views.iter().all(|view| hides(view, text))) {
            let conditionals = variants::conditionals(self.project, text.file);
            let own = conditionals.iter().find(|it| it.span.range.contains_range(text.range));
            // Another branch of the conditional that holds the directive is never read together with it.
            if own.is_none_or(|own| own.can_vary() && !overlaps(own.span, views[0].sentinel())) {
                let reason = "no configuration that was tried reads all of its code; name one under `[sets]`";
                return Err(Obstacle::new(reason).at(Some(text), "this is never read"));
            }
        }
        Ok(())
    }

    /// Whether another file declares `name` under a conditional. Modules are read under one configuration only.
    fn is_conditional_export(&self, user: &View<'_>, name: Name) -> bool {
        let declaration = user.module_declaration(name).filter(|it| it.file != self.project.file(self.units[0]));
        declaration.is_some_and(|declaration| {
            let conditionals = variants::conditionals(self.project, declaration.file);
            conditionals.iter().any(|it| it.can_vary() && overlaps(it.span, declaration))
        })
    }

    fn vet_races(&self, views: &[View<'_>]) -> Result<(), Obstacle> {
        for view in views.iter().filter(|view| view.variant == views[0].variant || !view.has_same_code(&views[0])) {
            let races = self.races[view.variant].get_or_init(|| {
                let mut findings = self.project.findings(self.units[view.variant], self.options);
                findings.retain(|finding| RACES.contains(&finding.code.name));
                findings
            });
            for race in races.iter().filter(|race| overlaps(race.location, view.region())) {
                let mut shared = view.unlisted.iter().filter(|it| it.1 == Sharing::Shared).map(|it| it.0);
                if let Some(name) = shared.find(|name| race.message.contains(&format!("`{name}`"))) {
                    let reason = format!("`{name}` would be listed as shared, but has a `{}` warning", race.code.name);
                    return Err(Obstacle::new(reason).at(Some(race.location), &race.message));
                }
            }
        }
        Ok(())
    }

    fn edit(
        &self,
        views: &[View<'a>],
        listings: &[Listing<'_, '_>],
        unused: &FxHashSet<Span>,
    ) -> Result<Fix<Span>, Obstacle> {
        let view = &views[0];
        // New clauses must go on a line that every configuration reads.
        let [at_end, after_name] = [0, 1].map(|end| views.iter().all(|other| other.ends()[end] == view.ends()[end]));
        if !at_end && !after_name {
            return Err(Obstacle::new("its name depends on the configuration"));
        }
        let mut edits = Edits::new(&self.project.db);
        let kinds = [
            (Sharing::Shared, ClauseKind::Shared),
            (Sharing::Private, ClauseKind::Private),
            (Sharing::Firstprivate, ClauseKind::Firstprivate),
        ];
        let clauses = kinds.into_iter().filter_map(|(sharing, kind)| {
            let names = listings.iter().filter(|it| it.sharing == sharing).map(|it| it.view.spelling(it.name));
            let names: Vec<_> = names.collect();
            (!names.is_empty()).then(|| format!("{}({})", view.keyword(&kind.to_string()), names.join(", ")))
        });
        let edited = view.remove(&mut edits, unused).and_then(|()| view.add(&mut edits, clauses.collect(), at_end));
        let mut edits =
            edited.and_then(|()| edits.into_fix_edits()).map_err(|refusal| Obstacle::new(refusal.reason))?;
        if view.must_keep_lines() {
            edits.iter_mut().for_each(|edit| view.keep_lines(edit));
        }
        Ok(Fix { title: "Make data sharing explicit".into(), safety: Safety::Safe, edits })
    }
}

/// The variables that some view leaves unlisted, in order of first mention.
fn listings<'v, 'db>(views: &'v [View<'db>]) -> Vec<Listing<'v, 'db>> {
    let mut seen = FxHashSet::default();
    let of = |view: &'v View<'db>| view.unlisted.iter().map(move |&(name, sharing)| Listing { name, sharing, view });
    views.iter().flat_map(of).filter(|listing| seen.insert(listing.name)).collect()
}

/// The list items that every view has and none uses.
fn unused(views: &[View<'_>]) -> FxHashSet<Span> {
    let each = views.iter().map(|view| view.unused().into_iter().collect::<FxHashSet<_>>());
    each.reduce(|all, one| &all & &one).unwrap_or_default()
}

/// Why a directive is left.
struct Obstacle {
    reason: String,
    place: Option<(Span, String)>,
}

impl Obstacle {
    fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), place: None }
    }

    fn at(self, span: Option<Span>, label: &str) -> Self {
        Self { place: span.map(|span| (span, label.to_owned())), ..self }
    }
}
