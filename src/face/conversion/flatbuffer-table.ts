/* oxlint-disable no-underscore-dangle -- The flatbuffers library names its accessors so. */
import { ByteBuffer } from 'flatbuffers'

/** A flatbuffer table. An absent field reads as zero or empty, which is the default of every field used here. */
export class FlatBufferTable {
  private readonly buffer: ByteBuffer
  private readonly position: number

  private constructor(buffer: ByteBuffer, position: number) {
    this.buffer = buffer
    this.position = position
  }

  static readRoot(file: Uint8Array): FlatBufferTable {
    return new FlatBufferTable(new ByteBuffer(file), 0).dereference(0)
  }

  private readField<T>(slot: number, defaultValue: T, readAt: (position: number) => T): T {
    const offset = this.buffer.__offset(this.position, 4 + 2 * slot)
    return offset ? readAt(this.position + offset) : defaultValue
  }

  private readVectorLength(position: number, itemSize: number): number {
    const { buffer } = this
    const length = buffer.__vector_len(position)
    if (
      length >= 0 &&
      buffer.__vector(position) >= 0 &&
      buffer.__vector(position) + length * itemSize <= buffer.capacity()
    )
      return length
    throw new RangeError(`a vector of length ${length} is outside the file`)
  }

  private readVector<T>(slot: number, itemSize: number, readItem: (position: number) => T): T[] {
    const { buffer } = this
    return this.readField(slot, [], (position) =>
      Array.from({ length: this.readVectorLength(position, itemSize) }, (_, i) =>
        readItem(buffer.__vector(position) + itemSize * i),
      ),
    )
  }

  private dereference(position: number): FlatBufferTable {
    return new FlatBufferTable(this.buffer, this.buffer.__indirect(position))
  }

  readByte(slot: number): number {
    return this.readField(slot, 0, (position) => this.buffer.readUint8(position))
  }

  readInt(slot: number): number {
    return this.readField(slot, 0, (position) => this.buffer.readInt32(position))
  }

  readInts(slot: number): number[] {
    return this.readVector(slot, 4, (position) => this.buffer.readInt32(position))
  }

  /** A vector of 64-bit integers. */
  readLongs(slot: number): number[] {
    return this.readVector(slot, 8, (position) => Number(this.buffer.readInt64(position)))
  }

  readString(slot: number): string {
    return this.readField(slot, '', (position) => this.buffer.__string(position) as string)
  }

  readStrings(slot: number): string[] {
    return this.readVector(slot, 4, (position) => this.buffer.__string(position) as string)
  }

  readTable(slot: number): FlatBufferTable | undefined {
    return this.readField<FlatBufferTable | undefined>(slot, undefined, (position) =>
      this.dereference(position),
    )
  }

  readTables(slot: number): FlatBufferTable[] {
    return this.readVector(slot, 4, (position) => this.dereference(position))
  }

  /** A copy, so that it is aligned for any typed array. */
  readBytes(slot: number, itemSize: number = 1): ArrayBuffer {
    const { buffer } = this
    return this.readField(slot, new ArrayBuffer(0), (position) => {
      const start = buffer.__vector(position)
      return new Uint8Array(
        buffer.bytes().subarray(start, start + itemSize * this.readVectorLength(position, itemSize)),
      ).buffer
    })
  }
}
