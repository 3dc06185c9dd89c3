/** The explorer's views, in navigation order. */
import type { FunctionComponent } from 'preact'
import { CompareView } from './compare/view.tsx'
import { DataView } from './data/view.tsx'
import { FaceSpaceView } from './face-space/view.tsx'
import { ProjectionsView } from './projections/view.tsx'
import { RecognizeView } from './recognize/view.tsx'
import { ReconstructView } from './reconstruct/view.tsx'
import { TwoDimensionsView } from './two-dimensions/view.tsx'

export const VIEWS: readonly { path: string; text: string; View: FunctionComponent }[] = [
  { path: 'data', text: 'Data', View: DataView },
  { path: 'face-space', text: 'Face space', View: FaceSpaceView },
  { path: 'reconstruct', text: 'Reconstruct', View: ReconstructView },
  { path: 'pca-lda', text: 'PCA against LDA', View: ProjectionsView },
  { path: 'recognise', text: 'Recognise', View: RecognizeView },
  { path: 'compare', text: 'Compare', View: CompareView },
  { path: 'two-dimensions', text: 'Two dimensions', View: TwoDimensionsView },
]
