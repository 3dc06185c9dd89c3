/** Reads and edits the MWG regions of an XMP packet, and keeps everything else in it. */
import { type Document, DOMParser, type Element, onErrorStopParsing, XMLSerializer } from '@xmldom/xmldom'
import { InputError } from '../../core/index.ts'
import type { Size } from '../../image/index.ts'
import type { Area } from './orientation.ts'

const NAMESPACES = {
  rdf: 'http://www.w3.org/1999/02/22-rdf-syntax-ns#',
  'mwg-rs': 'http://www.metadataworkinggroup.com/schemas/regions/',
  stArea: 'http://ns.adobe.com/xmp/sType/Area#',
  stDim: 'http://ns.adobe.com/xap/1.0/sType/Dimensions#',
}

/** A document may use any prefix. These are the ones for new nodes. */
type FieldName = `${keyof typeof NAMESPACES}:${string}`

const EMPTY_PACKET = `<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="facespace">
<rdf:RDF xmlns:rdf="${NAMESPACES.rdf}">
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
`

export interface FaceRegion {
  readonly name: string | undefined
  readonly area: Area
  readonly element: Element
}

function splitName(name: FieldName): [namespace: string, localName: string] {
  const [prefix, localName] = name.split(':')
  return [NAMESPACES[prefix as keyof typeof NAMESPACES], localName]
}

function findChildren(parent: Element | undefined, name: FieldName): Element[] {
  const [namespace, localName] = splitName(name)
  return [...(parent?.children ?? [])].filter(
    (child) => child.namespaceURI === namespace && child.localName === localName,
  )
}

/** RDF puts the fields of a structure either on its own element or on an `rdf:Description` inside it. */
const getFieldParent = (structure: Element): Element =>
  findChildren(structure, 'rdf:Description')[0] ?? structure

const findField = (structure: Element | undefined, name: FieldName): Element | undefined =>
  structure && findChildren(getFieldParent(structure), name)[0]

/** A simple field is an attribute or an element. */
function readField(structure: Element | undefined, name: FieldName): string | undefined {
  const attribute = structure && getFieldParent(structure).getAttributeNodeNS(...splitName(name))
  return (attribute?.value ?? findField(structure, name)?.textContent)?.trim()
}

/** Some programs write a decimal comma. */
const readNumber = (structure: Element | undefined, name: FieldName): number =>
  Number(readField(structure, name)?.replace(',', '.') || NaN)

function appendElement(parent: Element, name: FieldName): Element {
  const document = parent.ownerDocument!
  const element = document.createElementNS(splitName(name)[0], name)
  if (!parent.lastChild) parent.appendChild(document.createTextNode('\n'))
  parent.appendChild(element)
  parent.appendChild(document.createTextNode('\n'))
  return element
}

function appendStructure(parent: Element, name: FieldName): Element {
  const element = appendElement(parent, name)
  element.setAttributeNS(NAMESPACES.rdf, 'rdf:parseType', 'Resource')
  return element
}

/** Returns the element to which a field of `structure` can be appended. One with attributes must be a description. */
function openStructure(structure: Element): Element {
  const parent = getFieldParent(structure)
  if (parent !== structure || structure.hasAttributeNS(NAMESPACES.rdf, 'parseType')) return parent
  const description = appendElement(structure, 'rdf:Description')
  for (const attribute of [...structure.attributes].filter(({ name }) => !name.startsWith('xmlns'))) {
    description.setAttributeNS(attribute.namespaceURI, attribute.name, attribute.value)
    structure.removeAttributeNode(attribute)
  }
  return description
}

function writeFields(structure: Element, fields: Record<FieldName, string | number>): void {
  for (const [name, value] of Object.entries(fields) as [FieldName, string | number][]) {
    const text = typeof value === 'number' ? String(Number(value.toFixed(6))) : value
    const attribute = getFieldParent(structure).getAttributeNodeNS(...splitName(name))
    if (attribute) attribute.ownerElement!.setAttributeNS(attribute.namespaceURI, attribute.name, text)
    else (findField(structure, name) ?? appendElement(openStructure(structure), name)).textContent = text
  }
}

const requireStructure = (structure: Element, name: FieldName): Element =>
  findField(structure, name) ?? appendStructure(openStructure(structure), name)

export class XmpDocument {
  readonly #document: Document
  readonly #rdf: Element

  /** Throws an InputError, whose message is a clause, if `text` is not XMP. */
  constructor(text: string = '') {
    try {
      const parser = new DOMParser({ onError: onErrorStopParsing })
      this.#document = parser.parseFromString(text.replaceAll('\0', '').trim() || EMPTY_PACKET, 'text/xml')
    } catch (error) {
      throw new InputError(`it is not well-formed XML: ${(error as Error).message.split('\n')[0]}`)
    }
    this.#rdf = this.#document.getElementsByTagNameNS(NAMESPACES.rdf, 'RDF')[0]
    if (!this.#rdf) throw new InputError('it has no rdf:RDF element, so it is not XMP')
  }

  get #regionInfo(): Element | undefined {
    return findChildren(this.#rdf, 'rdf:Description').flatMap((parent) =>
      findChildren(parent, 'mwg-rs:Regions'),
    )[0]
  }

  get #regionList(): Element | undefined {
    const list = findField(this.#regionInfo, 'mwg-rs:RegionList')
    return findChildren(list, 'rdf:Bag')[0] ?? findChildren(list, 'rdf:Seq')[0]
  }

  get hasRegions(): boolean {
    return this.#regionInfo !== undefined
  }

  /** The size of the image to which the regions were applied. NaN if it is not given. */
  get appliedSize(): Size {
    const dimensions = findField(this.#regionInfo, 'mwg-rs:AppliedToDimensions')
    return { width: readNumber(dimensions, 'stDim:w'), height: readNumber(dimensions, 'stDim:h') }
  }

  /** The regions of the type Face, or of no type, that are rectangles. */
  listFaceRegions(): FaceRegion[] {
    return findChildren(this.#regionList, 'rdf:li').flatMap((element) => {
      const areaElement = findField(element, 'mwg-rs:Area')
      const { width, height } =
        readField(areaElement, 'stArea:unit') === 'pixel' ? this.appliedSize : { width: 1, height: 1 }
      const [x, y, w, h] = ['x', 'y', 'w', 'h'].map(
        (field, i) => readNumber(areaElement, `stArea:${field}`) / (i % 2 === 0 ? width : height),
      )
      const isFace = (readField(element, 'mwg-rs:Type') ?? 'face').toLowerCase() === 'face'
      if (!isFace || !Number.isFinite(x + y + w + h) || w <= 0 || h <= 0) return []
      return [{ name: readField(element, 'mwg-rs:Name'), area: { x, y, w, h }, element }]
    })
  }

  /** Copies all regions of `source`, for a sidecar that would otherwise hide those inside the photo. */
  copyRegions(source: XmpDocument): void {
    const regionInfo = source.#regionInfo
    if (regionInfo) this.#appendDescription().appendChild(this.#document.importNode(regionInfo, true))
  }

  setAppliedSize({ width, height }: Size): void {
    const dimensions = requireStructure(this.#requireRegionInfo(), 'mwg-rs:AppliedToDimensions')
    writeFields(dimensions, { 'stDim:w': width, 'stDim:h': height, 'stDim:unit': 'pixel' })
  }

  addRegion(name: string, area: Area): void {
    const regionInfo = this.#requireRegionInfo()
    const list =
      this.#regionList ??
      appendElement(
        findField(regionInfo, 'mwg-rs:RegionList') ??
          appendElement(openStructure(regionInfo), 'mwg-rs:RegionList'),
        'rdf:Bag',
      )
    const region = { name, area, element: appendStructure(list, 'rdf:li') }
    this.renameRegion(region, name)
    this.moveRegion(region, area)
  }

  renameRegion({ element }: FaceRegion, name: string): void {
    writeFields(element, { 'mwg-rs:Name': name, 'mwg-rs:Type': 'Face' })
  }

  moveRegion({ element }: FaceRegion, { x, y, w, h }: Area): void {
    const fields = { 'stArea:x': x, 'stArea:y': y, 'stArea:w': w, 'stArea:h': h, 'stArea:unit': 'normalized' }
    writeFields(requireStructure(element, 'mwg-rs:Area'), fields)
  }

  removeRegion({ element }: FaceRegion): void {
    element.parentNode!.removeChild(element)
  }

  /** The text is UTF-8, whatever encoding the source declared. */
  serialize(): string {
    const text = new XMLSerializer().serializeToString(this.#document)
    return `${text.replace(/^(<\?xml [^>]*encoding=["'])[\w-]+/, '$1UTF-8')}\n`
  }

  #requireRegionInfo(): Element {
    return this.#regionInfo ?? appendStructure(this.#appendDescription(), 'mwg-rs:Regions')
  }

  #appendDescription(): Element {
    // All descriptions of a packet must be about the same resource.
    const about = findChildren(this.#rdf, 'rdf:Description')[0]?.getAttributeNS(NAMESPACES.rdf, 'about') ?? ''
    const description = appendElement(this.#rdf, 'rdf:Description')
    description.setAttributeNS(NAMESPACES.rdf, 'rdf:about', about)
    for (const prefix of ['mwg-rs', 'stArea', 'stDim'] as const)
      description.setAttributeNS('http://www.w3.org/2000/xmlns/', `xmlns:${prefix}`, NAMESPACES[prefix])
    return description
  }
}
