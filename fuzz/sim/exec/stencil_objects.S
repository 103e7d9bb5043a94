// wavefuzz_stencil_objects, which stencil.h describes.
  .section .note.GNU-stack, "", @progbits
  .section .rodata
  .globl wavefuzz_stencil_objects
  .balign 8
wavefuzz_stencil_objects:
  .irp name, NAMES
  .quad 1f - 0f
0:
  .incbin "\name\().cpp.o"
  .balign 8
1:
  .endr
  .quad 0
