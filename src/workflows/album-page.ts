/** Renders an album as one self-contained HTML page with no scripts. */
import { basename, dirname, relative, resolve, sep } from 'node:path'
import { REPORT_STYLE } from '../evaluation/index.ts'
import { escapeXml } from '../image/index.ts'
import { encodeUrlSegment, writeOutput } from '../platform/node/index.ts'
import type { Album, AlbumFace } from './album.ts'

const STYLE = `
.faces { display: grid; grid-template-columns: repeat(auto-fill, minmax(5.5rem, 1fr)); gap: .6rem; margin-top: .7rem }
.faces a { min-width: 0; color: var(--soft); font-size: .72rem; text-decoration: none }
.faces a:hover, .faces a:focus-visible { color: var(--ink) }
.faces img { display: block; width: 100%; aspect-ratio: 1; margin-bottom: .2rem; border-radius: .4rem; background: var(--page) }
.faces span { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.card { content-visibility: auto; contain-intrinsic-size: auto 12rem }
.card h2 { margin: 0; font-size: 1.05rem }
.card h2 small { margin-left: .4rem; color: var(--soft); font-weight: 400 }
summary { cursor: pointer; font-weight: 700 }
li { overflow-wrap: anywhere; color: var(--soft) }
`

const formatCount = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

function renderList(title: string, items: readonly string[]): string {
  if (items.length === 0) return ''
  const list = items.map((item) => `<li>${escapeXml(item)}`).join('')
  return `<details class="card"><summary>${title} (${items.length})</summary><ul>${list}</ul></details>`
}

/**
 * Writes `album` to `path` as a contact sheet in which each face links to its photo. Create it with
 * `thumbnails: true`.
 */
export async function writeAlbum(
  path: string,
  album: Omit<Album, 'skipped'>,
  title: string = 'Album',
): Promise<void> {
  const { groups, names, ungrouped, photos, noFace, unreadable } = album
  const renderFace = ({ file, thumbnail = new Uint8Array() }: AlbumFace): string => {
    const segments = relative(dirname(resolve(path)), file).split(sep)
    const href = `./${segments.map(encodeUrlSegment).join('/')}`
    const dataUrl = `data:image/jpeg;base64,${Buffer.from(thumbnail).toString('base64')}`
    return `<a href="${escapeXml(href)}" title="${escapeXml(file)}"><img alt="" src="${dataUrl}"><span>${escapeXml(basename(file))}</span></a>`
  }
  const renderGroup = (name: string, faces: readonly AlbumFace[]): string =>
    `<section class="card"><h2>${escapeXml(name)} <small>${formatCount(faces.length, 'face')}</small></h2><div class="faces">${faces.map(renderFace).join('')}</div></section>`
  const errors = unreadable.map(({ error }) => error)
  await writeOutput(
    path,
    'album',
    `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="facespace album">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>${escapeXml(title)}</title>
<style>${REPORT_STYLE}${STYLE}</style>
<main>
<h1>${escapeXml(title)}</h1>
<p>${formatCount(groups.length, 'group')} in ${formatCount(photos, 'photo')}. Groups go by likeness, so one person may be split, and lookalikes joined. Each face links to its photo.</p>
${groups.map((faces, i) => renderGroup(names?.[i] ?? `Person ${i + 1}`, faces)).join('\n')}
${ungrouped.length > 0 ? renderGroup('In no group', ungrouped) : ''}
${renderList('Photos with no face', noFace)}
${renderList('Files that could not be read', errors)}
</main>
</html>
`,
  )
}
