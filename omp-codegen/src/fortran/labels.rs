//! Statement labels and construct names, which stay apart when a statement is written twice.

use omp_ir::{Name, TokenRange};
use omp_lower::code::Stmt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Role;
use super::printer::Printer;

const LAST_LABEL: u32 = 99_999;

/// The labels and construct names of one procedure of the output.
#[derive(Default)]
pub struct Labels {
    /// The tokens that define those already written.
    written: FxHashSet<u32>,
    labels: FxHashMap<u32, u32>,
    names: FxHashMap<Name, String>,
    /// The labels, as written, that a `do` statement names.
    pub loops: FxHashSet<u32>,
    invented: u32,
}

/// What [`Printer::separate_labels`] replaced.
#[derive(Default)]
pub struct Replaced {
    labels: Vec<(u32, u32)>,
    names: Vec<(Name, Option<String>)>,
}

impl Labels {
    pub fn label(&self, label: u32) -> u32 {
        self.labels.get(&label).copied().unwrap_or(label)
    }

    pub fn name(&self, name: Name) -> Option<&String> {
        self.names.get(&name)
    }

    /// Notes that the label at `token` is taken.
    pub fn reserve(&mut self, token: u32) {
        self.written.insert(token);
    }

    pub fn restore(&mut self, replaced: Replaced) {
        self.labels.extend(replaced.labels);
        for (name, old) in replaced.names {
            match old {
                Some(old) => self.names.insert(name, old),
                None => self.names.remove(&name),
            };
        }
    }
}

impl Printer<'_, '_> {
    /// Gives new labels and names to those statements of `block` that the procedure already holds.
    pub fn separate_labels(&mut self, block: &[Stmt]) -> Replaced {
        let mut replaced = Replaced::default();
        for statement in block {
            let Stmt::Source(statement, replacements) = statement else { continue };
            let whole = self.tree[*statement].range;
            let starts = [whole.start].into_iter().chain(replacements.iter().map(|it| it.range.end));
            let ends = replacements.iter().map(|it| it.range.start).chain([whole.end]);
            starts.zip(ends).for_each(|(start, end)| self.separate(TokenRange::new(start, end), &mut replaced));
        }
        replaced
    }

    fn separate(&mut self, range: TokenRange, replaced: &mut Replaced) {
        for (token, role) in self.index.roles(range) {
            match role {
                Role::Label(label) if !self.context.labels.written.insert(token) => {
                    let labels = &mut self.context.labels;
                    let unused = |it: &u32| !self.index.labels.contains(&(LAST_LABEL - it));
                    let Some(count) = (labels.invented..LAST_LABEL).find(unused) else { continue };
                    labels.invented = count + 1;
                    let old = labels.labels.insert(label, LAST_LABEL - count);
                    replaced.labels.push((label, old.unwrap_or(label)));
                }
                Role::ConstructName if !self.context.labels.written.insert(token) => {
                    let name = self.tree.tokens[token as usize].text;
                    let fresh = self.fresh(&name.to_str());
                    replaced.names.push((name, self.context.labels.names.insert(name, fresh)));
                }
                _ => {}
            }
        }
    }
}
