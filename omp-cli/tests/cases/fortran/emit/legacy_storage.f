C     EQUIVALENCE across types and into COMMON, NAMELIST, adjustable and
C     assumed-size arrays, an alternate return, an inner shared label.
      SUBROUTINE FILL(A, LD, N, B, F, TAG)
      DIMENSION A(0:LD, *), B(N)
      CHARACTER*(*) TAG
      INTEGER F
      M = N
      N = 0
      DO 20 K = 1, 2
C$OMP PARALLEL DO NUM_THREADS(2) REDUCTION(+:N)
      DO 20 J = 1, M
         CALL SKIP(J, *20)
         A(LD, J) = A(LD, J) + F(SIZE(B)) + LEN(TAG)
         N = N + 1
   20 CONTINUE
      END
      SUBROUTINE SKIP(J, *)
      IF (J .EQ. 2) RETURN 1
      END
      INTEGER FUNCTION NEG(I)
      NEG = -I
      END
      PROGRAM LEGACY
      INTEGER OMP_GET_NUM_THREADS
      EXTERNAL NEG
      CHARACTER*80 TEXT
      DIMENSION A(0:2, 3), B(3), IVIEW(2)
      COMMON /POOL/ IPOOL(4)
      EQUIVALENCE (X, IBITS), (IVIEW(1), IPOOL(3))
      NAMELIST /GROUP/ NTEAM, KEY
      DATA A /9*0.0/
      N = 3
      CALL FILL(A, 2, N, B, NEG, 'TEN LETTER')
      IF (N .NE. 4 .OR. NINT(A(2,3)) .NE. 14) STOP 1
      TEXT = '&GROUP KEY=7 /'
C$OMP PARALLEL NUM_THREADS(2)
C$OMP SINGLE
      READ (TEXT, NML=GROUP, ERR=30)
      NTEAM = OMP_GET_NUM_THREADS()
   30 IBITS = 0
      X = 1.0
      IVIEW(2) = IBITS
C$OMP END SINGLE
C$OMP END PARALLEL
      IF (KEY .NE. 7 .OR. NTEAM .NE. 2) STOP 2
      IF (IPOOL(4) .NE. 1065353216) STOP 3
      END
