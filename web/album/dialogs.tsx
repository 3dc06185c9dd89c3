import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AlbumPerson } from '../../src/album/index.ts'
import { appendQuery } from '../shared/api.ts'
import { Button } from '../shared/button.tsx'
import { Dialog } from '../shared/dialog.tsx'
import { ErrorNotice } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'
import { getMediaUrl, useList } from './client.ts'
import { getBaseName } from './format.ts'

interface FormDialogProps {
  readonly title: string
  readonly submitLabel: string
  readonly isDestructive?: boolean
  readonly onSubmit: () => Promise<unknown>
  readonly onClose: () => void
  readonly children: ComponentChildren
}

export function FormDialog({
  title,
  submitLabel,
  isDestructive,
  onSubmit,
  onClose,
  children,
}: FormDialogProps): VNode {
  const action = useAction()
  async function submit(event: Event): Promise<void> {
    event.preventDefault()
    if (await action.run(onSubmit)) onClose()
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        {children}
        <ErrorNotice message={action.error} />
        <div class="row">
          <Button onClick={onClose}>Cancel</Button>
          <Button submit kind={isDestructive ? 'destructive' : 'primary'} busy={action.busy}>
            {submitLabel}
          </Button>
        </div>
      </form>
    </Dialog>
  )
}

interface NameDialogProps {
  readonly title: string
  readonly initialName?: string | null
  readonly onName: (name: string) => Promise<unknown>
  readonly onClose: () => void
}

export function NameDialog({ title, initialName, onName, onClose }: NameDialogProps): VNode {
  const [name, setName] = useState(initialName ?? '')
  const { items = [] } = useList<AlbumPerson>(appendQuery('/people?filter=named', { search: name }))
  return (
    <FormDialog title={title} submitLabel="Save" onSubmit={() => onName(name)} onClose={onClose}>
      <div class="field">
        <label for="name">Name</label>
        <input
          id="name"
          list="names"
          autocomplete="off"
          required
          value={name}
          onFocus={(event) => event.currentTarget.select()}
          onInput={(event) => setName(event.currentTarget.value)}
        />
        <datalist id="names">
          {items.map((person) => (
            <option key={person.id} value={person.name!} />
          ))}
        </datalist>
        <p class="hint">If someone already has this name, the faces join theirs.</p>
      </div>
    </FormDialog>
  )
}

export interface ViewedFile {
  readonly fileId: number
  readonly file: string
  /** Present for a video. */
  readonly time?: number
}

export function FileViewer({
  fileId,
  file,
  time,
  onClose,
}: ViewedFile & { readonly onClose: () => void }): VNode {
  const [hasFailed, setHasFailed] = useState(false)
  const onError = (): void => setHasFailed(true)
  return (
    <Dialog wide title={getBaseName(file)} onClose={onClose}>
      {hasFailed ? (
        <ErrorNotice message="This file cannot be shown. Its drive may be unplugged, or the browser may not play its format." />
      ) : time === undefined ? (
        <img
          class="viewer"
          src={getMediaUrl(`/files/${fileId}/preview?size=1600`)}
          alt="The photo"
          onError={onError}
        />
      ) : (
        <video
          class="viewer"
          src={`${getMediaUrl(`/files/${fileId}/video`)}#t=${time}`}
          controls
          onError={onError}
        />
      )}
      <div class="row spread">
        <span class="hint">{file}</span>
        <Button onClick={onClose}>Close</Button>
      </div>
    </Dialog>
  )
}
