C     A statement function reads the private copy of a loop's index.
      PROGRAM SFPRIV
      DIMENSION K(6)
      IAT(I) = I + 1.5 * (J - 1) * N
      IVAL(M, I) = 10 * IAT(I - 1) + M
      N = 2
      J = 100
C$OMP PARALLEL DO NUM_THREADS(2)
      DO 10 J = 1, 2
      DO 10 I = 1, 3
   10 K(IAT(I)) = IVAL(J, I + 1)
      IF (ANY(K .NE. (/ 11, 21, 31, 42, 52, 62 /))) STOP 1
      IF (IAT(0) .NE. 297) STOP 2
      END
