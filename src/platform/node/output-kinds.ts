/** The kinds of file that facespace writes to a path that a user chose. A new output needs one entry here. */

export interface OutputKind {
  /** Completes "The existing file is not …". */
  readonly description: string
  /** Whether it can hold faces, embeddings or people's names, and so is readable only by its owner. */
  readonly isPrivate: boolean
  /** Matches the start of a file of this kind, decoded as Latin-1. Only such a file is replaced. */
  readonly signature: RegExp
}

/* oxlint-disable no-control-regex -- signatures are binary */
const KINDS = {
  model: {
    description: 'a face model',
    isPrivate: true,
    // A model that is truncated before the end of its `kind` field also matches.
    signature: /^\x89FSP\r\n\x1a\n(.{24}\{"kind":"faces"|.{0,38}$)/s,
  },
  tableModel: {
    description: 'a saved PCA or LDA',
    isPrivate: false,
    signature: /^\x89FSP\r\n\x1a\n.{24}\{"kind":"(pca|lda)"/s,
  },
  report: {
    description: 'an evaluation report',
    isPrivate: true,
    signature: /^<!doctype html>.{0,500}<meta name="generator" content="facespace report">/s,
  },
  album: {
    description: 'an album page',
    isPrivate: true,
    signature: /^<!doctype html>.{0,500}<meta name="generator" content="facespace album">/s,
  },
  /** An image that `writeDrawing` marked, which distinguishes it from a user's photo. */
  drawing: {
    description: 'a picture that facespace drew',
    isPrivate: true,
    signature: /^(\xff\xd8\xff|\x89PNG).{0,100}(Exif|eXIf).{0,300}facespace\0/s,
  },
  blurredVideo: {
    description: 'a video that facespace blurred',
    isPrivate: true,
    signature: /^(.{4}ftyp|\x1aE\xdf\xa3).{0,4000}(hdlr.{20,25}|HANDLER_NAME.{3,12})facespace/s,
  },
  png: { description: 'a PNG image', isPrivate: true, signature: /^\x89PNG\r\n\x1a\n/ },
  chart: {
    description: 'a chart that facespace drew',
    isPrivate: false,
    signature: /^<svg [^>]* data-generator="facespace"/,
  },
  scores: {
    description: 'a table of scores',
    isPrivate: false,
    signature: /^\xef\xbb\xbf(.*,)?(PC|RC|LD)1[,\n]/s,
  },
  arrays: {
    description: "an export of a model's arrays",
    isPrivate: true,
    signature: /^PK\x03\x04.{26}facespace_method\.npy/s,
  },
} satisfies Record<string, OutputKind>
/* oxlint-enable no-control-regex */

export type OutputKindName = keyof typeof KINDS

export const getOutputKind = (name: OutputKindName): OutputKind => KINDS[name]
