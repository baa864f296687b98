//! Preprocessor conditionals that reach across the edge of moved code.
//!
//! Such a conditional cannot stay, since its lines would end up in different functions. It is dissolved: its lines and
//! the text that they leave out are dropped, wherever they stand.

use std::ops::Range;

use omp_ast::record::Branch;

/// One `#if` with its `#elif`, `#else` and `#endif`.
#[derive(Debug)]
struct Group {
    parent: Option<usize>,
    depth: usize,
    is_dissolved: bool,
}

#[derive(Debug)]
struct ConditionalLine {
    bytes: Range<usize>,
    group: usize,
    /// The innermost group that is open after it.
    open: Option<usize>,
    is_taken: bool,
}

/// The conditionals of a document.
#[derive(Debug, Default)]
pub(super) struct Conditionals {
    groups: Vec<Group>,
    lines: Vec<ConditionalLine>,
    cuts: Vec<Range<usize>>,
}

impl Conditionals {
    /// Adds the next line.
    pub fn add(&mut self, bytes: Range<usize>, branch: Branch, is_taken: bool) {
        let mut open = self.lines.last().and_then(|line| line.open);
        if branch == Branch::If {
            self.groups.push(Group { parent: open, depth: self.depth(open) + 1, is_dissolved: false });
            open = Some(self.groups.len() - 1);
        }
        let Some(group) = open else { return };
        let open = if branch == Branch::Endif { self.groups[group].parent } else { open };
        self.lines.push(ConditionalLine { bytes, group, open, is_taken });
    }

    /// Dissolves the groups that have only one end in `bytes`.
    pub fn isolate(&mut self, bytes: Range<usize>) {
        let (mut first, mut second) = (self.open_at(bytes.start), self.open_at(bytes.end));
        while first != second {
            if self.depth(first) < self.depth(second) {
                std::mem::swap(&mut first, &mut second);
            }
            let Some(group) = first.map(|it| &mut self.groups[it]) else { break };
            group.is_dissolved = true;
            first = group.parent;
        }
    }

    /// Works out the text to drop, once everything that moves is isolated.
    pub fn settle(&mut self) {
        let dissolved = self.lines.iter().enumerate().filter(|(_, line)| self.groups[line.group].is_dissolved);
        let cut = |(index, line): (usize, &ConditionalLine)| {
            let next = self.lines.get(index + 1).filter(|_| !line.is_taken);
            line.bytes.start..next.map_or(line.bytes.end, |next| next.bytes.start)
        };
        self.cuts = dissolved.map(cut).collect();
    }

    /// The first text to drop that ends after `offset`.
    pub fn next_cut(&self, offset: usize) -> Option<&Range<usize>> {
        self.cuts.get(self.cuts.partition_point(|cut| cut.end <= offset))
    }

    fn open_at(&self, offset: usize) -> Option<usize> {
        self.lines[..self.lines.partition_point(|line| line.bytes.end <= offset)].last()?.open
    }

    fn depth(&self, group: Option<usize>) -> usize {
        group.map_or(0, |it| self.groups[it].depth)
    }
}
