import { eigenfaces } from './eigenfaces.ts'
import { fisherfaces } from './fisherfaces.ts'
import { gradient } from './gradient.ts'
import type { Method } from './method.ts'
import { neural } from './neural.ts'

const REGISTRY = { eigenfaces, fisherfaces, gradient, neural }

export type MethodName = keyof typeof REGISTRY

/** Every method, by the name that options and model files use. */
export const METHODS: Readonly<Record<MethodName, Method>> = REGISTRY

export const isMethodName = (name: unknown): name is MethodName =>
  typeof name === 'string' && Object.hasOwn(METHODS, name)
