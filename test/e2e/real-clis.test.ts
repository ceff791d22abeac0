import { expect, onTestFinished, test } from 'vitest'
import { useInstallation } from '../support/installation.ts'
import { realCliEnvironment, SCRIPTED_MODELS } from '../support/real-clis.ts'
import { scratch } from '../support/scratch.ts'
import { startScriptedModel } from '../support/scripted-model.ts'

const pawl = useInstallation()

const HARNESSES = ['claude', 'codex', 'pi']

test('each real CLI edits, calls pawl, commits inside the sandbox and is scored, and its tokens are counted exactly', async () => {
  const model = await startScriptedModel(({ harness }) => [
    { shell: `echo 10 > points/${harness} && (pawl eval; ls $PAWL_HOME) > workspace/${harness}.trial` },
    { shell: `pawl comment "Seen by ${harness}" --kind finding && git add -A && git commit -m "Add ${harness}"` },
  ])
  onTestFinished(() => model.stop())
  const project = pawl.project({
    env: realCliEnvironment(model.url, scratch()),
    config: { harnesses: HARNESSES, model: SCRIPTED_MODELS, sandbox: 'required', stop: { max_runs: 3 } },
  })
  await project.init()
  for (const harness of HARNESSES) await project.idea('', { harness, title: `An idea for ${harness}` })
  const printed = await project.pawl(['run'])

  for (const harness of HARNESSES) {
    expect(printed).toContain(`Who pays for ${harness}`)
    const [worker] = await project.rows('workers', `harness = '${harness}'`)
    expect(worker).toMatchObject({ ending: 'finished', error: null, usage: model.usage(harness) })
    expect(worker.usage.total).toBeGreaterThan(3000)
    expect(model.requests.find((request) => request.harness === harness).text).toContain(`An idea for ${harness}`)
    expect(project.read(`workspace/${harness}.trial`)).toContain('METRIC score=11')
    // Only the sandbox hides the rest of the home.
    expect(project.read(`workspace/${harness}.trial`)).toMatch(/^runs$/m)
    expect(project.read(`workspace/${harness}.trial`)).not.toMatch(/^private$/m)
    expect(await project.rows('comments', `author = 'worker#${worker.id}'`)).toMatchObject([
      { body: `Seen by ${harness}` },
    ])
    expect(await project.rows('candidates', `run_id = ${worker.run_id} AND origin = 'run'`)).toMatchObject([
      { summary: `Add ${harness}` },
    ])
  }
  expect((await project.measurements()).at(-1).metrics).toEqual({ score: 31 })
})
