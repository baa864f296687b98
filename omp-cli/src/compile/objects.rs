//! The symbols of the objects and libraries that a line links, as far as they concern OpenMP.

use std::fs::File;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object as _, ObjectKind, ObjectSymbol, ReadCache, ReadRef};
use ompkit::{Argument, Role, SourceKind};

/// A symbol is kept if its name holds one of these.
const MARKERS: [&str; 3] = ["ompk_", "_MOD_", "GOMP_target"];

/// An object, a member of an archive, or a shared library.
pub(super) struct Object {
    pub name: String,
    pub is_shared: bool,
    pub symbols: Vec<Symbol>,
}

pub(super) struct Symbol {
    pub name: String,
    pub binding: Binding,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Undefined,
    Common,
    Defined,
}

impl Object {
    pub fn names(&self, binding: Binding) -> impl Iterator<Item = &str> {
        self.symbols.iter().filter(move |it| it.binding == binding).map(|it| &*it.name)
    }
}

/// Reads the files among `arguments`, and their `-l` libraries that lie in `folders`. The linker judges the unreadable.
pub(super) fn read(arguments: &[Argument], folders: &[PathBuf]) -> Vec<Object> {
    let is_static = arguments.iter().any(|it| it.name == "-static" || it.name == "-static-pie");
    let path = |argument: &Argument| match argument.role {
        Role::Input(SourceKind::Other) => Some(PathBuf::from(&argument.value)),
        _ if argument.name == "-l" => library(argument.value.to_str()?, folders, is_static),
        _ => None,
    };
    let mut seen = std::collections::HashSet::new();
    let paths = arguments.iter().filter_map(path).filter(|path| path.is_file() && seen.insert(path.clone()));
    paths.filter_map(|path| objects_in(&path)).flatten().collect()
}

fn library(name: &str, folders: &[PathBuf], is_static: bool) -> Option<PathBuf> {
    let files = match name.strip_prefix(':') {
        Some(file) => vec![file.to_owned()],
        None if is_static => vec![format!("lib{name}.a")],
        None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
    };
    folders.iter().flat_map(|folder| files.iter().map(|file| folder.join(file))).find(|path| path.is_file())
}

fn objects_in(path: &Path) -> Option<Vec<Object>> {
    let data = ReadCache::new(File::open(path).ok()?);
    let Ok(archive) = ArchiveFile::parse(&data) else {
        return Some(vec![parse(&data, path.display().to_string())?]);
    };
    let members = archive.members().map_while(Result::ok).filter_map(|member| {
        let (offset, size) = member.file_range();
        let name = format!("{}({})", path.display(), String::from_utf8_lossy(member.name()));
        parse(data.range(offset, size), name)
    });
    Some(members.collect())
}

fn parse<'d>(data: impl ReadRef<'d>, name: String) -> Option<Object> {
    let file = ElfFile64::<Endianness, _>::parse(data).ok()?;
    let table = Some(file.elf_symbol_table()).filter(|it| !it.is_empty()).unwrap_or(file.elf_dynamic_symbol_table());
    // One read of the whole string table, where asking each symbol for its name would make one a symbol.
    let strings = file.elf_section_table().section(table.string_section()).ok()?;
    let strings = object::read::elf::SectionHeader::data(strings, file.endian(), data).ok()?;
    let finders = MARKERS.map(memchr::memmem::Finder::new);
    let symbols = if file.elf_symbol_table().is_empty() { file.dynamic_symbols() } else { file.symbols() };
    let symbols = symbols.filter_map(|symbol| {
        let rest = strings.get(symbol.elf_symbol().st_name.get(file.endian()) as usize..)?;
        let name = &rest[..memchr::memchr(0, rest)?];
        let binding = match () {
            () if symbol.is_undefined() => Binding::Undefined,
            () if symbol.is_common() => Binding::Common,
            () => Binding::Defined,
        };
        let is_kept = finders.iter().any(|it| it.find(name).is_some());
        is_kept.then(|| Symbol { name: String::from_utf8_lossy(name).into(), binding })
    });
    Some(Object { name, is_shared: file.kind() == ObjectKind::Dynamic, symbols: symbols.collect() })
}
