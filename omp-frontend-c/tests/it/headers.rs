//! The host's own headers.

use omp_ast::{Attributes, Config};

use crate::support::{Database, host_config};

const HEADERS: &str = "assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal \
    stdalign stdarg stdatomic stdbit stdbool stdckdint stddef stdint stdio stdlib stdnoreturn string tgmath threads \
    time uchar wchar wctype aio arpa/inet cpio dirent dlfcn fcntl fmtmsg fnmatch ftw glob grp iconv langinfo libgen \
    monetary mqueue net/if netdb netinet/in netinet/tcp nl_types poll pthread pwd regex sched search semaphore spawn \
    strings sys/ipc sys/mman sys/msg sys/resource sys/select sys/sem sys/shm sys/socket sys/stat sys/statvfs sys/time \
    sys/times sys/types sys/uio sys/un sys/utsname sys/wait syslog tar termios ulimit unistd utime utmpx wordexp \
    immintrin";

fn hosts() -> Vec<Config> {
    let flags = ["-O2", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2"];
    let hosts: Vec<_> = ["cc", "clang-19"].into_iter().filter_map(|it| host_config(it, &flags)).collect();
    assert!(!hosts.is_empty(), "no C compiler is installed");
    hosts
}

/// Faults in system headers are not reported, nor are their functions parsed, so they are read as the user's here.
#[test]
fn every_standard_header_parses() {
    let include = |name| format!("#if __has_include(<{name}.h>)\n#include <{name}.h>\n#endif\n");
    let source: String = HEADERS.split(' ').map(include).collect();
    for mut config in hosts() {
        config.include_folders = std::mem::take(&mut config.system_folders);
        let mut db = Database::default();
        let unit = db.unit(&source, config);
        assert_eq!(db.faults(unit), [""; 0]);
        assert!(db.items(unit).len() > 50);
    }
}

#[test]
fn system_functions_are_typed_on_first_use() {
    let source = "#include <stdlib.h>\nint early;\n#include <time.h>\n\
        void f(void) { enum { a = sizeof div(1, 2).rem, b = sizeof localtime(0)->tm_sec }; abort(); }";
    for config in hosts() {
        let mut db = Database::default();
        let unit = db.unit(source, config);
        let [item] = *db.items(unit) else { panic!("system headers yield no items") };
        let symbol = |name: &str| db.tree(item).symbols.values().find(|it| it.name == name).unwrap();
        assert_eq!((symbol("a").value, symbol("b").value), (Some(4), Some(4)));
        assert!(symbol("abort").attributes.contains(Attributes::SYSTEM | Attributes::NO_RETURN));
    }
}
