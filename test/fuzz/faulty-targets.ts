/** Targets with one defect each, to test that the fuzzer detects it. */
const createTarget = (read) => ({ createMutant: (mutator) => mutator.nextBytes(4), read })
const retained = []

export const throws = createTarget((bytes) => bytes.readUInt32LE(1))
export const reserves = createTarget(() => retained.push(new Uint8Array(2 ** 27)))
export const hangs = createTarget(() => {
  for (;;);
})
export const grows = createTarget(() => {
  for (;;) if (retained.length < 32) retained.push(Buffer.alloc(2 ** 23, 1))
})
