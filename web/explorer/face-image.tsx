import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import type { Picture } from '../../src/image/index.ts'

export function toImageData({ width, height, channels, data }: Picture): ImageData {
  const image = new ImageData(width, height)
  const rgba = image.data.fill(255)
  const channelStep = channels === 3 ? 1 : 0
  for (let from = 0, to = 0; to < rgba.length; from += channels, to += 4) {
    rgba[to] = data[from]
    rgba[to + 1] = data[from + channelStep]
    rgba[to + 2] = data[from + 2 * channelStep]
  }
  return image
}

interface FaceImageProps {
  readonly picture: Picture
  /** The accessible name. Without it, the image is decorative. */
  readonly label?: string
}

/** Fills the width of its container. */
export function FaceImage({ picture, label }: FaceImageProps): VNode {
  const canvas = useRef<HTMLCanvasElement>(null)
  useLayoutEffect(() => {
    // `willReadFrequently` keeps hundreds of small canvases off the GPU.
    canvas.current!.getContext('2d', { willReadFrequently: true })!.putImageData(toImageData(picture), 0, 0)
  }, [picture])
  const { width, height } = picture
  const ariaProps = label ? ({ role: 'img', 'aria-label': label } as const) : { 'aria-hidden': true }
  return <canvas ref={canvas} class="face" width={width} height={height} {...ariaProps} />
}
