// The GitHub Action's script, in the environment that a runner gives it.
const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { binary, copyScene, expect, fakeBinary, newFolder, root } = require('./common.cjs')

/** Runs a step of action.yml by its id, and gives what it printed and its outputs. */
function runStep(id, status, words, cwd, inputs = {}, RUNNER_TEMP = newFolder()) {
  const step = fs.readFileSync(path.join(root, 'action.yml'), 'utf8').split('\n    - ').find((text) => text.startsWith(`id: ${id}\n`))
  const GITHUB_OUTPUT = path.join(newFolder(), 'output')
  fs.writeFileSync(GITHUB_OUTPUT, '')
  const env = { PATH: process.env.PATH, GITHUB_ACTION_PATH: root, GITHUB_OUTPUT, RUNNER_TEMP }
  for (const [, name, input] of step.matchAll(/(\w+): \$\{\{ inputs\.(\w+) \}\}/g)) env[name] = inputs[input] ?? ''
  const printed = expect(status, words, ['bash', '-e', '-c', step.match(/run: (.*)/)[1]], { cwd, env })
  return { printed, outputs: fs.readFileSync(GITHUB_OUTPUT, 'utf8') }
}

test('a fault is annotated on its line, by the binary that the action built', () => {
  const [cwd, temporary] = [newFolder(), newFolder()]
  copyScene(path.join(cwd, 'my scene'))
  fs.mkdirSync(path.join(temporary, 'metes/bin'), { recursive: true })
  fs.symlinkSync(binary, path.join(temporary, 'metes/bin/metes'))
  const annotation = '\n::error file=my scene/src/index.ts,line=5,title=Outside the land::'
  const { outputs } = runStep('check', 1, [annotation], cwd, { paths: '.', arguments: '--report "my report.json"' }, temporary)
  assert.equal(outputs, 'exit-code=1\n')
  assert.equal(JSON.parse(fs.readFileSync(path.join(cwd, 'my report.json'))).scenes[0].faults.length, 1)
})

test("the release workflow's scene passes", () => {
  const inputs = { binary, paths: 'tests/package/scene', arguments: '--log --deny errors' }
  assert.equal(runStep('check', 0, ['the host is as expected'], root, inputs).outputs, 'exit-code=0\n')
})

test('inputs stay text', () => {
  const cwd = newFolder()
  fs.writeFileSync(path.join(cwd, 'file'), '')
  const inputs = {
    binary: fakeBinary('console.log(JSON.stringify(process.argv.slice(2)))'),
    paths: '  a scene \r\n\r\n--accept\n$(touch a)\n"; touch b; "\n*\n',
    arguments: "--seed 3\r\n--map '$(touch c).svg' `touch` ; $HOME * >d out\\a.json '' --x='a b'"
  }
  const flags = ['--seed', '3', '--map', '$(touch c).svg', '`touch`', ';', '$HOME', '*', '>d', 'out\\a.json', '', '--x=a b']
  const paths = ['a scene', '--accept', '$(touch a)', '"; touch b; "', '*']
  assert.deepEqual(JSON.parse(runStep('check', 0, [], cwd, inputs).printed), ['check', '--github', ...flags, '--', ...paths])
  assert.deepEqual(fs.readdirSync(cwd), ['file'])
  runStep('check', 2, ['a quote that is not closed'], cwd, { ...inputs, arguments: '--map "plan.svg' })
  assert.doesNotMatch(fs.readFileSync(path.join(root, 'action.yml'), 'utf8'), /run: ([|>]|.*\$\{\{)/)
})

test('the cache key is a hash of the source', () => {
  assert.match(runStep('source', 0, [], newFolder()).outputs, /^hash=-[0-9a-f]{40}\n$/)
})
