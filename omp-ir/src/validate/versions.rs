//! Holds a directive to one version of the specification.

use super::Check;
use crate::Version::*;
use crate::codes::{DEPRECATED, NOT_IN_VERSION};
use crate::table::compound_since;
use crate::{
    Body, Clause, ClauseKind as C, Diagnostic, DirectiveKind as D, Form, Keyword as K, Language, LinearModifier,
    ModifierForm, Part, Safety, TokenRange, TraitSet, Version, Versions,
};

/// Something written in a directive, and the versions that have it.
struct Feature {
    what: String,
    range: TokenRange,
    versions: Versions,
    successor: Option<Successor>,
}

/// What replaces a deprecated feature.
enum Successor {
    /// This word, in the feature's place.
    Word(&'static str),
    /// This text, in the feature's place.
    Text(String),
    Advice(&'static str),
}

fn since(what: String, range: TokenRange, added: Version) -> Feature {
    Feature { what, range, versions: Versions::since(added), successor: None }
}

fn until(what: &str, range: TokenRange, (added, deprecated): (Version, Version), successor: Successor) -> Feature {
    Feature { what: what.to_owned(), range, versions: Versions::until(added, deprecated), successor: Some(successor) }
}

impl Check<'_> {
    /// Reports the name, or else the first feature of each clause, that `version` lacks or deprecates.
    #[inline(never)]
    pub(super) fn versions(&mut self, version: Version) {
        let directive = self.directive;
        if !self.hold(self.name_features(), version) {
            return;
        }
        for clause in directive.argument.as_deref().into_iter().chain(&directive.clauses) {
            let mut features = self.clause_features(clause);
            features.extend(clause.parts.iter().filter_map(|part| self.part_feature(clause, part)));
            self.hold(features, version);
        }
    }

    /// Tells whether `version` has all the features.
    fn hold(&mut self, features: Vec<Feature>, version: Version) -> bool {
        for Feature { what, range, versions, successor } in features {
            let (code, message) = match (versions.removed, versions.deprecated) {
                _ if version < versions.added => {
                    let message = format!("{what} needs OpenMP {}, not {version}", versions.added);
                    self.report(&NOT_IN_VERSION, range, message);
                    return false;
                }
                (Some(removed), _) if removed <= version => {
                    (&NOT_IN_VERSION, format!("OpenMP {removed} removed {what}"))
                }
                (_, Some(since)) if since <= version => (&DEPRECATED, format!("OpenMP {since} deprecated {what}")),
                _ => continue,
            };
            let report = Diagnostic::new(code, range, message);
            let write = |report: Diagnostic<TokenRange>, text: &str| {
                report.with_help(format!("write `{text}`")).with_fix(
                    Safety::Safe,
                    format!("Write `{text}`"),
                    range,
                    text,
                )
            };
            self.reports.push(match successor {
                Some(Successor::Word(word)) => write(report, word),
                Some(Successor::Text(text)) => write(report, &text),
                Some(Successor::Advice(advice)) => report.with_help(advice),
                None => report,
            });
        }
        true
    }

    /// `clause` in today's syntax.
    fn respelled(&self, clause: &Clause) -> Successor {
        let clause = Clause { old_spelling: false, ..clause.clone() };
        Successor::Text(clause.display(self.language(), |&operand| {
            let (tokens, mut text) = (self.source.get(operand), Vec::new());
            crate::write_tokens(tokens, TokenRange::new(0, tokens.len() as u32), &mut text);
            text
        }))
    }

    /// The first token in `range` that is `word`.
    fn find(&self, range: TokenRange, word: &str) -> Option<TokenRange> {
        let index = self.source.get(range).iter().position(|token| token.text == word)?;
        Some(TokenRange::at(range.start + index as u32))
    }

    fn name_features(&self) -> Vec<Feature> {
        let directive = self.directive;
        let range = directive.name_range;
        let mut features =
            vec![since(format!("`{}`", self.name()), range, compound_since(directive.name).unwrap_or(V3_0))];
        let has_underscore = self.source.get(range).iter().any(|token| token.text.as_bytes().contains(&b'_'));
        if has_underscore && directive.kind() != D::Extension {
            features.push(since("an underscore in a directive's name".into(), range, V6_0));
        }
        if directive.form == Form::Begin && matches!(directive.kind(), D::DeclareTarget | D::DeclareVariant) {
            features.push(since(format!("`begin {}`", self.name()), range, V5_1));
        }
        if directive.name.contains(&D::Master) {
            let word = self.find(range, "master");
            let successor = word.map_or(Successor::Advice("write `masked`"), |_| Successor::Word("masked"));
            let versions = D::Master.spec().versions;
            features.push(Feature {
                what: "`master`".into(),
                range: word.unwrap_or(range),
                versions,
                successor: Some(successor),
            });
        }
        let opens_range = directive.association(self.language()) == crate::Association::Delimited;
        if directive.kind() == D::DeclareTarget && directive.form == Form::Plain && opens_range {
            let successor = Successor::Word("begin declare target");
            features.push(until("`declare target` as the start of a range", range, (V4_0, V5_2), successor));
        }
        if directive.kind() == D::Allocate && directive.argument.is_none() {
            let advice = Successor::Advice("use `allocators`");
            features.push(until("`allocate` before an `allocate` statement", range, (V5_0, V5_2), advice));
        }
        features
    }

    fn clause_features(&self, clause: &Clause) -> Vec<Feature> {
        let (range, name) = (clause.range, TokenRange::at(clause.range.start));
        let leaves = self.directive.name;
        let mut features = Vec::new();
        let renamed = |what, added, word| until(what, name, (added, V5_2), Successor::Word(word));
        match clause.kind {
            C::Argument => {}
            C::Otherwise if clause.old_spelling => {
                features.push(renamed("`default` on a metadirective", V5_0, "otherwise"))
            }
            C::Enter if clause.old_spelling => features.push(renamed("`to` on `declare target`", V4_5, "enter")),
            C::Doacross if clause.old_spelling && clause.has(K::Source) => {
                features.push(until(
                    "`depend` on `ordered`",
                    range,
                    (V4_5, V5_2),
                    Successor::Word("doacross(source:)"),
                ));
            }
            C::Doacross if clause.old_spelling => features.push(renamed("`depend` on `ordered`", V4_5, "doacross")),
            kind => {
                let on_leaf = |leaf: D| leaf.spec().later.iter().find(|it| it.0 == kind).map_or(V3_0, |it| it.1);
                let mut added = leaves.leaves_accepting(kind).map(on_leaf).min().unwrap_or(V3_0);
                if kind == C::Nowait && leaves.outermost() == D::Parallel || self.is_early_end_clause(kind) {
                    added = V5_2;
                }
                let what = format!("`{}` on `{}`", self.written(clause), self.name());
                features.push(since(what, name, added.max(kind.spec().versions.added)));
            }
        }
        features.extend(self.argument_feature(clause));
        features
    }

    /// Whether the clause is on a Fortran directive whose `end` directive was once its only place.
    fn is_early_end_clause(&self, kind: C) -> bool {
        let leaf = self.directive.kind();
        let is_opener = self.language() == Language::Fortran && self.directive.form == Form::Plain;
        is_opener && leaf.is_worksharing() && leaf.spec().on_end.contains(kind)
    }

    fn argument_feature(&self, clause: &Clause) -> Option<Feature> {
        let range = clause.range;
        let has_operand = clause.expression().is_some();
        let with_argument = |added| since(format!("`{}` with an argument", clause.kind), range, added);
        Some(match clause.kind {
            C::Ordered if has_operand => with_argument(V4_5),
            C::Destroy if has_operand && self.directive.kind() == D::Depobj => with_argument(V5_2),
            C::Destroy if !has_operand => {
                let object = self.directive.argument.as_deref().map(|argument| argument.operands.clone());
                let successor = object.map_or(Successor::Advice("name the depend object"), |operands| {
                    self.respelled(&Clause { operands, ..clause.clone() })
                });
                until("`destroy` without an argument", range, (V5_0, V5_2), successor)
            }
            C::Indirect | C::Partial | C::Ordered | C::Destroy | C::Extension | C::Argument => return None,
            C::DepobjUpdate if has_operand => since("a depend object in `update`".into(), range, V6_0),
            C::NumThreads if clause.list().len() > 1 => since("a list in `num_threads`".into(), range, V6_0),
            C::Linear if clause.old_spelling && clause.keyword::<LinearModifier>().is_some() => {
                until("`linear(modifier(list))`", range, (V4_5, V5_2), self.respelled(clause))
            }
            C::UsesAllocators if clause.old_spelling && clause.allocators().any(|it| it.traits.is_some()) => {
                let advice = Successor::Advice("write `uses_allocators(traits(array): allocator)`");
                let successor = if clause.allocators().count() == 1 { self.respelled(clause) } else { advice };
                until("`allocator(traits)`", range, (V5_0, V5_2), successor)
            }
            C::Defaultmap if !(clause.has(K::Tofrom) && clause.has(K::Scalar)) => {
                since("this `defaultmap`".into(), range, V5_0)
            }
            kind if has_operand && kind.spec().syntax.optional => with_argument(V6_0),
            _ => return None,
        })
    }

    fn part_feature(&self, clause: &Clause, part: &Part) -> Option<Feature> {
        let range = clause.range;
        let (what, added) = match part {
            Part::Keyword(K::Master) => {
                return Some(until("`master`", self.find(range, "master")?, (V4_0, V5_1), Successor::Word("primary")));
            }
            Part::Keyword(K::Subtract) if clause.kind != C::Argument && clause.kind != C::Induction => {
                // The bridge withdraws this repair where the program has declared `-` itself.
                return Some(until("the `-` reduction", self.find(range, "-")?, (V3_0, V5_2), Successor::Word("+")));
            }
            Part::Value(K::Combiner, combiner) => {
                return Some(until(
                    "a combiner in the argument",
                    *combiner,
                    (V4_0, V6_0),
                    Successor::Advice("use the `combiner` clause"),
                ));
            }
            Part::Keyword(keyword) => (format!("`{keyword}` here"), self.keyword_since(clause, *keyword)),
            Part::DirectiveName(_) => {
                ("a directive-name modifier here".into(), if clause.kind == C::If { V4_5 } else { V6_0 })
            }
            Part::Selector(it) if it.set == TraitSet::TargetDevice => ("`target_device`".into(), V5_1),
            Part::Allocator(it) if !clause.old_spelling && (it.traits.is_some() || it.memspace.is_some()) => {
                ("a modifier in `uses_allocators`".into(), V5_2)
            }
            _ => ("this modifier".into(), self.slot_since(clause, part)),
        };
        Some(since(what, range, added))
    }

    fn keyword_since(&self, clause: &Clause, keyword: K) -> Version {
        let is_c = self.language() == Language::C;
        let own = match (clause.kind, keyword) {
            (C::Reduction, K::Min | K::Max) if is_c => V3_1,
            (C::Map, K::Release) => V4_5,
            (C::Depend, K::Mutexinoutset | K::Depobj) => V5_0,
            (C::Default, K::Private | K::Firstprivate) if is_c => V5_1,
            (_, K::Primary | K::Inoutset | K::OmpAllMemory | K::Present) => V5_1,
            (C::AtomicDefaultMemOrder, K::Acquire | K::Release) | (C::Defaultmap, K::All) | (_, K::OmpCurIteration) => {
                V5_2
            }
            (_, K::Storage | K::SelfMap | K::NeedDeviceAddr) | (C::Defaultmap, K::Private) => V6_0,
            _ => V3_0,
        };
        let is_body = matches!(clause.kind.spec().syntax.body, Body::Keyword(keywords) if keywords.contains(&keyword));
        if is_body { own } else { own.max(self.slot_since(clause, &Part::Keyword(keyword))) }
    }

    /// The version that added the slot that `part` fills.
    fn slot_since(&self, clause: &Clause, part: &Part) -> Version {
        let syntax = clause.syntax(self.directive.kind());
        let is_old_form = |form| !matches!(form, ModifierForm::Value(_) | ModifierForm::Keyword(_));
        let mut slots =
            syntax.before.iter().chain(syntax.after).filter(|it| !clause.old_spelling || is_old_form(it.form));
        slots.find(|slot| slot.form.matches(part)).map_or(V3_0, |slot| slot.since)
    }
}
