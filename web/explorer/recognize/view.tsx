import type { VNode } from 'preact'
import { useEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { MethodName } from '../../../src/recognition/index.ts'
import { getErrorMessage } from '../../shared/api.ts'
import { Button } from '../../shared/button.tsx'
import { CameraView } from '../../shared/camera-view.tsx'
import { type CaptureFrame, sleep } from '../../shared/camera.ts'
import { Checkbox, FileField, Select } from '../../shared/field.tsx'
import { EmptyState, ErrorNotice } from '../../shared/status.tsx'
import { callWorker } from '../client.ts'
import { JobStatus, useJob } from '../job.tsx'
import type { RecognitionResult } from '../jobs/recognize.ts'
import { findFaces } from '../photos/find-faces.ts'
import { isCroppedProbe } from '../photos/image-kind.ts'
import { useDataset } from '../state.ts'
import { View } from '../view.tsx'
import { AnnotatedPhoto } from './annotated-photo.tsx'
import { ExampleNotice } from './example-outcome.tsx'
import { type HeldOutKind, listHeldOutKinds } from './hold-out.ts'
import { identifyProbe, type Probe } from './probe.ts'
import { VerdictCard } from './verdict.tsx'
import './recognize.css'

const METHOD_OPTIONS: readonly (readonly [MethodName, string])[] = [
  ['eigenfaces', 'Eigenfaces'],
  ['fisherfaces', 'Fisherfaces'],
  ['gradient', 'Gradient orientations'],
  ['neural', 'Neural descriptor'],
]
const SAMPLE_LABELS = { enrolled: 'Enrolled', stranger: 'Stranger' } as const
const FRAME_INTERVAL_MS = 150

/** In this view a single dropped image is a probe. Any other drop propagates, and is loaded as a data set. */
function useDroppedImage(onFile: (file: File) => void): void {
  useEffect(() => {
    function handleDrop(event: DragEvent): void {
      const { files, items } = event.dataTransfer!
      const isImage = files[0]?.type.startsWith('image/') || /\.(p[bgpn]m|hei[cf])$/i.test(files[0]?.name)
      if (files.length !== 1 || !isImage || items[0].webkitGetAsEntry()?.isDirectory) return
      event.preventDefault()
      onFile(files[0])
    }
    addEventListener('drop', handleDrop, true)
    return () => removeEventListener('drop', handleDrop, true)
  }, [onFile])
}

function Verdicts({
  verdicts,
  caption,
}: {
  verdicts: readonly RecognitionResult[]
  caption?: string
}): VNode {
  if (verdicts.length === 0)
    return <EmptyState title="No face was found">A face must be clear, and seen from the front.</EmptyState>
  const getNumberedCaption = (index: number): string => `Face ${index + 1}. ${caption}`
  return (
    <>
      {verdicts.map((found, index) => (
        <VerdictCard
          key={index}
          found={found}
          caption={verdicts.length > 1 ? getNumberedCaption(index) : caption}
        />
      ))}
    </>
  )
}

export function RecognizeView(): VNode {
  const data = useDataset()
  const samples = useMemo(() => listHeldOutKinds(data.faces), [data])
  const hasEmbeddings = data.faces.length > 0 && data.faces.every(({ embedding }) => embedding)
  const [method, setMethod] = useState<MethodName>(hasEmbeddings ? 'neural' : 'gradient')
  const [probe, setProbe] = useState<Probe | undefined>(samples[0] && { kind: samples[0], turn: 0 })
  const [live, setLive] = useState<{ verdicts?: RecognitionResult[]; error?: string }>({})
  const job = useJob(
    async (jobs) => probe && identifyProbe(jobs, method, probe),
    [method, probe],
    'Recognising',
  )
  const result = job.result
  const outcome = result?.outcome
  const recording = probe?.kind === 'camera'
  // The camera loop keeps running when the method changes, so it reads the current values from a ref.
  const latest = useRef({ method, needs: result?.requirements })
  latest.current = { method, needs: job.progress ? undefined : result?.requirements }

  function selectProbe(next?: Probe, error?: string): void {
    setLive({ error })
    setProbe(next)
  }
  const selectNextExample = (kind: HeldOutKind): void =>
    selectProbe({ kind, turn: probe?.kind === kind ? probe.turn + 1 : 0 })
  async function selectPhoto(file?: File): Promise<void> {
    if (file) selectProbe({ kind: 'photo', file, cropped: await isCroppedProbe(file, data) })
  }
  useDroppedImage(selectPhoto)

  async function recognizeFrames(captureFrame: CaptureFrame, signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(FRAME_INTERVAL_MS)) {
      const current = latest.current
      if (!current.needs) continue
      const { faces } = await findFaces(captureFrame(), { ...current.needs, near: true }, signal)
      const largest = faces.slice(0, 1)
      if (current.method !== latest.current.method) continue
      const verdicts = await callWorker((jobs) => jobs.recognizeFaces(current.method, largest))
      if (!signal.aborted) setLive({ verdicts })
    }
  }

  const verdicts = recording ? result && live.verdicts : result?.requirements ? undefined : result?.verdicts
  return (
    <View
      title="Recognise"
      description="A picture is placed in face space, and two distances decide. The distance from face space says whether it is a face at all, and the distance within it says whose."
    >
      <div class="recognise">
        <section class="card stack">
          {data.model ? (
            <p class="muted">The method and thresholds are those of the loaded model.</p>
          ) : (
            <Select
              label="Method"
              options={METHOD_OPTIONS.filter(([name]) => hasEmbeddings || name !== 'neural')}
              value={method}
              onValue={setMethod}
            />
          )}
          <div class="row examples" role="group" aria-labelledby="examples">
            <strong id="examples">Try an example</strong>
            {samples.map((kind) => (
              <Button key={kind} onClick={() => selectNextExample(kind)}>
                {SAMPLE_LABELS[kind]}
              </Button>
            ))}
            <Button onClick={() => selectProbe({ kind: 'noise' })}>Noise</Button>
          </div>
          <FileField label="Choose a photo, or drop one here" onFiles={([file]) => selectPhoto(file)} />
          {probe?.kind === 'photo' && (
            <Checkbox
              label="It is one cropped face"
              hint="Otherwise it is searched for faces."
              checked={probe.cropped}
              onChecked={(cropped) => selectProbe({ ...probe, cropped })}
            />
          )}
          <Button
            kind={recording ? undefined : 'primary'}
            onClick={() => selectProbe(recording ? undefined : { kind: 'camera' })}
          >
            {recording ? 'Stop the camera' : 'Use the webcam'}
          </Button>
          {recording && (
            <CameraView
              onStart={recognizeFrames}
              onFailure={(error) => selectProbe(undefined, getErrorMessage(error))}
            />
          )}
          {recording && <p class="hint">No frame leaves this page.</p>}
          {result?.searched && <AnnotatedPhoto {...result.searched} />}
        </section>
        <div class="stack" aria-live={recording ? 'off' : 'polite'}>
          <ErrorNotice message={live.error} />
          {outcome && <ExampleNotice outcome={outcome} onNext={() => selectNextExample(outcome.kind)} />}
          {verdicts && <Verdicts verdicts={verdicts} caption={result?.caption} />}
          <JobStatus job={job} />
          {!probe && (
            <EmptyState title="Nothing to recognise yet">Choose a photo, or use the webcam.</EmptyState>
          )}
        </div>
      </div>
    </View>
  )
}
