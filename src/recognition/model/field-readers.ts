/**
 * Validating readers for model file fields. The checksum proves that the fields are as written, not that they
 * are consistent.
 */
import type { ByteProjection, NumericArray } from '../../linalg/index.ts'
import { createCorruptModelError, type Fields } from '../../subspace/index.ts'

export function assertField(isValid: boolean, name: string): asserts isValid {
  if (!isValid) throw createCorruptModelError(`its field ${name} is missing or does not fit the others`)
}

export function readGroup(fields: Fields, name: string): Fields {
  const group = fields[name]
  assertField(typeof group === 'object' && group !== null, name)
  return group as Fields
}

/** Reads a number from 0 to `max`. */
export function readNumber(fields: Fields, name: string, max: number = Number.MAX_VALUE): number {
  const value = fields[name]
  assertField(typeof value === 'number' && value >= 0 && value <= max, name)
  return value
}

/** Reads a number above 0, for use as a divisor or in a logarithm. */
export function readPositive(fields: Fields, name: string, max?: number): number {
  const value = readNumber(fields, name, max)
  assertField(value > 0, name)
  return value
}

export function readChoice<T>(fields: Fields, name: string, choices: readonly T[]): T {
  assertField(choices.includes(fields[name] as T), name)
  return fields[name] as T
}

export function readLabels(fields: Fields, name: string): string[] {
  const labels = fields[name]
  assertField(Array.isArray(labels) && labels.every((label) => typeof label === 'string'), name)
  return labels
}

export function readArray<T extends NumericArray>(
  fields: Fields,
  name: string,
  type: new (length: number) => T,
  length?: number,
): T {
  const array = fields[name]
  assertField(array instanceof type && array.length === (length ?? array.length), name)
  const values: NumericArray = array
  if (values instanceof Float32Array || values instanceof Float64Array) {
    let nanAccumulator = 0
    for (let i = 0; i < values.length; i++) nanAccumulator += values[i] - values[i]
    assertField(nanAccumulator === 0, name)
  }
  return array
}

export function readProjection(fields: Fields, name: string, dimensions: number): ByteProjection {
  const group = readGroup(fields, name)
  const scales = readArray(group, 'scales', Float64Array)
  return {
    origin: readArray(group, 'origin', Uint8Array, dimensions),
    weights: readArray(group, 'weights', Int16Array, scales.length * dimensions),
    scales,
    offsets: readArray(group, 'offsets', Float64Array, scales.length),
  }
}
