/* Assembler macros for DWARF that no compiler writes. Each entry gets an abbreviation of its own,
 * so that an attribute's name, form and value stand on one line. -DDWARF64 widens the offsets. */

#if __SIZEOF_POINTER__ == 8
#define ADDRESS .8byte
#else
#define ADDRESS .4byte
#endif

#ifdef DWARF64
#define OFFSET .8byte
#else
#define OFFSET .4byte
#endif

/* constants PREFIX, FIRST, NAME...: numbers the names from FIRST up. */
.macro constants prefix, first, names:vararg
	.set .Lconstant, \first
	.irp name, \names
	.set \prefix\name, .Lconstant
	.set .Lconstant, .Lconstant + 1
	.endr
.endm

	constants .LFORM_, 0x01, addr, reserved, block2, block4, data2, data4, data8, string, block
	constants .LFORM_, 0x0a, block1, data1, flag, sdata, strp, udata, ref_addr, ref1, ref2, ref4
	constants .LFORM_, 0x14, ref8, ref_udata, indirect, sec_offset, exprloc, flag_present, strx
	constants .LFORM_, 0x1b, addrx, ref_sup4, strp_sup, data16, line_strp, ref_sig8, implicit_const
	constants .LFORM_, 0x22, loclistx, rnglistx, ref_sup8, strx1, strx2, strx3, strx4, addrx1
	constants .LFORM_, 0x2a, addrx2, addrx3, addrx4
	constants .LFORM_, 0x1f01, GNU_addr_index, GNU_str_index
	constants .LFORM_, 0x1f20, GNU_ref_alt, GNU_strp_alt
	constants .LTAG_, 0x0b, lexical_block
	constants .LTAG_, 0x11, compile_unit
	constants .LTAG_, 0x1d, inlined_subroutine
	constants .LTAG_, 0x24, base_type
	constants .LTAG_, 0x2e, subprogram
	constants .LAT_, 0x03, name
	constants .LAT_, 0x10, stmt_list, low_pc, high_pc
	constants .LAT_, 0x31, abstract_origin
	constants .LAT_, 0x3a, decl_file, decl_line
	constants .LAT_, 0x47, specification
	constants .LAT_, 0x55, ranges, trampoline, call_column, call_file, call_line
	constants .LAT_, 0x72, str_offsets_base, addr_base, rnglists_base
	constants .LAT_, 0x3333, unknown
	.set .Lcode, 0

.macro debug name
	.section .debug_\name
.endm

/* The length that opens a unit or a table. */
.macro length_to end
#ifdef DWARF64
	.4byte 0xffffffff
#endif
	OFFSET \end - .Lcounted\@
.Lcounted\@:
.endm

/* Opens a unit at the label .L<name>; `end_unit` closes it. */
.macro unit name, version=5
	debug abbrev
.L\name\()_abbrev:
	debug info
.L\name:
	length_to .L\name\()_end
	.2byte \version
	.if \version >= 5
	.byte 1, __SIZEOF_POINTER__
	OFFSET .L\name\()_abbrev
	.else
	OFFSET .L\name\()_abbrev
	.byte __SIZEOF_POINTER__
	.endif
.endm

.macro end_unit name
	.byte 0
.L\name\()_end:
	debug abbrev
	.byte 0
.endm

.macro abbrev values:vararg
	debug abbrev
	.uleb128 \values
	debug info
.endm

.macro entry tag, children=0
	.set .Lcode, .Lcode + 1
	abbrev .Lcode, .LTAG_\tag, \children
	.uleb128 .Lcode
.endm

.macro end_entry
	abbrev 0, 0
.endm

/* Declares an attribute. Its value follows: `at name, string; .asciz "main"`. */
.macro at name, form
	abbrev .LAT_\name, .LFORM_\form
.endm

.macro at_constant name, value
	debug abbrev
	.uleb128 .LAT_\name, .LFORM_implicit_const
	.sleb128 \value
	debug info
.endm

.macro at_indirect name, form
	at \name, indirect
	.uleb128 .LFORM_\form
.endm

.macro at_name text
	at name, string
	.asciz "\text"
.endm

.macro at_code start, end
	at low_pc, addr
	ADDRESS \start
	at high_pc, addr
	ADDRESS \end
.endm

.macro three_bytes value
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	.byte 0, 0, \value
#else
	.byte \value, 0, 0
#endif
.endm

/* Code under a label that is no function symbol, so that only DWARF can name it. */
.macro code label, size=4
	.text
\label:	.skip \size
	debug info
.endm
