/* For functions that the linker's --wrap puts in place of others. */
#ifndef SYMDEX_TESTS_FAULTS_WRAP_H
#define SYMDEX_TESTS_FAULTS_WRAP_H

/* Starts the definition of the wrapper of `name`, whose body may call __real_name. */
// NOLINTBEGIN(bugprone-*): the linker picks the names, and a type cannot have parentheses
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters
// NOLINTEND(bugprone-*)

#endif
