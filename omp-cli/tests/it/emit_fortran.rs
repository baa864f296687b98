//! What only a host compiler, a linker or several files can tell about emitted Fortran.

use crate::sandbox::Sandbox;

trials![
    c_and_fortran_share_a_team_and_a_critical,
    threadprivate_crosses_files_and_libraries,
    lowered_text_builds_alone_without_warnings,
    sources_without_directives_stay_as_written,
    files_as_people_save_them,
    fixed_form_wraps_at_its_line_length,
    errors_and_lines_point_into_the_source,
    what_cannot_be_written_is_refused,
];

fn c_and_fortran_share_a_team_and_a_critical() {
    let c = "#include <sched.h>
void add(volatile int *total, int *iterations) {
#pragma omp for schedule(static, 1) nowait
  for (int i = 0; i < 8; i++) ++*iterations;
  for (int i = 0; i < 50; i++)
#pragma omp critical(sum)
  { int old = *total; sched_yield(); *total = old + 1; }
}
";
    let fortran = "interface
  subroutine add(total, iterations) bind(c)
    integer :: total, iterations
  end subroutine
  subroutine sched_yield() bind(c)
  end subroutine
end interface
integer :: total = 0
!$omp parallel num_threads(4) private(iterations, old)
iterations = 0
call add(total, iterations)
if (iterations /= 2) stop 1
do i = 1, 50
  !$omp critical (SUM)
  old = total; call sched_yield(); total = old + 1
  !$omp end critical (SUM)
end do
!$omp end parallel
print '(i0)', total
end
";
    let sandbox = Sandbox::new(&[("add.c", c), ("main.f90", fortran)]);
    assert_eq!(sandbox.run("ompkit cc -c add.c; ompkit fc main.f90 add.o; ./a.out"), "400\n");
}

fn threadprivate_crosses_files_and_libraries() {
    let state = "module state
  integer :: count = 5, shared(2)
  real, allocatable :: list(:)
  common /block/ shared
  !$omp threadprivate(count, list, /block/)
end module
subroutine advance(by)
  use state
  count = count + by; list = [real(count)]; shared(2) = 100 * by
end
";
    let main = "use omp_lib
use state, only: mine => count, list
common /block/ first, last
integer :: first, last
!$omp threadprivate(/block/)
n = 0
!$omp parallel num_threads(3) reduction(+:n)
call advance(real(omp_get_thread_num()))
!$omp barrier
n = mine + nint(list(1)) + last
!$omp end parallel
print '(i0)', n
end
";
    let sandbox = Sandbox::new(&[("state.f90", state), ("main.f90", main)]);
    sandbox.run("ompkit fc -O2 -fPIC -shared state.f90 -o libstate.so; rm state.f90");
    assert_eq!(sandbox.run("ompkit fc -O2 main.f90 ./libstate.so; ./a.out"), "336\n");
}

const SUM: &str = "program sum_up
  use omp_lib, only: omp_get_num_threads
  implicit none
  integer :: i, team, scratch
  real(8) :: total
  total = 0
  !$omp parallel do num_threads(3) private(scratch) reduction(+:total) lastprivate(team)
  do 10 i = 1, 6
    ! Kept as written.
    total  =  total + half(i)
    team = omp_get_num_threads()
    if (i == 7) print 20, i
10 continue
20 format (i0)
  print '(f4.1, i2)', total, team
contains
  real(8) function half(n)
    integer, intent(in) :: n
    half = n / 2d0
  end function
end program
";

fn lowered_text_builds_alone_without_warnings() {
    let sandbox = Sandbox::new(&[("sum.f90", SUM)]);
    let build = "ompkit lower sum.f90 -o plain.f90; gfortran -O2 -Wall -Werror plain.f90 -lgomp -latomic; ./a.out";
    assert_eq!(sandbox.run(build), "10.5 3\n");
    assert!(sandbox.read("plain.f90").contains("    ! Kept as written.\n    total  =  total + half(i)\n"));
    assert_eq!(sandbox.run("ompkit lower sum.f90"), sandbox.read("plain.f90"));
    let stack = sandbox.run("readelf -lW a.out | grep GNU_STACK");
    assert!(stack.contains(" RW "), "{stack}");
}

fn sources_without_directives_stay_as_written() {
    let small = "#define N 3\nsubroutine s\r\n  real a(N) ! note\n  a = 0\nend";
    let large = "#define N 30000\nsubroutine s\n  real a(N) ! note\n  a = 0\nend\n";
    let sandbox = Sandbox::new(&[("small.F90", small), ("large.F90", large)]);
    assert_eq!(sandbox.run("ompkit lower small.F90"), small);
    let expected = large.replace("subroutine", "recursive subroutine");
    assert_eq!(sandbox.run("ompkit lower large.F90"), expected);
}

fn files_as_people_save_them() {
    let sandbox = Sandbox::new(&[("count.inc", "!$omp atomic\nn = n + ichar(s(1:1))\n")]);
    let text = b"\xef\xbb\xbf! caf\xe9\r\n\tCHARACTER(2) :: S; N = 0; s = ''\r\n\
        !$OMP PARALLEL num_threads(2) firstprivate(s) ! \xe9\r\n\ts = '\xe9a'\r\ninclude 'count.inc'\r\n\
        !$omp end parallel\r\nprint '(i0)', n\r\nend";
    sandbox.write("a \"b.f90", text);
    assert_eq!(sandbox.run("ompkit fc a*.f90; ./a.out"), "466\n");
}

fn fixed_form_wraps_at_its_line_length() {
    let word = "x".repeat(50);
    let source = format!(
        "      CHARACTER*200 S\nC$OMP PARALLEL NUM_THREADS(2) FIRSTPRIVATE(S)\n      S = '{word}'//\n     &'{word}'//\n     \
         &'{word}'\n      IF (LEN_TRIM(S) .NE. 150 .OR. INDEX(S, ' ') .NE. 151) STOP 1\nC$OMP END PARALLEL\n      END\n"
    );
    let sandbox = Sandbox::new(&[("a.f", &source)]);
    sandbox.run("for n in 72 90 none; do ompkit fc -ffixed-line-length-$n a.f; ./a.out; done");
}

fn errors_and_lines_point_into_the_source() {
    let sandbox = Sandbox::new(&[("sum.f90", SUM), ("bad.f90", &SUM.replace("half(i)", "half(1.0)"))]);
    sandbox.refuse("ompkit fc bad.f90", 1, "bad.f90:10:");
    let assembly = sandbox.run("ompkit fc -g -S sum.f90 -o -");
    let body = assembly.split_once("_MOD_ompk_sum_up_1:").unwrap().1.split(".cfi_endproc").next().unwrap();
    let lines = body.lines().filter_map(|line| line.trim().strip_prefix(".loc ")?.split(' ').nth(1)?.parse().ok());
    let lines: std::collections::BTreeSet<u32> = lines.collect();
    assert!(lines.contains(&10) && lines.iter().all(|line| (7..=13).contains(line)), "{lines:?}");
}

fn what_cannot_be_written_is_refused() {
    let source =
        "namelist /g/ k\n!$omp parallel private(j)\ndo k = 1, 2\nend do\nwrite (*, nml=g)\n!$omp end parallel\nend\n";
    Sandbox::new(&[("a.f90", source)]).refuse("ompkit fc a.f90", 1, "a.f90:5:");
    let source = "save k\nnamelist /g/ k\n!$omp threadprivate(k)\nread (*, nml=g)\nend\n";
    Sandbox::new(&[("a.f90", source)]).refuse("ompkit fc a.f90", 1, "a.f90:4:");
}
