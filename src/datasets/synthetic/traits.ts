/**
 * The parameters of a synthetic person and of each of their images. Lengths are in units of half the image
 * height, from the center, with y pointing down. Tones range from 0 (black) to 1.
 */
import type { Random } from '../../core/index.ts'

export type PersonTraits = Readonly<ReturnType<typeof samplePersonTraits>>
export type SyntheticPose = Readonly<ReturnType<typeof samplePose>>

export interface Expression {
  readonly name: string
  /** How far the corners of the mouth rise. */
  readonly smile: number
  readonly mouthOpening: number
  /** A multiplier for the eye height. */
  readonly eyeOpening: number
  readonly browLift: number
  /** How far the inner ends of the brows rise. */
  readonly browSlant: number
}

export interface LightSource {
  readonly name: string
  /** The position of the light, one unit in front of the face. */
  readonly x: number
  readonly y: number
}

export const EXPRESSIONS: readonly Expression[] = [
  { name: 'neutral', smile: 0.02, mouthOpening: 0, eyeOpening: 1, browLift: 0, browSlant: 0 },
  { name: 'happy', smile: 0.065, mouthOpening: 0.07, eyeOpening: 0.85, browLift: 0.015, browSlant: 0 },
  { name: 'surprised', smile: 0, mouthOpening: 0.11, eyeOpening: 1.3, browLift: 0.05, browSlant: 0.01 },
  { name: 'sad', smile: -0.035, mouthOpening: 0, eyeOpening: 0.85, browLift: 0, browSlant: 0.035 },
]

/** Five lights and four expressions: cycling through both gives every combination once in twenty images. */
export const LIGHT_SOURCES: readonly LightSource[] = [
  { name: 'front', x: 0, y: -0.15 },
  { name: 'left', x: -0.6, y: -0.2 },
  { name: 'right', x: 0.6, y: -0.2 },
  { name: 'above', x: 0, y: -0.7 },
  { name: 'below', x: 0, y: 0.35 },
]

// oxlint-disable-next-line typescript/explicit-function-return-type -- this literal defines Person
export function samplePersonTraits(random: Random) {
  const sampleUniform = (low: number, high: number): number => low + (high - low) * random()
  const style = random()
  const hasLongHair = style < 0.42
  const isBald = style > 0.93
  return {
    skinTone: sampleUniform(0.48, 0.92),
    headWidth: sampleUniform(0.5, 0.62),
    chinY: sampleUniform(0.7, 0.82),
    jawTaper: sampleUniform(0.02, 0.2),
    shirtTone: sampleUniform(0.15, 0.9),
    hairTone: random() < 0.75 ? sampleUniform(0.08, 0.32) : sampleUniform(0.5, 0.85),
    hairThickness: isBald ? -0.04 : sampleUniform(0.05, 0.16),
    hairEndY: hasLongHair ? sampleUniform(0.4, 1.1) : sampleUniform(-0.2, -0.02),
    hairlineY: isBald ? -1.2 : sampleUniform(-0.6, -0.42),
    partingX: sampleUniform(-0.3, 0.3),
    fringeSweep: hasLongHair ? sampleUniform(0.15, 0.5) : sampleUniform(-0.1, 0.25),
    beard: !hasLongHair && random() < 0.4 ? sampleUniform(0.4, 0.95) : 0,
    eyeX: sampleUniform(0.205, 0.26),
    eyeY: sampleUniform(-0.08, 0.01),
    eyeWidth: sampleUniform(0.095, 0.125),
    eyeHeight: sampleUniform(0.048, 0.066),
    irisTone: sampleUniform(0.12, 0.42),
    browGap: sampleUniform(0.125, 0.165),
    browThickness: sampleUniform(0.012, 0.028),
    browArch: sampleUniform(0.012, 0.045),
    noseY: sampleUniform(0.19, 0.26),
    noseWidth: sampleUniform(0.06, 0.1),
    mouthY: sampleUniform(0.42, 0.48),
    mouthWidth: sampleUniform(0.15, 0.22),
    lipThickness: sampleUniform(0.022, 0.045),
    glasses: random() < 0.3,
    /** 0 for round lenses, 1 for nearly rectangular ones. */
    lensSquareness: random(),
  }
}

// oxlint-disable-next-line typescript/explicit-function-return-type -- this literal defines Pose
export function samplePose(random: Random) {
  const sampleSymmetric = (bound: number): number => bound * (2 * random() - 1)
  return {
    x: sampleSymmetric(0.02),
    y: sampleSymmetric(0.02),
    zoom: 1 + sampleSymmetric(0.02),
    /** Radians. */
    roll: sampleSymmetric(0.05),
    /** The horizontal shift of the face center that approximates yaw. */
    yawShift: sampleSymmetric(0.035),
  }
}
