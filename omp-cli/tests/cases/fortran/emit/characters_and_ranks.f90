! Strings, array results, assumed rank, SELECT RANK and volatile variables are shared and made private.
module things
  use omp_lib
  implicit none
contains
  function banner(n, words) result(text)
    integer, intent(in) :: n
    character(len=*), intent(in) :: words(n)
    character(len=n * len(words)) :: text
    character(len=len(words)) :: piece, last
    character(len=:), allocatable :: grown
    integer :: i
    grown = ''
    !$omp parallel do private(piece) lastprivate(last) ordered num_threads(2)
    do i = 1, n
      piece = words(i)
      text((i - 1) * len(piece) + 1:i * len(piece)) = piece
      last = piece
      !$omp ordered
      grown = grown // piece
      !$omp end ordered
    end do
    if (grown /= text .or. last /= words(n)) error stop 1
  end function

  function ids(n)
    integer, intent(in) :: n
    integer, allocatable :: ids(:)
    allocate (ids(n))
    !$omp parallel num_threads(n)
    ids(omp_get_thread_num() + 1) = omp_get_thread_num()
    !$omp end parallel
  end function

  subroutine sections_of(a, n, p)
    integer :: n, a(*), i
    integer, pointer :: p(:)
    !$omp parallel do reduction(+:a(2:n), p) num_threads(3)
    do i = 1, 9
      a(2:n) = a(2:n) + i
      p(lbound(p, 1)) = p(lbound(p, 1)) + 1
    end do
  end subroutine
end module

program characters_and_ranks
  use things
  implicit none
  integer, volatile :: flag
  integer :: a(4), m(2, 3), i
  integer, target :: t(4)
  integer, pointer :: p(:)
  complex(8) :: z
  logical(1) :: l
  integer(8) :: big, k
  real(16) :: q

  if (banner(3, ['ab', 'cd', 'ef']) /= 'abcdef' .or. any(ids(3) /= [0, 1, 2])) error stop 2
  a = 1; t = 0; m = 0
  p(5:) => t(::2)
  call sections_of(a, 3, p)
  if (any(a /= [1, 46, 46, 1]) .or. any(t /= [9, 0, 0, 0])) error stop 3
  flag = 0; z = 0; l = .false.; big = 0; q = 0
  !$omp parallel num_threads(2) reduction(+:m(:, 2), q) reduction(.neqv.:l)
  if (omp_get_thread_num() == 1) flag = 1
  do while (flag == 0)
  end do
  m(:, 2) = m(:, 2) + 1
  q = 1
  l = omp_get_thread_num() == 0
  !$omp atomic
  z = z + (1, 2)
  !$omp do reduction(+:big) schedule(dynamic)
  do k = 5000000000_8, 5000000003_8
    big = big + k
  end do
  do concurrent (i = 1:2)
    if (t(i + 1) /= 0) error stop 'a long message, with ''quotes'' & ampersands ! and more &
      &and more'
  end do
  !$omp end parallel
  if (sum(m) /= 4 .or. abs(z - (2, 4)) > 0 .or. .not. l .or. big /= 20000000006_8 .or. abs(q - 2) > 0) error stop 4
end program
