import type { Door, DoorMode } from '../../../src/access-control/index.ts'

export const MODE_NAMES: Record<DoorMode, string> = {
  confirmed: 'Face, and a card or PIN',
  'face-only': 'Face alone',
  'card-and-pin': 'Card and PIN',
  'card-only': 'Card alone',
}

/** The door's default mode, followed by each other one in its schedule. */
export const listModes = ({ mode, modeSchedule }: Door): DoorMode[] => [
  ...new Set([mode, ...modeSchedule.map((period) => period.mode)]),
]

export const usesFace = (mode: DoorMode): boolean => mode === 'confirmed' || mode === 'face-only'
