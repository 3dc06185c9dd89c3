import { drawReport, type Report } from '../evaluation/index.ts'
import type { Picture } from '../image/index.ts'
import { encodePng, writeOutput } from '../platform/node/index.ts'

const encodeDataUrl = async (image: Picture): Promise<string> =>
  `data:image/png;base64,${Buffer.from(await encodePng(image)).toString('base64')}`

/** Writes an evaluation as one HTML page with embedded images. */
export async function writeReport(path: string, report: Report): Promise<void> {
  await writeOutput(path, 'report', await drawReport(report, encodeDataUrl))
}
