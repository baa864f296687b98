#ifndef SIZE_H
#define SIZE_H
#include <string.h>
#include "../state.h"
#define SIZE 3
#endif // no line end