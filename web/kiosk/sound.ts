/** Gives each screen a tone and spoken words, for people who cannot see it. */
import { useEffect } from 'preact/hooks'
import type { Screen } from './use-attempt.ts'

/** `?sound=tones` omits the speech, which a screen reader would duplicate. `?sound=off` is silent. */
const SOUND_SETTING = new URLSearchParams(location.search).get('sound')
const NOTE_SECONDS = 0.13

/** Frequencies are in Hz. `pan` runs from −1 (left) to 1 (right). */
const TONES = {
  key: { frequencies: [1200], pan: 0 },
  prompt: { frequencies: [660], pan: 0 },
  left: { frequencies: [440, 440], pan: -1 },
  right: { frequencies: [880, 880], pan: 1 },
  granted: { frequencies: [660, 880, 1320], pan: 0 },
  refused: { frequencies: [330, 220, 220], pan: 0 },
}

let audioContext: AudioContext | undefined

/** Browsers allow sound only after a tap or a key press, and a card reader's keys count. */
export function playTone(name: keyof typeof TONES): void {
  if (SOUND_SETTING === 'off') return
  const context = (audioContext ??= new AudioContext())
  void context.resume()
  const { frequencies, pan } = TONES[name]
  for (const [index, frequency] of frequencies.entries()) {
    const start = context.currentTime + index * NOTE_SECONDS
    const oscillator = new OscillatorNode(context, { frequency, type: 'triangle' })
    const envelope = new GainNode(context)
    envelope.gain.setValueAtTime(0.4, start).exponentialRampToValueAtTime(0.01, start + NOTE_SECONDS)
    oscillator.connect(envelope).connect(new StereoPannerNode(context, { pan })).connect(context.destination)
    oscillator.start(start)
    oscillator.stop(start + NOTE_SECONDS)
  }
}

/** Uses only a voice on the device, because a remote voice sends the text to its vendor. */
function speakText(text: string): void {
  if (SOUND_SETTING === 'off' || SOUND_SETTING === 'tones') return
  const voices = globalThis.speechSynthesis?.getVoices() ?? []
  const english = voices.filter(({ localService, lang }) => localService && lang.startsWith('en'))
  const voice = english.find((candidate) => candidate.default) ?? english[0]
  if (!voice) return
  speechSynthesis.cancel()
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang }))
}

/** No cue includes a name, which everyone in the queue would hear. */
function getCue(screen: Screen): [tone: keyof typeof TONES, text: string] | [] {
  switch (screen.state) {
    case 'idle':
    case 'checking':
      return []
    case 'challenge':
      return [
        screen.prompt === 'left' || screen.prompt === 'right' ? screen.prompt : 'prompt',
        screen.message,
      ]
    case 'granted':
      return [screen.lock === 'failed' ? 'refused' : 'granted', screen.message]
    case 'refused':
      return ['refused', `Not admitted. ${screen.message}`]
    case 'wait':
      return ['refused', screen.message]
    case 'error':
      return ['refused', 'That did not work. Try again, or ask for help.']
    default:
      return ['prompt', screen.message]
  }
}

export function useSound(screen: Screen): void {
  const [tone, text] = getCue(screen)
  // Chromium loads its voices only after the first request for them.
  useEffect(() => void globalThis.speechSynthesis?.getVoices(), [])
  // Each frame of a challenge gives a new screen, so there only a new message counts as a change.
  const trigger = screen.state === 'challenge' ? text : screen
  useEffect(() => {
    if (!tone || !text) return
    playTone(tone)
    speakText(text)
  }, [trigger])
}
