// What the tests of the packages and of the action share. `tools/test` builds the binary and the scene first.
const assert = require('node:assert/strict')
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { after } = require('node:test')

const root = path.resolve(__dirname, '../..')
const binary = path.resolve(process.env.METES_BINARY ?? path.join(root, 'target/debug/metes'))

const temporary = fs.mkdtempSync(path.join(os.tmpdir(), 'metes test '))
after(() => fs.rmSync(temporary, { recursive: true }))

/** Makes an empty folder outside the checkout. Its path has spaces. */
const newFolder = () => fs.mkdtempSync(path.join(temporary, 'folder '))

/** Copies the scene at the top of the README, which the official toolchain built. It has one fault. */
function copyScene(folder) {
  for (const name of ['bin', 'scene.json', 'src']) {
    fs.cpSync(path.join(root, 'tests/sdk/readme', name), path.join(folder, name), { recursive: true })
  }
}

/** Runs a command, which must exit with `status` and print each of `words`. */
function expect(status, words, [command, ...args], options) {
  const result = spawnSync(command, args, { encoding: 'utf8', timeout: 170_000, ...options })
  const said = `${result.stdout}${result.stderr}${result.error ?? ''}`
  assert.equal(result.status, status, said)
  for (const word of words) assert.ok(said.includes(word), `should mention ${word}:\n${said}`)
  return result.stdout
}

/** Writes a program that stands in for the binary. */
function fakeBinary(code) {
  const file = path.join(newFolder(), 'metes')
  fs.writeFileSync(file, `#!/usr/bin/env node\n${code}`, { mode: 0o755 })
  return file
}

module.exports = { binary, copyScene, expect, fakeBinary, newFolder, root }
