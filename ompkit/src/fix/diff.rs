//! Changes as a patch.

use std::path::Path;

use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops, udiff::UnifiedHunkHeader};

/// The change from `old` to `new` as a unified diff that `patch -p0` applies, byte for byte.
///
/// ```
/// let diff = ompkit::unified_diff("a.c".as_ref(), b"int a;\n", b"int b;\n");
/// assert_eq!(diff, b"--- a.c\n+++ a.c\n@@ -1 +1 @@\n-int a;\n+int b;\n");
/// ```
pub fn unified_diff(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    if old == new {
        return Vec::new();
    }
    let name = path.as_os_str().as_encoded_bytes();
    // A tab tells `patch` where a name with blanks ends.
    let end: &[u8] = if name.contains(&b' ') { b"\t\n" } else { b"\n" };
    let mut diff = [b"--- ", name, end, b"+++ ", name, end].concat();
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), 3) {
        diff.extend(format!("{}\n", UnifiedHunkHeader::new(&hunk)).bytes());
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            diff.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            diff.extend(change.value());
            if !diff.ends_with(b"\n") {
                diff.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    diff
}
