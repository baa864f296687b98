! Workshare divides array assignments, WHERE, FORALL and reductions among the team, and keeps array semantics.
module probes
  implicit none
  type :: cell
    integer :: n, pair(2)
  end type
contains
  impure elemental integer function who(x)
    use omp_lib
    integer, intent(in) :: x
    who = omp_get_thread_num() + 0 * x
  end function
  elemental integer function pure_who(x)
    integer, intent(in) :: x
    interface
      pure integer function omp_get_thread_num()
      end function
    end interface
    pure_who = omp_get_thread_num() + 0 * x
  end function
end module

program workshare_slices
  use probes
  implicit none
  integer, parameter :: n = 12
  integer :: i, j, a(n), b(0:n - 1), m(3, n), owners, total, at(1)
  integer, allocatable :: grown(:), kept(:)
  integer, target :: t(n)
  integer, pointer :: reversed(:)
  real(8) :: x(n), dot
  logical :: found
  type(cell) :: cells(n)

  a = [(i, i = 1, n)]
  t = a
  x = a
  reversed => t(n:1:-1)
  allocate (kept(-1:n - 2))
  !$omp parallel num_threads(3)
  !$omp workshare
  b = who(a)
  kept = b + 1
  grown = a(2:n:2)
  m(2, :) = who(a(n:1:-1))
  where (a > 0) m(1, :) = pure_who(a)
  forall (i = n:1:-1) m(3, i) = pure_who(i)
  owners = sum(who(a))
  a(2:) = a(:n - 1) + a(2:)
  t = reversed
  cells%n = a
  cells(:)%pair(2) = -cells%n
  dot = dot_product(x, x) + maxval(x, mask=x < 5)
  found = any(t == 1) .and. .not. all(t > 1)
  x = x / sum(x)
  at = maxloc(a)
  !$omp atomic
  at(1) = at(1) + 100
  total = count(a > 10)
  !$omp end workshare
  !$omp end parallel

  if (any(b /= [((j, i = 1, 4), j = 0, 2)]) .or. owners /= 12) error stop 1
  if (any(m(1, :) /= b) .or. any(m(2, :) /= b) .or. any(m(3, :) /= 2 - b)) error stop 2
  if (lbound(kept, 1) /= -1 .or. any(kept /= b + 1) .or. any(grown /= [2, 4, 6, 8, 10, 12])) error stop 3
  if (any(a /= [(2 * i - 1, i = 1, n)]) .or. any(t /= [(i, i = n, 1, -1)])) error stop 4
  if (any(cells%n /= a) .or. any(cells%pair(2) /= -a)) error stop 5
  if (abs(dot - 654) > 1d-9 .or. .not. found .or. abs(sum(x) - 1) > 1d-9) error stop 6
  if (at(1) /= 112 .or. total /= 7) error stop 7
end program
