#include "where.c"
