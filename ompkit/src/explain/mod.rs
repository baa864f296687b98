//! What each directive makes of the variables in its code, and why.

mod print;

use omp_ast::{Analysis, Attributes, Construct, ConstructId, Owner, Rule, Sharing, SymbolId, Tree, Variable};
use omp_ir::{Category, ClauseKind, DirectiveKind, ImplicitBehavior, MapType};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::{Language, Project, Span, Unit};

/// One directive, compound or not, with what it implies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Explanation {
    /// Its name, such as `parallel for`.
    pub construct: String,
    /// Its text after preprocessing.
    pub directive: String,
    /// Where it is.
    #[serde(skip)]
    pub span: Span,
    /// The procedure that holds it.
    pub procedure: String,
    /// How many directives enclose it.
    pub depth: usize,
    /// Its variables in order of first mention. One has several entries if it has several attributes.
    pub variables: Vec<ExplainedVariable>,
    /// Whether the team waits at its end; `None` if it is of a kind that never does.
    pub implicit_barrier: Option<bool>,
    /// The `map` clauses that hold although they are not written.
    pub implicit_maps: Vec<String>,
}

/// One attribute of a variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ExplainedVariable {
    /// The variable.
    pub name: String,
    /// Such as `shared`, `reduction(+)` or `map(to)`.
    pub attribute: String,
    /// Why it has that attribute.
    pub rule: String,
    /// The leaf of the directive that gives it.
    pub leaf: &'static str,
}

impl Project {
    /// Explains the executable directives of a unit, in order.
    ///
    /// ```
    /// let mut project = ompkit::Project::in_memory();
    /// let unit = project.add_text("f.c", "void g(int);\nvoid f(int n) {\n#pragma omp task\n  g(n);\n}\n")?;
    /// let n = &project.explain(unit)[0].variables[0];
    /// assert_eq!((&*n.name, &*n.attribute), ("n", "firstprivate"));
    /// # Ok::<(), ompkit::Error>(())
    /// ```
    pub fn explain(&self, unit: Unit) -> Vec<Explanation> {
        let mut explanations = Vec::new();
        for &item in &self.items(unit).items {
            let tree = omp_ast::tree(&self.db, item);
            let mut directives: Vec<_> = tree.constructs.iter().filter(|(_, it)| !it.joined).collect();
            directives.retain(|(_, it)| it.kind.spec().category != Category::Declarative);
            directives.sort_by_key(|(_, it)| (it.range.start, std::cmp::Reverse(it.range.end)));
            explanations.extend(directives.into_iter().map(|(id, construct)| {
                let explainer = Explainer { tree, analysis: omp_ast::analysis(&self.db, item), id };
                explainer.explain(item.origins(&self.db).span(construct.directive))
            }));
        }
        explanations
    }
}

pub(crate) struct Explainer<'a> {
    pub tree: &'a Tree,
    pub analysis: &'a Analysis,
    /// The outermost leaf.
    pub id: ConstructId,
}

impl Explainer<'_> {
    pub fn explain(&self, span: Span) -> Explanation {
        let (tree, construct) = (self.tree, &self.tree[self.id]);
        let leaves = || tree.leaves(self.id).map(|leaf| &tree[leaf]);
        // A `loop` that teams share has no team to wait for it.
        let is_in_teams = |it: &Construct| it.parent.is_some_and(|outer| tree[outer].kind == DirectiveKind::Teams);
        let has_barrier = |it: &Construct| it.body.is_some() && it.ends_with_barrier() && !is_in_teams(it);
        let waits = leaves().any(|it| it.kind == DirectiveKind::Parallel || has_barrier(it));
        Explanation {
            construct: construct.name.spelling(tree.language),
            directive: tree.text(construct.directive),
            span,
            procedure: tree[construct.procedure].symbol.map(|it| tree[it].name.to_string()).unwrap_or_default(),
            depth: tree.ancestors(self.id).skip(1).filter(|&outer| !tree[outer].joined).count(),
            variables: self.symbols().into_iter().flat_map(|symbol| self.entries(symbol)).collect(),
            implicit_barrier: (waits || leaves().any(|leaf| leaf.kind.is_worksharing())).then_some(waits),
            implicit_maps: self.implicit_maps(),
        }
    }

    fn symbols(&self) -> Vec<SymbolId> {
        let (tree, construct) = (self.tree, &self.tree[self.id]);
        let outer = tree.leaves(self.id).flat_map(|leaf| &self.analysis.facts[leaf].variables).map(|it| it.symbol);
        let used = self.analysis.references_in(construct.range).iter().map(|reference| reference.symbol);
        let inner = used.filter(|&it| tree[it].is_variable() && !tree[it].has(Attributes::DIRECTIVE_LOCAL));
        let maps = construct.items(ClauseKind::Map).filter_map(|item| tree.base_variable(item));
        let mut seen = FxHashSet::default();
        outer
            .chain(maps)
            .chain(inner.filter(|&it| construct.declares(&tree[it])))
            .filter(|&it| seen.insert(it))
            .collect()
    }

    /// The attributes that the leaves give `symbol`, but for those that only pass it on to an inner leaf.
    pub fn entries(&self, symbol: SymbolId) -> Vec<ExplainedVariable> {
        let tree = self.tree;
        let attributes = |leaf| self.analysis.facts[leaf].attributes(symbol).map(move |variable| (leaf, variable));
        let given: Vec<_> =
            tree.leaves(self.id).flat_map(attributes).filter(|it| it.1.sharing != Sharing::Inherited).collect();
        let shown = given.iter().enumerate().filter(|&(index, &(_, variable))| {
            let hides = |inner: &(_, Variable)| {
                inner.1.sharing == variable.sharing
                    || variable.sharing == Sharing::Shared && inner.1.sharing.is_private()
            };
            !given[index + 1..].iter().any(hides)
        });
        let entry = |leaf: ConstructId, (attribute, rule)| ExplainedVariable {
            name: tree[symbol].name.to_string(),
            attribute,
            rule,
            leaf: tree[leaf].kind.spelling(tree.language),
        };
        let explain =
            |&(leaf, variable)| entry(leaf, (self.attribute(leaf, variable), tree.explain_rule(leaf, variable)));
        if given.is_empty() {
            vec![entry(self.id, self.context(symbol))]
        } else {
            shown.map(|it| explain(it.1)).collect()
        }
    }

    fn attribute(&self, leaf: ConstructId, variable: Variable) -> String {
        let clause = match variable.rule {
            Rule::Clause(index) | Rule::Default(index) => self.tree[leaf].clauses.get(index),
            _ => None,
        };
        match (variable.sharing, clause) {
            (Sharing::Reduction, Some(clause)) => {
                let text = self.tree.clause_text(clause);
                text.split_once(':').map_or("reduction".into(), |(head, _)| format!("{head})"))
            }
            (Sharing::Mapped, Some(clause)) if !matches!(clause.kind, ClauseKind::Map | ClauseKind::Defaultmap) => {
                clause.kind.to_string()
            }
            (Sharing::Mapped, _) if variable.rule == Rule::DeclareTarget => "on the device".into(),
            (Sharing::Mapped, _) => format!("map({})", self.map_type(leaf, variable)),
            (sharing, _) => sharing.to_string(),
        }
    }

    fn map_type(&self, leaf: ConstructId, variable: Variable) -> String {
        let clause = |index: usize| self.tree[leaf].clauses.get(index);
        let stated = match variable.rule {
            Rule::Clause(index) => clause(index).and_then(|it| it.keyword::<MapType>()).map(omp_ir::Keyword::from),
            Rule::Default(index) => {
                let behavior = clause(index).and_then(|it| it.keyword::<ImplicitBehavior>());
                behavior.filter(|&it| it != ImplicitBehavior::None).map(omp_ir::Keyword::from)
            }
            _ if self.is_translated(variable) => return "alloc".into(),
            _ => None,
        };
        stated.map_or("tofrom".into(), |keyword| keyword.to_string())
    }

    /// Whether it is a C pointer that stands for an empty section of what it points to.
    fn is_translated(&self, variable: Variable) -> bool {
        let is_pointer = self.tree.language == Language::C && self.tree[variable.symbol].ty.is_pointer();
        is_pointer && variable.rule == Rule::Implicit
    }

    /// The attribute and rule of a variable to which the directive itself gives none.
    fn context(&self, id: SymbolId) -> (String, String) {
        let (tree, construct, symbol) = (self.tree, &self.tree[self.id], &self.tree[id]);
        let name = |outer: ConstructId| tree[outer].name.spelling(tree.language);
        let mut maps = construct.clauses_of(ClauseKind::Map);
        if let Some(map) = maps.find(|map| map.list().iter().any(|&item| tree.base_variable(item) == Some(id))) {
            let kind = map.keyword::<MapType>().unwrap_or(MapType::Tofrom);
            return (format!("map({})", omp_ir::Keyword::from(kind)), "listed in `map`".into());
        }
        let counts = |leaf| self.analysis.affected_loops(leaf).iter().any(|counted| counted.variable == id);
        let is_shared = self.analysis.is_shared_by_team(tree, construct.parent, construct.procedure, id);
        let team =
            tree.ancestors(self.id).find(|&it| matches!(tree[it].kind, DirectiveKind::Parallel | DirectiveKind::Teams));
        let (attribute, rule) = match (self.analysis.owner(tree, construct.parent, id), team) {
            (Owner::Thread, _) => ("threadprivate", "declared threadprivate".into()),
            _ if construct.declares(symbol) && symbol.has(Attributes::STATIC) => {
                ("shared", "static, and declared in the construct".into())
            }
            _ if construct.declares(symbol) && tree.leaves(self.id).any(counts) => {
                ("private", "iteration variable".into())
            }
            _ if construct.declares(symbol) => ("private", "declared in the construct".into()),
            (_, Some(team)) if is_shared => ("shared", format!("shared in the enclosing `{}`", name(team))),
            (Owner::Copy(outer, it), _) => ("private", format!("{} in the enclosing `{}`", it.sharing, name(outer))),
            (Owner::Local(outer), _) => ("private", format!("declared in the enclosing `{}`", name(outer))),
            _ if is_shared => ("shared", "one copy serves every caller".into()),
            _ if symbol.is_reference() => ("inherited", "whatever the caller's argument is".into()),
            _ => ("private", "a local of each thread that calls the procedure".into()),
        };
        (attribute.into(), rule)
    }

    fn implicit_maps(&self) -> Vec<String> {
        let (tree, construct) = (self.tree, &self.tree[self.id]);
        let variables = self.analysis.facts[self.id].variables.iter().filter(|it| it.sharing == Sharing::Mapped);
        let implicit = variables.filter(|variable| match variable.rule {
            Rule::Clause(index) => index >= construct.written,
            rule => rule != Rule::DeclareTarget,
        });
        let clause = |&variable: &Variable| {
            let section = if self.is_translated(variable) { "[:0]" } else { "" };
            format!("map({}: {}{section})", self.map_type(self.id, variable), tree[variable.symbol].name)
        };
        implicit.map(clause).collect()
    }
}
