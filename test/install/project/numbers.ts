import { lda, type Matrix, pca } from 'facespace/subspace'

const points = [
  [0, 0],
  [1, 0.1],
  [0.1, 1],
  [9, 9],
  [10, 9.1],
  [9.1, 10],
]

export function numbers(): { columns: number; classes: readonly string[] } {
  const scores: Matrix = pca(points, { components: 1 }).project(points)
  const classes = lda(points, ['near', 'near', 'near', 'far', 'far', 'far']).predict([
    [1, 1],
    [8, 8],
  ])
  return { columns: scores.cols, classes }
}

// @ts-expect-error Proves that the declarations are not `any`.
export const misuse = (): unknown => pca('text')
