/** Stores one build of the kernels as its differences from another, which halves what a page downloads. */

/** Each step copies `length` bytes of the base from `start`, and then appends its own bytes. */
export type BinaryPatch = readonly (readonly [start: number, length: number, ...bytes: number[]])[]

export const applyPatch = (base: Uint8Array, patch: BinaryPatch): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(
    patch.flatMap(([start, length, ...bytes]) => [...base.subarray(start, start + length), ...bytes]),
  )
