import type { Entry } from '../../../core/transcript.ts'
import { jobFile } from '../../processes/job-files.ts'
import { follow } from '../harnesses/output.ts'

/** Gives a function that returns what the agent in `folder` has done since the last call. It needs no database. */
export function followTranscript(folder: string, _harness: string): () => Promise<Entry[]> {
  const logs = [follow(jobFile(folder, 'stdout.log')), follow(jobFile(folder, 'stderr.log'))]
  return async () => {
    const entries: Entry[] = []
    for (const lines of logs) for await (const text of lines()) entries.push({ kind: 'output', text })
    return entries
  }
}
