import type { Entry } from '../../core/transcript.ts'
import { print } from './output.ts'

export function printEntry({ text }: Entry): void {
  print(text)
}
