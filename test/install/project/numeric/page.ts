import { pca } from 'facespace'

console.log(
  pca([
    [1, 2],
    [3, 5],
  ]).variances,
)
