import { drawReport, planEvaluation } from '../../../src/evaluation/index.ts'
import type { Picture } from '../../../src/image/index.ts'
import { downloadFile, toFileName } from '../../shared/download.ts'
import { toImageData } from '../face-image.tsx'
import type { Comparison } from '../jobs/compare.ts'
import type { ExplorerDataset } from '../state.ts'

function toDataUrl(image: Picture): string {
  const { width, height } = image
  const canvas = Object.assign(document.createElement('canvas'), { width, height })
  canvas.getContext('2d', { willReadFrequently: true })!.putImageData(toImageData(image), 0, 0)
  return canvas.toDataURL()
}

/** Downloads the same HTML report as `facespace evaluate --report`. */
export async function downloadReport(
  { name, faces }: ExplorerDataset,
  { protocol, results }: Comparison,
): Promise<void> {
  const html = await drawReport({ title: name, plan: planEvaluation(faces, protocol), results }, toDataUrl)
  downloadFile(`${toFileName(name)}-report.html`, html, 'text/html')
}
