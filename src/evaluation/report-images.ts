/** The sections of the report that contain images. */
import { escapeXml, limitPixelCount, type Picture, resize, truncateMiddle } from '../image/index.ts'
import type { Evaluation } from './evaluate.ts'
import { brightenIfDark, formatCaption, sampleMistakes } from './mistakes.ts'
import type { EvaluatedFace } from './plan.ts'
import type { Mistake } from './trials.ts'

/** Encodes an image as a data URL, which Node and browsers do differently. */
export type ImageEncoder = (picture: Picture) => string | Promise<string>

const MAX_DISPLAYED_MISTAKES = 24
const THUMBNAIL_PIXELS = 112 * 112

export const renderCard = (title: string, text: string, content: string): string =>
  `<section class="card"><h3>${escapeXml(title)}</h3><p>${escapeXml(text)}</p>${content}</section>`

const createThumbnail = (picture: Picture): Picture =>
  resize(picture, limitPixelCount(picture, THUMBNAIL_PIXELS))
const joinAsync = async (parts: readonly (Promise<string> | string)[]): Promise<string> =>
  (await Promise.all(parts)).join('')

function renderFigure(url: string, title: string, notes: readonly string[]): string {
  // Lets a long file name wrap between its words.
  const small = notes.map((note) => `<small>${escapeXml(note).replace(/(?=[_.+])/g, '<wbr>')}</small>`)
  return `<figure><img src="${escapeXml(url)}" alt="${escapeXml(title)}"><figcaption><b>${escapeXml(truncateMiddle(title, 40))}</b>${small.join('')}</figcaption></figure>`
}

export async function renderMistakes(
  title: string,
  mistakes: readonly Mistake[],
  faces: readonly EvaluatedFace[],
  encode: ImageEncoder,
): Promise<string> {
  if (mistakes.length === 0) return ''
  const renderFace = async (faceIndex: number): Promise<string> => {
    const { label, name, picture } = faces[faceIndex]
    const small = createThumbnail(picture)
    const displayed = brightenIfDark(small)
    return renderFigure(await encode(displayed), label, [
      formatCaption(name),
      displayed === small ? '' : 'brightened',
    ])
  }
  const pairs = sampleMistakes(mistakes, MAX_DISPLAYED_MISTAKES).map(
    async ({ index, match, distance, verdict }) => {
      const caption = `Distance ${Number(distance.toPrecision(3))} · ${verdict}`
      return `<div class="pair">${await renderFace(index)}${match ? await renderFace(match.index) : ''}<small>${caption}</small></div>`
    },
  )
  const text = `${pairs.length} of ${mistakes.length}, evenly spread from the nearest to the farthest. Left: the test picture. Right: the nearest picture of the label it was taken for.`
  return renderCard(title, text, `<div class="mistakes">${await joinAsync(pairs)}</div>`)
}

export async function renderBasis(
  { method, basis, settings }: Evaluation,
  encode: ImageEncoder,
): Promise<string> {
  if (!basis) return ''
  const [kind, dropped] = method === 'fisherfaces' ? ['Fisherfaces', 0] : ['eigenfaces', settings.drop ?? 0]
  const figures = [basis.mean, ...basis.directions].map(async (picture, k) =>
    renderFigure(
      await encode(createThumbnail(picture)),
      k === 0 ? 'Mean' : `${k}`,
      k > 0 && k <= dropped ? ['dropped'] : [],
    ),
  )
  return renderCard(
    `The mean face and the first ${kind}`,
    `Learned from the first split's training pictures. In the ${kind}, mid-grey is zero.`,
    `<div class="basis">${await joinAsync(figures)}</div>`,
  )
}
