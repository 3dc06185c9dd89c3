import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { Button } from '../../shared/button.tsx'
import { Field, Select } from '../../shared/field.tsx'
import { formatNumber, MAX_IMAGES, MAX_TOTAL_PIXELS } from '../limits.ts'
import {
  directoryStore,
  imageKindStore,
  labelPatternStore,
  loadFiles,
  loadSample,
  reloadDirectory,
} from './load.ts'
import { toPickedFiles } from './pick.ts'

function FilePickerButton({ directory, text }: { directory?: boolean; text: string }): VNode {
  const input = useRef<HTMLInputElement>(null)
  function handleChange(): void {
    const picked = toPickedFiles(input.current!.files!)
    // Clear the value, or selecting the same file again after correcting it would fire no change event.
    input.current!.value = ''
    void loadFiles(() => picked)
  }
  return (
    <>
      <Button kind={directory ? 'primary' : undefined} onClick={() => input.current!.click()}>
        {text}
      </Button>
      <input
        ref={input}
        type="file"
        hidden
        onChange={handleChange}
        {...(directory && { webkitdirectory: true })}
      />
    </>
  )
}

const IMAGE_KIND_OPTIONS = [
  ['automatic', 'Decided by their content'],
  ['photographs', 'Photographs: find and align the faces'],
  ['cropped', 'Cropped faces: take them as they are'],
] as const

function ImageKindSelect(): VNode {
  return (
    <Select
      label="A folder’s pictures are"
      hint="In photographs, the page first finds the faces. No picture leaves this browser."
      options={IMAGE_KIND_OPTIONS}
      value={imageKindStore.use()}
      onValue={(kind) => {
        imageKindStore.set(kind)
        reloadDirectory()
      }}
    />
  )
}

function LabelPatternForm(): VNode {
  const pattern = labelPatternStore.use()
  const [isOpen, setIsOpen] = useState(pattern !== '')
  const hasDirectory = directoryStore.use() !== undefined
  function submit(event: Event): void {
    event.preventDefault()
    reloadDirectory()
  }
  return (
    <details open={isOpen} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>No subfolders? Take labels from file names</summary>
      <form class="stack tight" onSubmit={submit}>
        <Field
          label="Label pattern"
          hint="A regular expression. Its first group, matched in each path, is the label."
          placeholder="^([^_]+)_"
          value={pattern}
          onValue={labelPatternStore.set}
        />
        {hasDirectory && (
          <div class="row">
            <Button submit>Load the folder again</Button>
          </div>
        )}
      </form>
    </details>
  )
}

export function Sources(): VNode {
  return (
    <section class="card stack">
      <h2>Use your own faces</h2>
      <div class="drop-zone">
        <strong>Drop a folder, a .mat file or a model anywhere</strong>
        <p class="muted">A folder has a subfolder for each person.</p>
        <div class="row">
          <FilePickerButton directory text="Choose a folder" />
          <FilePickerButton text="Choose a file" />
        </div>
        <p class="hint">
          Up to {formatNumber(MAX_IMAGES)} pictures and {MAX_TOTAL_PIXELS / 1e6} million pixels in all.
        </p>
      </div>
      <ImageKindSelect />
      <LabelPatternForm />
      <div class="row">
        <Button onClick={loadSample}>Load the drawn sample</Button>
      </div>
    </section>
  )
}
