total += STEP;
#undef STEP
#define STEP 10
