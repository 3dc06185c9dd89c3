// The table of kernels that can run on any thread.
import { bidiagonalTask } from './bidiagonal'
import { byteNormalTask } from './byte-rows'
import { packTask } from './pack'
import { productTask } from './product'
import { reflectTask } from './reflectors'
import { centerTask, normalTask } from './rows'
import { combineWeightsTask, distancesTask, projectBytesTask } from './search'
import { secularRootTask, secularVectorTask, secularWeightTask } from './secular'
import { sparseNormalTask } from './sparse'
import { rotateTask } from './strips'
import { symmetricTask } from './symmetric'
import { getArgument as a } from './threads'

export const enum Kernel {
  Pack,
  Product,
  Symmetric,
  Normal,
  Center,
  ByteNormal,
  SparseNormal,
  SecularRoot,
  SecularWeight,
  SecularVector,
  Bidiagonal,
  Rotate,
  Reflect,
  ProjectBytes,
  CombineWeights,
  Distances,
}

export function runTask(kernel: Kernel, task: i32): void {
  switch (kernel) {
    case Kernel.Pack:
      return packTask(task, a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7), a(8))
    case Kernel.Product:
      return productTask(task, a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7))
    case Kernel.Symmetric:
      return symmetricTask(task, a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7), a(8))
    case Kernel.Normal:
      return normalTask(task, a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7), a(8))
    case Kernel.ByteNormal:
      return byteNormalTask(task, a(0), a(1), a(2), a(3), a(4), a(5), a(6))
    case Kernel.Center:
      return centerTask(task, a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7))
    case Kernel.SparseNormal:
      return sparseNormalTask(task, a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7), a(8))
    case Kernel.SecularRoot:
      return secularRootTask(task, a(0), a(1), a(2))
    case Kernel.SecularWeight:
      return secularWeightTask(task, a(0), a(1), a(2))
    case Kernel.SecularVector:
      return secularVectorTask(task, a(0), a(1), a(2), a(3))
    case Kernel.Bidiagonal:
      return bidiagonalTask(task, a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7), a(8))
    case Kernel.Rotate:
      return rotateTask(task, a(0), a(1), a(2))
    case Kernel.Reflect:
      return reflectTask(task, a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7), a(8), a(9))
    case Kernel.ProjectBytes:
      return projectBytesTask(task, a(0), a(1), a(2), a(3), a(4), a(5))
    case Kernel.CombineWeights:
      return combineWeightsTask(task, a(0), a(1), a(2), a(3), a(4))
    case Kernel.Distances:
      return distancesTask(task, a(0), a(1), a(2), a(3), a(4))
  }
}
