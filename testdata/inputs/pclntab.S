/* The tables of a Go program with two functions, for any architecture, in the layout of -DVERSION=118,
 * 120 or 126. The second function is in a second text section. Other macros make the tables malformed.
 *
 *     start + 0x000  main.outer main.go:15       + 0x008  main.leaf leaf.go:6, inlined at main.go:10
 *           + 0x004  main.outer main.go:16       + 0x00c  main.outer main.go:17
 *           + 0x006  main.mid main.go:10         + 0x100  main.far main.go:20
 */
#ifndef PARENT_PC
#define PARENT_PC 6
#endif
#ifndef CU_OFFSET
#define CU_OFFSET 0
#endif
#ifndef LINE_TABLE
#define LINE_TABLE outer_lines - pctab
#endif
#ifndef FUNCTION_COUNT
#define FUNCTION_COUNT 2
#endif

#if __SIZEOF_POINTER__ == 8
#define WORD .quad
#else
#define WORD .long
#endif

.macro func entry, name, files, lines, inline_indexes, inline_tree, start_line
    .long \entry, \name - funcnametab, 0, 0, 0, \files - pctab, \lines, 3, CU_OFFSET
#if VERSION >= 120
    .long \start_line
#endif
    .byte 0, 0, 0, 4
    .long 0, 0, \inline_indexes, -1, -1, -1, \inline_tree
.endm

.macro inlined_call name, parent_pc, start_line
#if VERSION >= 120
    .long 0, \name - funcnametab, \parent_pc, \start_line
#else
    .long 0, 0, 0, \name - funcnametab, \parent_pc
#endif
.endm

    .text
    .globl start
start:
    .fill 0x100
second_text:
    .fill 0x20

#ifdef __APPLE__
    .section __TEXT, __gopclntab
#else
    .section .gopclntab, "a"
#endif
    .balign 8
header:
#if VERSION >= 120
    .long 0xfffffff1
#else
    .long 0xfffffff0
#endif
    .byte 0, 0, 1, __SIZEOF_POINTER__
    WORD FUNCTION_COUNT, 2, 0
    WORD funcnametab - header, cutab - header, filetab - header, pctab - header, functab - header
funcnametab:
outer_name: .asciz "main.outer"
mid_name:   .asciz "main.mid"
leaf_name:  .asciz "main.leaf"
far_name:   .asciz "main.far"
    .balign 4
cutab:
    .long 0, leaf_path - filetab
filetab:
    .asciz "/src/main.go"
leaf_path:
    .asciz "/src/leaf.go"
pctab:
    .byte 0
outer_lines:   .byte 32, 4, 2, 2, 11, 2, 7, 4, 22, 4, 0
outer_files:   .byte 2, 8, 2, 4, 1, 4, 0
outer_indexes: .byte 0, 6, 2, 2, 2, 4, 3, 4, 0
far_lines:     .byte 42, 8, 0
far_files:     .byte 2, 8, 0
    .balign 8
functab:
    .long 0, outer_func - functab, 0x20, far_func - functab, 0x40
outer_func:
    func 0, outer_name, outer_files, (LINE_TABLE), (outer_indexes - pctab), 0, 15
far_func:
    func 0x20, far_name, far_files, (far_lines - pctab), 0, -1, 19
gofunc:
    inlined_call mid_name, 4, 9
    inlined_call leaf_name, PARENT_PC, 5
epclntab:

    .data
    .balign 8
moduledata:
    WORD header, funcnametab
    .fill 14, __SIZEOF_POINTER__
    WORD functab, 3, 3, 0, 0, 0, start
    .fill 15, __SIZEOF_POINTER__
#if VERSION >= 120
    WORD 0, 0
#endif
    WORD gofunc
#if VERSION >= 126
    WORD epclntab
#endif
    WORD textsectmap, 2, 2
    .fill 12, __SIZEOF_POINTER__
textsectmap:
    WORD 0, 0x20, start
    WORD 0x20, 0x40, second_text
