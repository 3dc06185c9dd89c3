/**
 * `npm run draw-docs`: renders the documentation's figures with the library, from seeded points and synthetic
 * faces.
 */
import { createSeededRandom, sampleGaussian } from '../src/core/random.ts'
import { drawSigned } from '../src/image/draw.ts'
import { applyGamma, applyTanTriggs, LIGHTING_NORMALIZERS } from '../src/image/lighting.ts'
import { computeGradients } from '../src/image/orientations.ts'
import * as facespace from '../src/index.ts'
import type { Picture, Series } from '../src/index.ts'
import { writeAtomic } from '../src/platform/node/atomic-write.ts'

type Point = [number, number]

const OUTPUT_DIRECTORY = 'docs/pictures'
const writeContactSheet = (name: string, images: Picture[], columns: number = images.length): Promise<void> =>
  facespace.writePng(`${OUTPUT_DIRECTORY}/${name}.png`, facespace.drawContactSheet(images, columns))

const random = createSeededRandom(1)

/** `length` Gaussian points centered on (`x`, `y`), elongated along a fixed oblique direction. */
const generateCluster = (length: number, x: number, y: number, thickness: number): Point[] =>
  Array.from({ length }, () => {
    const [major, minor] = [1.5 * sampleGaussian(random), thickness * sampleGaussian(random)]
    return [x + 0.94 * major - 0.34 * minor, y + 0.34 * major + 0.94 * minor]
  })

function createAxisSeries(name: string, [x, y]: Float64Array, halfLength: number): Series {
  const scale = halfLength / Math.hypot(x, y)
  return {
    name,
    points: [
      [-scale * x, -scale * y],
      [scale * x, scale * y],
    ],
  }
}

/** The axis ranges have the plot's aspect ratio, so that orthogonal directions appear orthogonal. */
const writePlaneChart = (name: string, title: string, series: Series[]): Promise<void> =>
  writeAtomic(
    `${OUTPUT_DIRECTORY}/${name}.svg`,
    facespace.drawChart({
      title,
      x: { label: 'First value', range: [-5.5, 5.5] },
      y: { label: 'Second value', range: [-3, 3] },
      series,
    }),
  )

const points = generateCluster(80, 0, 0, 0.5)
const { components, variances } = facespace.pca(points)
await writePlaneChart('pca', 'Principal components, drawn to two standard deviations', [
  { name: 'Samples', mark: 'dots', points },
  ...['First', 'Second'].map((name, k) =>
    createAxisSeries(`${name} component`, components.row(k), 2 * Math.sqrt(variances[k])),
  ),
])

const classes = [generateCluster(50, -0.2, 0.55, 0.18), generateCluster(50, 0.2, -0.55, 0.18)]
const labels = classes.flatMap((samples, label) => samples.map(() => label))
await writePlaneChart('lda', 'PCA follows the spread; LDA separates the classes', [
  ...classes.map((samples, i): Series => ({ name: `Person ${'AB'[i]}`, mark: 'dots', points: samples })),
  createAxisSeries('PCA', facespace.pca(classes.flat()).components.row(0), 4),
  createAxisSeries('LDA', facespace.lda(classes.flat(), labels).directions.row(0), 2.5),
])

const [personCount, imagesPerPerson, impostorCount] = [40, 6, 20]
const faces = facespace.syntheticFaces({
  people: personCount + impostorCount,
  pictures: imagesPerPerson,
  seed: 1,
})
const { training, test } = facespace.splitFirst(
  faces.slice(0, personCount * imagesPerPerson),
  imagesPerPerson - 1,
)

const eigenfacesModel = facespace.train(training, { method: 'eigenfaces', falseAccept: 1 })
await writeContactSheet('eigenfaces', [
  facespace.drawMeanFace(eigenfacesModel),
  ...facespace.drawEigenfaces(eigenfacesModel, 6),
])
await writeAtomic(`${OUTPUT_DIRECTORY}/variance.svg`, facespace.drawVarianceCurve(eigenfacesModel))
const { original, steps } = facespace.reconstruct(eigenfacesModel, test[0].picture, [1, 5, 20, 50, 150])
await writeContactSheet('reconstruction', [original, ...steps.map((step) => step.picture)])

const fisherfacesModel = facespace.train(training, { method: 'fisherfaces', falseAccept: 1 })
await writeContactSheet('fisherfaces', facespace.drawFisherfaces(fisherfacesModel, 6))

const drawLightingStages = ({ picture }: { picture: Picture }): Picture[] => {
  const corrected = { ...picture, data: LIGHTING_NORMALIZERS['tan-triggs'](picture) }
  const { dx, dy } = computeGradients(applyTanTriggs(applyGamma(picture), 1, 2))
  return [picture, corrected, ...[dx, dy].map((gradient) => drawSigned(Float64Array.from(gradient), picture))]
}
await writeContactSheet('lighting', training.slice(1, 3).flatMap(drawLightingStages), 4)

const model = facespace.train(training)
const createDistanceSeries = (name: string, probes: Picture[]): Series => ({
  name,
  mark: 'dots',
  points: facespace.identify(model, probes).map(({ distance, residual }) => [distance, residual]),
})
const noise = Array.from({ length: 20 }, (): Picture => ({
  ...original,
  data: original.data.map(() => 256 * random()),
}))
const { threshold, residualThreshold: limit } = facespace.identify(model, original)
await writeAtomic(
  `${OUTPUT_DIRECTORY}/distances.svg`,
  facespace.drawChart({
    title: 'The two distances',
    x: { label: 'Distance within face space, to the nearest person', range: [0, 1.2] },
    y: { label: 'Distance from face space', range: [0, 1.2] },
    series: [
      createDistanceSeries(
        'Enrolled people',
        test.map((face) => face.picture),
      ),
      createDistanceSeries(
        'Strangers',
        faces
          .slice(personCount * imagesPerPerson)
          .filter((_, i) => i % 3 === 0)
          .map((face) => face.picture),
      ),
      createDistanceSeries('Noise', noise),
      {
        name: 'Threshold',
        points: [
          [threshold, 0],
          [threshold, limit],
        ],
      },
      {
        name: 'Limit for a face',
        points: [
          [0, limit],
          [1.2, limit],
        ],
      },
    ],
  }),
)
