/** A synthetic head as two functions of position: its albedo (tone) and its height toward the viewer. */
import type { Expression, PersonTraits } from './traits.ts'

const CROWN_Y = -0.78

const clamp = (value: number): number => (value < 0 ? 0 : value > 1 ? 1 : value)
const lerp = (from: number, to: number, fraction: number): number => from + (to - from) * fraction
const norm = (x: number, y: number): number => Math.sqrt(x * x + y * y)

/** A smooth bump function of height 1, with support on the unit disk. */
function bump(x: number, y: number): number {
  const remainder = 1 - x * x - y * y
  return remainder > 0 ? remainder * remainder * remainder : 0
}

/** Shapes are signed distance functions, negative inside, so that edges can be antialiased over one pixel. */
export class HeadSurface {
  readonly #person: PersonTraits
  readonly #expression: Expression
  readonly #turn: number
  readonly #sharpness: number

  constructor(person: PersonTraits, expression: Expression, turn: number, pixelSize: number) {
    this.#person = person
    this.#expression = expression
    this.#turn = turn
    this.#sharpness = 0.8 / pixelSize
  }

  /** The fraction of the pixel that the person covers. */
  computeCoverage(x: number, y: number): number {
    const body = Math.min(this.#neck(x, y), this.#shirt(x, y))
    return this.#inside(Math.min(this.#head(x, y), this.#hair(x, y), this.#ears(x, y), body))
  }

  computeHeight(x: number, y: number): number {
    const { headWidth, eyeX, eyeY, noseY, noseWidth, mouthY } = this.#person
    const dome = -0.36 * ((x * x) / headWidth + 0.75 * y * y)
    const absX = Math.abs(this.#turned(x, y))
    if (absX > 0.5 || y < -0.25 || y > 0.75) return dome
    const bridge = 0.04 * bump(absX / (1.3 * noseWidth), (y - noseY + 0.1) / 0.28)
    const tip = 0.04 * bump(absX / (1.7 * noseWidth), (y - noseY + 0.01) / 0.11)
    const socket = 0.025 * bump((absX - eyeX) / 0.22, (y - eyeY) / 0.16)
    const cheek = (0.012 + 0.2 * this.#expression.smile) * bump((absX - 0.29) / 0.2, (y - noseY) / 0.2)
    const chin = 0.014 * bump(absX / 0.24, (y - mouthY - 0.17) / 0.1)
    return dome + bridge + tip - socket + cheek + chin
  }

  computeTone(x: number, y: number): number {
    const { skinTone, shirtTone, hairlineY, partingX, fringeSweep, headWidth, hairEndY } = this.#person
    const head = this.#head(x, y)
    // Hair and shirt extend slightly past their outlines, to prevent a skin-colored halo.
    const bleed = 0.6 / this.#sharpness
    const hair = this.#inside(this.#hair(x, y) - bleed)
    const onHead = this.#inside(head)
    let tone = skinTone * 0.85
    if (onHead < 1) {
      tone = lerp(tone, shirtTone, this.#inside(this.#shirt(x, y) - bleed))
      if (hair > 0) tone = lerp(tone, this.#hairTone(x, y) * (y > 0 ? 1 - 0.25 * y : 1), hair)
      const neck = this.#inside(Math.max(this.#neck(x, y), -this.#shirt(x, y), -y))
      tone = lerp(tone, skinTone * (0.62 + 0.3 * clamp(head * 5)), neck)
      if (onHead === 0) return tone
    }
    tone = lerp(tone, this.#faceTone(this.#turned(x, y), y, head), onHead)
    const temples = (x / headWidth) ** 2
    const belowHairline = y - hairlineY - fringeSweep * Math.abs(x - partingX) - 0.34 * temples * temples
    if (belowHairline > 0.08 || y > hairEndY) return tone
    const shadowed = tone * (1 - 0.18 * onHead * hair * clamp(1 - belowHairline / 0.08))
    return lerp(shadowed, this.#hairTone(x, y), this.#inside(belowHairline) * hair)
  }

  #inside(distance: number): number {
    return clamp(0.5 - distance * this.#sharpness)
  }

  /** Approximates yaw by shifting the center of the face and keeping its outline fixed. */
  #turned(x: number, y: number): number {
    return x - this.#turn * clamp(1 - 2.5 * x * x - y * y)
  }

  #head(x: number, y: number): number {
    const { headWidth, chinY, jawTaper } = this.#person
    const scaledY = y / (y > 0 ? chinY : -CROWN_Y)
    const width = y > 0 ? headWidth * (1 - jawTaper * scaledY * scaledY) : headWidth
    return (norm(x / width, scaledY) - 1) * 0.65
  }

  #hair(x: number, y: number): number {
    const { headWidth, hairThickness, hairEndY } = this.#person
    const absX = x / (headWidth + hairThickness * (hairEndY > 0 ? 1 : 0.5))
    const taperStartY = Math.max(-0.12, hairEndY - 0.3)
    const scaledY =
      y < -0.12 ? (y + 0.12) / (hairThickness - CROWN_Y - 0.12) : Math.max(0, y - taperStartY) / 0.3
    return (norm(absX, scaledY) - 1) * 0.6
  }

  #hairTone(x: number, y: number): number {
    const { hairTone, partingX } = this.#person
    const strand = (x - partingX) / (0.35 + Math.sqrt(Math.max(0, y + 1.05)))
    return hairTone + (0.012 + 0.025 * hairTone) * (Math.sin(70 * strand) + Math.sin(27 * strand))
  }

  #ears(x: number, y: number): number {
    return norm(Math.abs(x) - this.#person.headWidth, (y - 0.08) * 0.52) - 0.07
  }

  #neck(x: number, y: number): number {
    return Math.max(Math.abs(x) - 0.46 * this.#person.headWidth, -y)
  }

  #shirt(x: number, y: number): number {
    const collar = 0.46 * this.#person.headWidth - norm(x, Math.max(0, y - 0.8) * 1.4)
    return Math.max(0.78 + 0.32 * x * x - y, collar)
  }

  #faceTone(x: number, y: number, head: number): number {
    const { skinTone, hairTone, beard, noseY, noseWidth, mouthY, eyeY } = this.#person
    const absX = Math.abs(x)
    let tone = skinTone * (1 - 0.14 * clamp(1 + head * 12))
    if (beard > 0) {
      const cheekLine = noseY + 0.065 + 3.4 * absX ** 2 - 16 * absX ** 4
      tone = lerp(tone, hairTone, beard * clamp((y - cheekLine) * 15))
    }
    tone *= 1 - 0.55 * bump((absX - 0.6 * noseWidth) / 0.05, (y - noseY - 0.04) / 0.03)
    if (Math.abs(y - mouthY) < 0.17) tone = this.#paintMouth(tone, absX, y - mouthY)
    if (y - eyeY > -0.3 && y - eyeY < 0.17) tone = this.#paintEye(tone, absX, y - eyeY)
    return tone
  }

  #paintMouth(tone: number, absX: number, y: number): number {
    const { skinTone, mouthWidth, lipThickness } = this.#person
    const { smile, mouthOpening } = this.#expression
    const width = mouthWidth + 0.9 * smile - 0.5 * mouthOpening
    const fullness = 1 - (absX / width) ** 2
    const mouthCoverage = this.#inside(absX - width)
    if (mouthCoverage === 0) return tone
    const roundness = Math.sqrt(clamp(fullness))
    const middle = smile * (0.4 - (absX / width) ** 2)
    const top = middle - Math.max(0, 0.4 * mouthOpening - smile) * roundness
    const gap = Math.max(top - y, y - top - mouthOpening * roundness)
    const lip = lipThickness * fullness * (y < top ? 0.75 : 1.1)
    const lips = lerp(tone, skinTone * (y < top ? 0.6 : 0.72), this.#inside(gap - lip) * mouthCoverage)
    const openMouthTone = lerp(lips, 0.14, this.#inside(gap - 0.006) * mouthCoverage)
    return smile > 0.03
      ? lerp(openMouthTone, 0.98, this.#inside(Math.max(gap + 0.006, y - top - 0.045)))
      : openMouthTone
  }

  /** Paints one eye, its brow and its half of the glasses. */
  #paintEye(tone: number, absX: number, y: number): number {
    const person = this.#person
    const { eyeOpening, browLift, browSlant } = this.#expression
    const x = absX - person.eyeX

    const browPosition = x / (1.3 * person.eyeWidth)
    const browY =
      -person.browGap -
      browLift +
      person.browArch * (browPosition * browPosition - 0.5) +
      browSlant * browPosition
    const brow = Math.abs(y - browY) - person.browThickness * (1 - 0.35 * browPosition)
    const browEnds = clamp((1.1 - Math.abs(browPosition)) * 5)
    tone = lerp(tone, 0.6 * person.hairTone, 0.9 * this.#inside(brow) * browEnds)

    const lid = person.eyeHeight * eyeOpening * (1 - (x / person.eyeWidth) ** 2)
    const eye = Math.max(-y - lid, y - 0.75 * lid)
    if (eye < 0.04) {
      const radius = norm(x, y + 0.006)
      const iris = lerp(person.irisTone, 0.03, this.#inside(radius - 0.025))
      tone = lerp(tone, 0.08, this.#inside(eye - 0.016) * (y < 0 ? 0.9 : 0.25))
      tone = lerp(tone, lerp(0.97, iris, this.#inside(radius - 0.052)), this.#inside(eye))
    }
    if (!person.glasses) return tone

    const [u, v] = [x / 0.175, (y - 0.01) / (0.14 - 0.03 * person.lensSquareness)]
    const lens = (lerp(norm(u, v), Math.sqrt(norm(u * u, v * v)), person.lensSquareness) - 1) * 0.14
    const bridgeAndArm = Math.max(Math.abs(y + 0.025), -lens)
    return lerp(tone, 0.08, this.#inside(Math.min(Math.abs(lens), bridgeAndArm) - 0.011))
  }
}
