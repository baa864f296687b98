//! The search for a name through the `use` statements of one scope.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use omp_ast::SymbolKind;
use omp_ir::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entity, Found, Link, with_stack};

/// The `use` statements of one scope.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Uses {
    /// The names in `only` and rename lists, each with its module and its name there.
    listed: FxHashMap<Name, (Result<Link, Name>, Name)>,
    /// The modules that are used without `only`.
    whole: Vec<Link>,
    /// How many names those declare.
    size: usize,
    /// Modules and names in them that a rename hides.
    renamed: FxHashSet<(Name, Name)>,
    /// Something that could not be read, and may declare any name.
    pub unread: Option<Name>,
    memory: Memory,
}

/// What earlier searches found, so that a chain of modules is walked once for a name. It affects no result.
#[derive(Debug, Default)]
struct Memory(Mutex<Answers>);

#[derive(Debug, Default)]
struct Answers {
    found: FxHashMap<Name, Found>,
    /// How many modules have been asked for a name.
    effort: usize,
    /// Which of the whole modules declares each name. It is made once the searches have cost as much as making it.
    index: Option<FxHashMap<Name, usize>>,
}

impl PartialEq for Memory {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Memory {}

impl Uses {
    /// `module` is `Err`, with its name, if it is missing.
    pub(crate) fn add_whole(&mut self, module: &Result<Link, Name>) {
        self.memory = Memory::default();
        match module {
            Ok(link) => {
                self.size += link.0.entities.len();
                self.whole.push(link.clone());
            }
            Err(name) => self.unread = self.unread.or(Some(*name)),
        }
    }

    pub(crate) fn add_name(&mut self, module: &Result<Link, Name>, local: Name, remote: Name) {
        self.memory = Memory::default();
        self.listed.insert(local, (module.clone(), remote));
        if let Some(link) = module.as_ref().ok().filter(|_| local != remote) {
            self.renamed.insert((link.0.name, remote));
        }
    }

    pub(crate) fn find(&self, name: Name) -> Found {
        if self.whole.is_empty() && !self.listed.contains_key(&name) {
            return self.unread.map_or(Found::No, Found::Perhaps);
        }
        if let Some(found) = self.answers().found.get(&name) {
            return found.clone();
        }
        let found = with_stack(|| self.find_listed(name).unwrap_or_else(|| self.find_in_whole(name)));
        self.answers().found.insert(name, found.clone());
        found
    }

    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.memory.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find_listed(&self, name: Name) -> Option<Found> {
        let (module, remote) = self.listed.get(&name)?;
        Some(match module.as_ref().map(|link| (link.0.export(*remote), link.0.name)) {
            Ok((found @ Found::Entity(_), _)) => found,
            Ok((Found::Perhaps(module), _) | (Found::No, module)) | Err(&module) => {
                Found::Entity(Arc::new(Entity::new(module, *remote, SymbolKind::Unknown)))
            }
        })
    }

    /// A module that declares the name itself comes before one that passes it on.
    fn find_in_whole(&self, name: Name) -> Found {
        let is_visible = |link: &&Link| !self.renamed.contains(&(link.0.name, name));
        let declares = |link: &&Link| link.0.entities.contains_key(&name) && link.0.access.is_public(name);
        let candidates = self.whole.get(self.first_candidate(name)..).unwrap_or_default();
        let declaring = candidates.iter().filter(declares).filter(is_visible);
        let mut found = self.unread.map_or(Found::No, Found::Perhaps);
        for Link(module) in declaring.chain(self.whole.iter().filter(is_visible)) {
            match module.export(name) {
                Found::No => {}
                perhaps @ Found::Perhaps(_) => found = perhaps,
                entity => return entity,
            }
        }
        found
    }

    /// An index into the whole modules, before which none declares `name`.
    fn first_candidate(&self, name: Name) -> usize {
        let mut answers = self.answers();
        answers.effort += self.whole.len() - 1;
        if answers.effort <= self.size {
            return 0;
        }
        let index = answers.index.get_or_insert_with(|| {
            let modules = self.whole.iter().enumerate().rev();
            modules.flat_map(|(index, link)| link.0.entities.keys().map(move |&name| (name, index))).collect()
        });
        index.get(&name).copied().unwrap_or(self.whole.len())
    }

    pub(super) fn take_links(&mut self) -> impl Iterator<Item = Link> {
        self.whole.drain(..).chain(self.listed.drain().filter_map(|(_, (module, _))| module.ok()))
    }
}
