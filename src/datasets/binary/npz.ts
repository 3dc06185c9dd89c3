/** Reads the members of a NumPy .npz archive: named arrays, or one matrix from scipy.sparse.save_npz. */
import { InputError, UnreadableError } from '../../core/index.ts'
import { type NumericArray, type Sparse, toSparse, transposeSparse } from '../../linalg/index.ts'
import { checkTableSize } from '../tables/columns.ts'
import type { MatFile } from './mat.ts'
import { parseNpy } from './npy.ts'

type Members = Readonly<Record<string, Uint8Array>>

function readSciPyMatrix(members: Members, path: string): Sparse {
  const readArray = (name: string): NumericArray =>
    parseNpy(members[`${name}.npy`] ?? new Uint8Array(), path).data
  const format = new TextDecoder().decode(members['format.npy'].subarray(-12)).replaceAll('\0', '').slice(-3)
  if (format !== 'csr' && format !== 'csc')
    throw new UnreadableError(path, 'its sparse format is not CSR or CSC: save x.tocsr()')
  const [rows, cols] = readArray('shape')
  checkTableSize(path, rows, cols)
  const arrays = {
    format: 'csr',
    data: readArray('data'),
    indices: readArray('indices'),
    indptr: readArray('indptr'),
  } as const
  try {
    return format === 'csr'
      ? toSparse({ ...arrays, rows, cols })
      : transposeSparse(toSparse({ ...arrays, rows: cols, cols: rows }))
  } catch (error) {
    throw error instanceof InputError ? new UnreadableError(path, error.message) : error
  }
}

export function parseNpz(members: Members, path: string): MatFile {
  const file: MatFile = { matrices: new Map(), skipped: new Map() }
  if (members['format.npy'] && members['shape.npy']) {
    const matrix = readSciPyMatrix(members, path)
    return {
      ...file,
      sparse: new Map([['matrix', { rows: matrix.rows, cols: matrix.cols, read: () => matrix }]]),
    }
  }
  for (const [member, bytes] of Object.entries(members)) {
    const name = member.replace(/\.npy$/, '')
    try {
      file.matrices.set(name, parseNpy(bytes, path))
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error
      file.skipped.set(name, `unreadable (${error.reason})`)
    }
  }
  return file
}
