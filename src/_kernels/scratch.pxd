"""Per-thread scratch memory, kept between calls so that small calls touch no fresh pages."""

from libc.stdlib cimport calloc, free

ctypedef struct Block:
    Block* next
    const void* owner  # the function whose scratch this is
    size_t size
    void* memory


cdef inline Block* borrow(
    Block** pool, Block** borrowed, const void* owner, size_t size
) except NULL:
    """Moves a block from `pool` to `borrowed`, or makes a zeroed one. Call it with the GIL."""
    cdef Block* block
    while pool[0] and pool[0].owner != owner:
        pool = &pool[0].next
    block = pool[0]
    if block:
        pool[0] = block.next
        if block.size < size:
            free(block)
            block = NULL
    if not block:
        block = <Block*>calloc(sizeof(Block) + 64 + size, 1)
        if not block:
            raise MemoryError()
        block.owner, block.size = owner, size
        block.memory = <void*>((<size_t>(block + 1) + 63) & ~<size_t>63)
    block.next = borrowed[0]
    borrowed[0] = block
    return block


cdef inline void give_back(Block** pool, Block** borrowed) noexcept:
    cdef Block* block
    while borrowed[0]:
        block = borrowed[0]
        borrowed[0] = block.next
        block.next = pool[0]
        pool[0] = block
