/* The shape that the macro SHAPE names, at the size N. Each has a function at `start`. */
#include "macros.h"

.macro open_unit name=main, size=4
	code start, \size
	unit \name
	entry compile_unit, 1; at_code start, start + \size
.endm

.macro open_function children=0
	open_unit; end_entry
	entry subprogram, \children; at_code start, start + 4
.endm

.macro close_unit
	end_entry
	end_unit main
.endm

/* A string of so many bytes. */
.macro letters size
	.fill \size, 1, 'x'
	.byte 0
.endm

/* Its last value is a block that fills a unit of N bytes. The test makes the section that long. */
.macro huge_unit
	code start
	debug info
	.4byte N; .2byte 5; .byte 1, 8; .4byte 0
	entry compile_unit, 1; end_entry
	entry subprogram; at_name found; at_code start, start + 4; end_entry
	entry base_type; at unknown, block4; .4byte N - 37; end_entry
.endm

/* Calls, one within the other, whose code one attribute gives. */
.macro chain_of_calls count, form, attribute, value:vararg
	entry inlined_subroutine, 1; at_name inner; at call_line, data1; .byte 7
	at \attribute, \form; \value
	.ifc \attribute, low_pc
	at_constant high_pc, 4
	.endif
	end_entry
	.rept \count - 1
	.byte .Lcode; .asciz "inner"; .byte 7; \value
	.endr
	.skip \count + 1
.endm

.macro nesting
	.type start, @function
	.size start, 4
	open_function 1; at_name found; end_entry
	chain_of_calls N, addr, low_pc, ADDRESS start
	end_unit main
.endm

/* DIEs of which each but the last, which has the name, refers to the next. */
.macro links count, form, base
	entry subprogram; at abstract_origin, \form; .4byte . + 4 - \base; end_entry
	.rept \count - 2
	.byte .Lcode; .4byte . + 4 - \base
	.endr
	entry subprogram; at_name found; end_entry
.endm

.macro origins
	open_function; at abstract_origin, ref4; .4byte . + 4 - .Lmain; end_entry
	links N, ref4, .Lmain
	end_unit main
.endm

.macro far_origins
	open_function; at abstract_origin, ref_addr; .4byte .Lfirst - .Lmain; close_unit
	unit other
	entry compile_unit, 1; end_entry
.Lfirst:
	links N, ref_addr, .Lmain
	end_unit other
.endm

.macro attributes
	open_function; at_name found
	.rept N - 3
	at unknown, flag_present
	.endr
	close_unit
.endm

.macro name_in_die
	open_function; at name, string; letters N; close_unit
.endm

.macro name_in_section
	open_function; at name, strp; OFFSET 0; close_unit
	debug str; letters N
.endm

/* Up to the directories. The program starts at the label 2. */
.macro line_header
	.2byte 4; OFFSET 2f - 1f
1:	.byte 1, 1, 1, -5, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1
.endm

/* Files 1 to `count`, each with a row, under a directory whose path has `size` bytes. */
.macro files count, size
	open_unit main, \count; at stmt_list, sec_offset; OFFSET 0; end_entry
	entry subprogram; at_name found; at_code start, start + \count; close_unit
	debug line
	length_to 3f
	line_header
	.byte '/'; letters (\size-1); .byte 0
	.set .Lfile, 0
	.rept \count
	.byte 'a' + (.Lfile >> 8), 'a' + (.Lfile >> 4 & 15), 'a' + (.Lfile & 15), 0, 1, 0, 0
	.set .Lfile, .Lfile + 1
	.endr
	.byte 0
2:	.byte 0, 9, 2; ADDRESS start
	.set .Lfile, 1
	.rept \count
	.byte 4; .uleb128 .Lfile; .byte 1, 2, 1
	.set .Lfile, .Lfile + 1
	.endr
	.byte 0, 1, 1
3:
.endm

.macro path
	files 1, (N-4)
.endm

.macro many_paths
	files N, 65000
.endm

/* A range list at offset 0 that gives the first byte of `start` so many times. */
.macro repeated_range count
	debug rnglists
	.fill \count, 3, 0x010004
	.byte 0
.endm

.macro ranges
	open_unit; end_entry
	entry subprogram; at_name found; at ranges, sec_offset; OFFSET 0; close_unit
	repeated_range N
.endm

/* N functions share a list of 30,000 bytes. */
.macro shared_ranges
	open_unit; end_entry
	entry subprogram; at_name found; at ranges, sec_offset; OFFSET 0; end_entry
	.rept N - 1
	.byte .Lcode; .asciz "found"; OFFSET 0
	.endr
	end_unit main
	repeated_range 10000
.endm

/* A chain of 1,000 calls in each of a function's N ranges. */
.macro chains
	open_unit main, (8*N); end_entry
	entry subprogram, 1; at_name found; at ranges, sec_offset; OFFSET 0; end_entry
	chain_of_calls 1000, sec_offset, ranges, OFFSET 11 * N + 1
	end_unit main
	debug rnglists
	.set .Lrange, 0
	.rept N
	.byte 7; ADDRESS start + 8 * .Lrange; .byte 0x84, 0
	.set .Lrange, .Lrange + 1
	.endr
	.byte 0
	.byte 6; ADDRESS start, start + 8 * N; .byte 0
.endm

/* N units take turns with two tables of 1 MB, which differ in where they start. */
.macro alternating_tables
	open_function; at_name found; close_unit
	debug abbrev
.Ltables:
	.byte 2, .LTAG_base_type, 0, 0, 0
	.byte 1, .LTAG_compile_unit, 0, 0, 0
	.rept 500
	.byte 3, .LTAG_base_type, 0; .fill 1000, 2, .LFORM_flag_present << 8 | 0x3c; .byte 0, 0
	.endr
	.byte 0
	debug info
	.rept N / 2
	.4byte 9; .2byte 5; .byte 1, 8; .4byte .Ltables; .byte 1
	.4byte 9; .2byte 5; .byte 1, 8; .4byte .Ltables + 5; .byte 1
	.endr
.endm

/* N more functions follow. `value` names each, and may use its number .Lnumber. */
.macro more_functions attribute, form, value:vararg
	code more, N
	entry subprogram; at decl_line, data1; .byte 1; at low_pc, addr; ADDRESS more
	at_constant high_pc, 1
	.set .Lnumber, 0
	at \attribute, \form; \value; end_entry
	.rept N - 1
	.set .Lnumber, .Lnumber + 1
	.byte .Lcode, 1; ADDRESS more + .Lnumber; \value
	.endr
	end_unit main
.endm

/* N names are suffixes of one string of 1 MB. */
.macro suffixes
	open_function; at_name found; end_entry
	more_functions name, strp, OFFSET .Lnumber
	debug str; letters 1000000
.endm

/* N functions have one origin, which holds a name of 1 MB. */
.macro shared_name
	open_function; at_name found; end_entry
.Lnamed:
	entry subprogram; at name, string; letters 1000000; end_entry
	more_functions abstract_origin, ref4, .4byte .Lnamed - .Lmain
.endm

.macro alias
	.type _Z1f\@, @function
	.set _Z1f\@, start
	.size _Z1f\@, 4
.endm

/* N symbols where two sequences start, as folding leaves them, and a name of 16 MB there. */
.macro folded
	open_unit; at stmt_list, sec_offset; OFFSET 0; end_entry
	entry subprogram; at name, string; letters 16000000; at_code start, start + 4; close_unit
	.rept N
	alias
	.endr
	debug line
	length_to 3f
	line_header
	.byte 0; .asciz "a.c"; .byte 0, 0, 0, 0
2:	.rept 2
	.byte 0, 9, 2; ADDRESS start; .byte 1, 2, 4, 0, 1, 1
	.endr
3:
.endm

/* N symbols and N functions at `start`, which the test puts at 0. No symbol names a function. */
.macro crowd_at_zero
	open_function; at_name gone; end_entry
	.rept N
	.byte .Lcode; ADDRESS start, start + 4; .asciz "gone"
	alias
	.endr
	end_unit main
.endm

/* A function whose `.debug_info` compresses well. */
.macro compressible
	open_function; at_name found; at unknown, string; letters N; close_unit
.endm

	SHAPE
